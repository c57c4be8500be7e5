//! `publish` against a registry that refuses, fails, or changes under it.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

/// Publishes [`CCM`] outside any repository, with the test login at hand.
fn publish(registry: &Registry, args: &str) -> Outcome {
    let project = Project::without_git();
    project
        .tagbuoy(&format!("publish --image {CCM} {args}"))
        .against(registry)
        .logged_in(registry)
        .json()
}

#[test]
fn an_immutable_tag_is_a_refusal_that_suggests_patch_style() {
    for answer in [
        (
            400,
            "TAG_INVALID",
            "The image tag 'v2.5' already exists and cannot be overwritten because it is immutable.",
        ),
        (
            412,
            "PRECONDITION",
            "Failed to process request due to 'ccm:v2.5' configured as immutable.",
        ),
        (
            403,
            "DENIED",
            "requested access to the resource is denied - tag v2.5 is immutable",
        ),
    ] {
        let registry = Registry::with(Behaviour {
            immutable: Some(answer),
            ..Behaviour::default()
        });
        registry.seed(CCM, ["v2.4.7", "v2.5.0", "v2.5.1"]);
        registry.tag(CCM, "v2.5", "v2.5.0");
        let outcome = publish(&registry, "--all-lines")
            .exits(1)
            .says(r#"style = \"patch\""#);
        assert_eq!(
            sorted(outcome.rows("tags", "tag applied")),
            ["v2.4 true", "v2.5 false"]
        );
        assert_floats(&registry, CCM, "v2.5", "v2.5.0");
    }
}

#[test]
fn a_dry_run_asks_for_no_push_rights_and_a_real_one_needs_them() {
    let registry = Registry::with(Behaviour {
        auth: Auth::Token,
        ..Behaviour::default()
    });
    registry.seed(CCM, ["v2.5.1"]);
    let planned = publish(&registry, "--line 2.5 --dry-run").exits(0);
    assert_eq!(
        planned.rows("tags", "tag release applied"),
        ["v2.5 v2.5.1 false"]
    );
    assert_eq!(
        (registry.count("PUT", ""), registry.count("GET", "push")),
        (0, 0)
    );

    assert_eq!(
        publish(&registry, "--line 2.5 --anonymous")
            .exits(1)
            .rows("tags", "applied"),
        ["false"]
    );
    assert_eq!(registry.digest(CCM, "v2.5"), None);
    publish(&registry, "--line 2.5")
        .exits(0)
        .never_says(PASSWORD);
    assert_floats(&registry, CCM, "v2.5", "v2.5.1");
}

#[test]
fn a_list_that_is_cut_short_publishes_nothing_for_that_image_alone() {
    let registry = Registry::with(Behaviour {
        paging: Paging::pages_of(1, Link::Cursor),
        ..Behaviour::default()
    });
    registry.seed(CCM, ["v1.2.3", "v1.2.4"]);
    registry.seed(CSI, ["v1.2.3"]);
    registry.intercept(|request, _| {
        (request.is("GET", "ccm/tags") && request.is("GET", "cursor")).then(|| Response::new(400))
    });
    let args = format!("--line 1.2 --image {CSI}");
    let outcome = publish(&registry, &args).exits(3);
    assert_eq!(outcome.rules(), ["unverified"]);
    assert_eq!(registry.digest(CCM, "v1.2"), None);
    assert_floats(&registry, CSI, "v1.2", "v1.2.3");

    registry.heal();
    publish(&registry, &args).exits(0);
    assert_floats(&registry, CCM, "v1.2", "v1.2.4");
}

#[test]
fn lockstep_publishes_nothing_while_one_list_is_unknown() {
    let (registry, project) = (released(), project_on("v2.5", "lockstep = true"));
    registry.seed(CSI, ["v2.5.0"]);
    registry.fail("GET", "csi/tags", usize::MAX, Response::new(400));
    project
        .tagbuoy(&format!("publish --image {CCM} --image {CSI}"))
        .against(&registry)
        .run()
        .exits(3);
    assert_eq!(registry.count("PUT", ""), 0);
}

#[test]
fn a_failed_lookup_is_never_taken_for_an_absent_or_diverged_tag() {
    for (unanswered, force) in [
        ("v2.5", ""),
        ("v2.5", "--force"),
        ("v2.5.0", ""),
        ("v2.5.1", "--force"),
    ] {
        let registry = released();
        registry.tag(CCM, "v2.5", "v2.5.0");
        let path = format!("/manifests/{unanswered}");
        registry
            .intercept(move |request, _| request.path.ends_with(&path).then(|| Response::new(400)));
        let outcome = publish(&registry, &format!("--line 2.5 {force}")).exits(3);
        assert_eq!(outcome.rules(), ["unverified"], "{unanswered}");
        assert_eq!(registry.count("PUT", ""), 0, "{unanswered}");
    }
}

#[test]
fn a_source_whose_bytes_do_not_match_its_digest_is_not_copied() {
    let registry = released();
    let other = Response::new(200).body(OCI_MANIFEST, Image::new("other").bytes);
    registry.fail(
        "GET",
        "/manifests/",
        usize::MAX,
        other.header(
            "Docker-Content-Digest",
            registry.digest(CCM, "v2.5.1").unwrap(),
        ),
    );
    publish(&registry, "--line 2.5").exits(3);
    assert_eq!(registry.count("PUT", ""), 0);
}

#[test]
fn a_write_that_the_registry_drops_is_not_reported_as_done() {
    let registry = released();
    registry.fail("PUT", "", usize::MAX, Response::new(201));
    assert_eq!(
        publish(&registry, "--line 2.5")
            .exits(3)
            .rows("tags", "applied"),
        ["false"]
    );
}

#[test]
fn a_release_that_lands_during_the_write_is_caught_up_with() {
    let registry = released();
    registry.tag(CCM, "v2.5", "v2.5.0");
    registry.intercept(|request, store| {
        if request.method == "PUT" {
            store.seed(CCM, ["v2.5.2"]);
        }
        None
    });
    let outcome = publish(&registry, "--line 2.5").exits(0);
    assert_floats(&registry, CCM, "v2.5", "v2.5.2");
    assert_eq!(
        outcome.rows("tags", "state was release applied"),
        ["stale v2.5.0 v2.5.2 true"]
    );
    assert_eq!(
        outcome.rows("tags", "from"),
        [registry.digest(CCM, "v2.5.0").unwrap()]
    );
}

#[test]
fn expect_waits_for_every_image() {
    let registry = released();
    registry.seed(CCM, ["v2.5.2"]);
    registry.seed(CSI, ["v2.5.1"]);
    let looks = AtomicUsize::new(0);
    registry.intercept(move |request, store| {
        if request.path.contains("/csi/") && looks.fetch_add(1, SeqCst) == 1 {
            store.seed(CSI, ["v2.5.2"]);
        }
        None
    });
    publish(
        &registry,
        &format!("--image {CSI} --line 2.5 --expect v2.5.2 --wait 1m"),
    )
    .exits(0);
    assert_floats(&registry, CCM, "v2.5", "v2.5.2");
    assert_floats(&registry, CSI, "v2.5", "v2.5.2");
    assert_eq!(registry.count("PUT", ""), 2);
}

#[test]
fn an_expected_release_that_never_arrives_fails() {
    for args in [
        "publish --expect v2.5.2",
        "release --expect v2.5.2 --wait 200ms",
    ] {
        let registry = released();
        let outcome = project_on("v2.5", "")
            .tagbuoy(args)
            .against(&registry)
            .json()
            .exits(1);
        assert!(
            outcome.finding("missing").to_string().contains("v2.5.2"),
            "{outcome}"
        );
    }
    for args in ["--expect soon", "--wait 1s"] {
        publish(&released(), &format!("--line 2.5 {args}")).exits(2);
    }
}

#[test]
fn an_image_that_does_not_exist_fails_without_stopping_the_others() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.5.1"]);
        let outcome = publish(registry, &format!("--image {CSI} --line 2.5")).exits(1);
        assert_eq!(outcome.rules(), ["missing"]);
        assert_floats(registry, CCM, "v2.5", "v2.5.1");
    });
}

