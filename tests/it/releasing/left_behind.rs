//! No floating tag is left behind, no platform is lost, and no withdrawn release is served.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

const BOTH: [&str; 2] = ["linux/amd64", "linux/arm64"];

/// Only `main`, whose pod is on `tag`.
fn on_main(tag: &str, settings: &str) -> Project {
    Project::with(&[
        ("tagbuoy.toml", &config(settings)),
        ("pod.yaml", &ccm_pod(tag)),
    ])
}

fn findings(project: &Project, args: &str, registry: &Registry, code: i32) -> Vec<String> {
    let outcome = project.tagbuoy(args).against(registry).json().exits(code);
    let mut rows = outcome.rows("findings", "rule severity");
    rows.retain(|row| !row.starts_with("stale-pull-policy"));
    rows
}

/// `v1.1` is behind its backport, and line 1.0 has never had a floating tag.
fn with_backport() -> Registry {
    let registry = Registry::start();
    registry.seed(CCM, ["v1.0.0", "v1.1.0", "v1.1.1", "v1.2.0"]);
    registry.tag(CCM, "v1.1", "v1.1.0");
    registry.tag(CCM, "v1.2", "v1.2.0");
    registry
}

#[test]
fn a_backport_moves_its_tag_with_no_branch_and_no_old_tag_is_made_unasked() {
    let (registry, project) = (with_backport(), on_main("v1.2", ""));
    assert_eq!(
        findings(&project, "audit", &registry, 1),
        ["floating-stale error"]
    );
    for narrowed in ["publish --line 1.2", "publish --branch main"] {
        findings(&project, narrowed, &registry, 0);
    }
    findings(
        &on_main("v1.2", "lines = '>=1.2'"),
        "publish --expect v1.1.1",
        &registry,
        0,
    );
    assert_floats(&registry, CCM, "v1.1", "v1.1.0");

    findings(&project, "publish", &registry, 0);
    assert_floats(&registry, CCM, "v1.1", "v1.1.1");
    assert_eq!(registry.digest(CCM, "v1.0"), None);
    findings(&project, "publish --expect v1.0.0", &registry, 0);
    assert_floats(&registry, CCM, "v1.0", "v1.0.0");
}

#[test]
fn an_old_majors_tag_moves_only_if_it_exists() {
    let registry = Registry::start();
    registry.seed(CCM, ["v1.0.0", "v2.0.0", "v2.1.0", "v3.0.0"]);
    registry.tag(CCM, "v1.0", "v1.0.0");
    registry.tag(CCM, "v2", "v2.0.0");
    findings(
        &on_main("v3.0", "floating = ['minor', 'major']"),
        "publish",
        &registry,
        0,
    );
    assert_floats(&registry, CCM, "v2", "v2.1.0");
    assert_eq!(
        [registry.digest(CCM, "v1"), registry.digest(CCM, "v2.1")],
        [None, None]
    );
}

#[test]
fn an_oddity_on_an_old_line_only_warns_until_the_line_is_named() {
    type Spoil = fn(&Registry);
    let oddities: [(&str, Spoil); 3] = [
        ("floating-diverged", |registry| registry.seed(CCM, ["v1.1"])),
        ("broken", |registry| {
            registry.push(
                CCM,
                "v1.1.1",
                &Image::index("a", &BOTH[..1]).without_child(BOTH[0]),
            );
        }),
        ("platform-lost", |registry| {
            registry.push(CCM, "v1.1.0", &Image::index("a", &BOTH));
            registry.tag(CCM, "v1.1", "v1.1.0");
        }),
    ];
    for (rule, spoil) in oddities {
        let (registry, project) = (with_backport(), on_main("v1.2", ""));
        spoil(&registry);
        for command in ["audit", "publish"] {
            assert_eq!(
                findings(&project, command, &registry, 0),
                [format!("{rule} warning")]
            );
        }
        assert_eq!(
            findings(&project, "publish --expect v1.1.1", &registry, 1),
            [format!("{rule} error")]
        );
        assert_eq!(registry.count("PUT", ""), 0);
    }
}

