//! A miss says what was probably meant.

use super::*;

fn help_for(image: &str, registry: &Registry, options: &str) -> String {
    let outcome = pod_with([image])
        .tagbuoy(&format!("check {options}"))
        .against(registry)
        .json()
        .exits(1);
    let finding = outcome.finding("missing");
    format!("{} {}", finding["message"], finding["help"])
}

#[track_caller]
fn assert_names(help: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| help.contains(part)),
        "expected {parts:?} in {help}"
    );
}

#[test]
fn the_same_tag_with_or_without_v_is_named() {
    on_both(|registry| {
        registry.seed(APP, ["3.1.4", "v2.7.1"]);
        assert_names(
            &help_for(&format!("{APP}:v3.1.4"), registry, ""),
            &["`3.1.4`"],
        );
        assert_names(
            &help_for(&format!("{APP}:2.7.1"), registry, ""),
            &["`v2.7.1`"],
        );
    });
}

#[test]
fn an_implied_latest_is_pointed_out() {
    on_both(|registry| {
        registry.seed(APP, ["1.0.0"]);
        assert_names(
            &help_for(APP, registry, ""),
            &["latest", "implied", "1.0.0"],
        );
        assert!(!help_for(&format!("{APP}:latest"), registry, "").contains("implied"));
    });
}

#[test]
fn the_nearest_tags_are_named() {
    on_both(|registry| {
        registry.seed(
            APP,
            [
                "v1.9.0",
                "v1.10.2",
                "v1.10.3",
                "v7.0.0",
                "nightly",
                "alpine",
                "sha256-abc.sig",
            ],
        );
        assert_names(
            &help_for(&format!("{APP}:v1.10.4"), registry, ""),
            &["v1.10.3"],
        );
        registry.seed(
            APP,
            (0..9).flat_map(|n| [format!("v1.10.2{n}"), format!("v7.0.{n}")]),
        );
        assert_names(
            &help_for(&format!("{APP}:v1.10.4"), registry, ""),
            &["v1.10.3"],
        );
        assert_names(
            &help_for(&format!("{APP}:v1.8.0"), registry, ""),
            &["v1.9.0"],
        );
        assert_names(
            &help_for(&format!("{APP}:release-v1.10"), registry, ""),
            &["v1.10.28"],
        );
        assert_names(
            &help_for(&format!("{APP}:nigthly"), registry, ""),
            &["nightly"],
        );
    });
}

#[test]
fn an_own_image_is_pointed_at_publish_and_at_its_dev_sibling() {
    on_both(|registry| {
        registry.seed(APP, ["v2.4.6", "v2.4.7"]);
        registry.seed(&format!("{APP}-dev"), ["release-v2.4"]);
        let own = format!("--image {APP}");
        assert_names(
            &help_for(&format!("{APP}:v2.4"), registry, &own),
            &["publish", "v2.4.7"],
        );
        assert_names(
            &help_for(&format!("{APP}:release-v2.4"), registry, &own),
            &["app-dev"],
        );
    });
}

#[test]
fn nothing_is_fetched_to_explain_a_hit() {
    let registry = registry_with(Behaviour::default());
    check_v1(APP, &registry, "").exits(0);
    assert_eq!(registry.requests().len(), 1);
}

#[test]
fn explaining_takes_a_bounded_number_of_requests() {
    let registry = Registry::with(Behaviour {
        paging: Paging::pages_of(1, Link::Last),
        ..Behaviour::default()
    });
    seed_many(&registry, 1, 500);
    let in_one_repository = (0..300).map(|n| format!("{APP}0:v1.0.{n}"));
    let project = pod_with(in_one_repository.chain((1..=300).map(|n| format!("{APP}{n}:v1"))));
    let outcome = project
        .tagbuoy(&format!("check --image {APP}1"))
        .against(&registry)
        .json()
        .exits(1);
    assert_eq!(outcome.statuses(), ["missing"; 600]);
    assert!(
        registry.requests().len() <= 600 + 150,
        "{}",
        registry.requests().len()
    );
}

#[test]
fn a_miss_stays_a_miss_when_it_cannot_be_explained() {
    let registry = Registry::start();
    registry.fail(
        "GET",
        "/tags/",
        usize::MAX,
        Response::new(503).header("Retry-After", "600"),
    );
    assert_eq!(check_v1(APP, &registry, "").exits(1).rules(), ["missing"]);
}