#[test]
fn a_write_that_shows_late_is_sent_once_and_reported() {
    let (registry, looks) = (released(), AtomicUsize::new(0));
    registry.intercept(move |request, store| {
        let is_written = request.path.ends_with("/v2.5") && store.digest(CCM, "v2.5").is_some();
        (is_written && looks.fetch_add(1, SeqCst) < 2)
            .then(|| error(404, "MANIFEST_UNKNOWN", "not yet"))
    });
    assert_eq!(
        publish(&registry, "--line 2.5")
            .exits(0)
            .rows("tags", "state applied"),
        ["absent true"]
    );
    assert_eq!(registry.count("PUT", ""), 1);
}

#[test]
fn an_image_pushed_by_hand_during_the_run_is_not_overwritten_even_with_force() {
    let registry = released();
    registry.tag(CCM, "v2.5", "v2.5.0");
    registry.intercept(|request, store| {
        if request.is("GET", "/manifests/sha256") {
            store.seed(CCM, ["v2.5"]);
        }
        None
    });
    assert_eq!(
        publish(&registry, "--line 2.5 --force").exits(1).rules(),
        ["floating-diverged"]
    );
    assert_eq!(registry.count("PUT", ""), 0);
}

#[test]
fn releases_that_never_stop_landing_end_the_run_as_unfinished() {
    let (registry, patch) = (released(), AtomicUsize::new(2));
    registry.intercept(move |request, store| {
        if request.method == "PUT" {
            store.seed(CCM, [format!("v2.5.{}", patch.fetch_add(1, SeqCst))]);
        }
        None
    });
    assert_eq!(
        publish(&registry, "--line 2.5").exits(3).rules(),
        ["unverified"]
    );
}