#[test]
fn a_release_must_keep_its_platforms_or_have_those_of_the_config() {
    let registry = Registry::start();
    registry.push(CCM, "v1.2.0", &Image::index("old", &BOTH));
    registry.seed(CCM, ["v1.2.1"]);
    let of_image = format!(
        "images = [{{ name = '{CCM}', platforms = ['linux/amd64'] }}]\nstyle = 'patch'\nplatforms = ['linux/s390x']"
    );
    for (settings, is_lost) in [
        (config("style = 'patch'"), true),
        (
            config("style = 'patch'\nplatforms = ['linux/amd64']"),
            false,
        ),
        (config("style = 'patch'\nplatforms = ['linux/s390x']"), true),
        (config("style = 'patch'\nskip-releases = ['v1.2.0']"), false),
        (of_image, false),
    ] {
        let project = on_main("v1.2.1", "");
        project.write("tagbuoy.toml", &settings);
        for command in ["check --expect v1.2.1", "audit"] {
            let expected = Vec::from_iter(is_lost.then_some("platform-lost error"));
            assert_eq!(
                findings(&project, command, &registry, is_lost.into()),
                expected,
                "{settings}"
            );
        }
    }

    registry.tag(CCM, "v1.2", "v1.2.0");
    for settings in ["", "platforms = ['linux/s390x']"] {
        assert_eq!(
            findings(&on_main("v1.2", settings), "publish", &registry, 1),
            ["platform-lost error"]
        );
    }
    findings(
        &on_main("v1.2", "platforms = ['linux/amd64']"),
        "publish",
        &registry,
        0,
    );
    assert_floats(&registry, CCM, "v1.2", "v1.2.1");
}

#[test]
fn a_withdrawn_release_is_no_target_and_fails_a_live_file() {
    let registry = Registry::start();
    registry.seed(CCM, ["v1.2.0", "v1.2.1"]);
    registry.tag(CCM, "v1.2", "v1.2.1");
    let settings = "skip-releases = ['v1.2.1']";
    let pinned = format!("v1.2.0@{}", registry.digest(CCM, "v1.2.1").unwrap());
    for tag in ["v1.2.1", "v1.2", &pinned] {
        let found = findings(&on_main(tag, settings), "check", &registry, 1);
        assert!(
            found.contains(&"withdrawn error".into()),
            "{tag}: {found:?}"
        );
    }
    let project = on_main("v1.2.0", settings);
    project.write("CHANGELOG.md", format!("Withdrew `{CCM}:v1.2.1`.\n"));
    assert!(findings(&project, "check", &registry, 0).is_empty());
    for command in ["rewrite --to", "check --pending", "publish --expect"] {
        project
            .tagbuoy(command)
            .arg("v1.2.1")
            .against(&registry)
            .run()
            .exits(2)
            .says("is withdrawn");
    }
    assert_eq!(project.read("pod.yaml"), ccm_pod("v1.2.0"));
}

#[test]
fn a_major_tag_on_a_withdrawn_release_fails_the_audit() {
    let registry = with_backport();
    registry.tag(CCM, "v1.1", "v1.1.1");
    registry.seed(CCM, ["v2.0.0"]);
    registry.tag(CCM, "v2", "v2.0.0");
    let project = on_main("v1.2", "skip-releases = ['v2.0.0']");
    assert_eq!(
        findings(&project, "audit", &registry, 1),
        ["floating-stale error"]
    );
    assert_eq!(
        findings(&project, "publish", &registry, 0),
        ["floating-stale warning"]
    );
}

#[test]
fn a_release_that_arrives_just_after_the_listing_is_current() {
    for command in ["publish --line 1.2", "audit --line 1.2"] {
        let (registry, has_raced) = (with_backport(), AtomicBool::new(false));
        registry.intercept(move |request, store| {
            if request.method == "HEAD"
                && !has_raced.load(Ordering::SeqCst)
                && request.path.ends_with("v1.2")
            {
                has_raced.store(true, Ordering::SeqCst);
                store.seed(CCM, ["v1.2.2"]);
                store.tag(CCM, "v1.2", "v1.2.2");
            }
            None
        });
        let outcome = run_with("", command, &registry).exits(0);
        assert_eq!(outcome.rows("tags", "tag state"), ["v1.2 current"]);
    }
}

#[test]
fn an_image_that_never_had_floating_tags_passes_its_audit() {
    let audit = Project::without_git();
    let outcome = audit
        .tagbuoy("audit --all-lines")
        .arg(CCM)
        .against(&released())
        .run();
    outcome.exits(0).says("has no floating tags");
}

#[test]
fn a_remote_that_is_down_during_the_probe_for_push_rights_is_an_outage() {
    for (complaint, code) in [("Connection refused", 3), ("Permission denied", 2)] {
        let project = project_on("v2.4", "");
        project.add_remote();
        let failing = format!("sh -c 'echo {complaint} >&2; exit 1' --");
        project.git(&["config", "remote.origin.receivepack", &failing]);
        project
            .tagbuoy("release --push")
            .against(&released())
            .run()
            .exits(code)
            .says(complaint);
    }
}
