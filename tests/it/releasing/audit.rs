//! `audit` reads the floating tags and writes nothing.

use super::*;

#[test]
fn each_state_is_reported_with_its_rule() {
    on_both(|registry| {
        registry.seed(
            CCM,
            ["v1.1.0", "v1.2.0", "v1.3.0", "v1.3.1", "v1.4.0", "v1.4"],
        );
        registry.tag(CCM, "v1.1", "v1.1.0");
        registry.tag(CCM, "v1.3", "v1.3.0");
        let project = Project::with(&[("tagbuoy.toml", &config(""))]);
        project.branches(&[
            "release-1.1",
            "release-1.2",
            "release-1.3",
            "release-1.4",
            "release-1.5",
        ]);
        project.git(&["tag", "v1.1.1"]);
        let outcome = project.tagbuoy("audit").against(registry).json().exits(1);
        assert_eq!(
            sorted(outcome.rows("tags", "release_line branch state was release")),
            [
                "1.1 release-1.1 current v1.1.0 v1.1.0",
                "1.2 release-1.2 absent null v1.2.0",
                "1.3 release-1.3 stale v1.3.0 v1.3.1",
                "1.4 release-1.4 diverged null v1.4.0",
                "1.5 release-1.5 unreleased null null",
            ]
        );
        assert_eq!(
            sorted(outcome.rows("findings", "severity rule")),
            [
                "error floating-absent",
                "error floating-diverged",
                "error floating-stale",
                "warning unbuilt-release",
                "warning unreleased-line"
            ]
        );
        assert_eq!(registry.count("PUT", ""), 0);
    });
}

#[test]
fn anyones_image_is_audited_without_a_repository() {
    let registry = Registry::start();
    registry.push(
        CCM,
        "1.2.3",
        &Image::index("app", &["linux/amd64", "linux/arm64"]),
    );
    registry.tag(CCM, "1.2", "1.2.3");
    let outside = Project::without_git();
    let table = outside
        .tagbuoy(&format!("audit {CCM} --all-lines"))
        .against(&registry)
        .run()
        .exits(0)
        .stdout;
    let row = table
        .lines()
        .find(|line| line.contains("1.2.3"))
        .expect(&table);
    assert!(
        ["current", "amd64", "arm64"]
            .iter()
            .all(|cell| row.contains(cell)),
        "{table}"
    );
}

#[test]
fn a_pinned_style_needs_no_floating_tag() {
    for style in ["patch", "digest"] {
        let (registry, project) = (
            released(),
            project_on("v2.5.1", &format!("style = '{style}'")),
        );
        assert_eq!(
            project
                .tagbuoy("audit")
                .against(&registry)
                .json()
                .exits(0)
                .rules(),
            [""; 0]
        );
        project.tagbuoy("release").against(&registry).run().exits(0);
        assert_eq!(registry.count("PUT", ""), 0);
    }
}

#[test]
fn an_audit_passes_once_the_tags_are_published() {
    let (registry, project) = (released(), project_on("v2.5", ""));
    project
        .tagbuoy("audit")
        .against(&registry)
        .run()
        .exits(1)
        .says("tagbuoy publish");
    project.tagbuoy("publish").against(&registry).run().exits(0);
    let outcome = project
        .tagbuoy("audit --strict")
        .against(&registry)
        .json()
        .exits(0);
    assert_eq!(outcome.rows("tags", "state"), ["current"; 2]);
}

#[test]
fn an_unreadable_registry_is_not_a_clean_audit() {
    let (registry, project) = (released(), project_on("v2.5", ""));
    registry.fail("GET", "/tags/", usize::MAX, Response::new(400));
    assert_eq!(
        project
            .tagbuoy("audit")
            .against(&registry)
            .json()
            .exits(3)
            .rules(),
        ["unverified"]
    );
}
