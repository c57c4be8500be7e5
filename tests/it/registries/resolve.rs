//! `resolve`.

use super::*;

#[test]
fn resolve_gives_the_digest_the_platforms_and_the_release() {
    on_both(|registry| {
        let digest = registry.push(
            APP,
            "v1.4.9",
            &Image::index("app", &["linux/amd64", "linux/arm64", "unknown/unknown"]),
        );
        registry.seed(APP, ["v1.4.8", "v1.4.10"]);
        registry.tag(APP, "v1.4", "v1.4.9");
        let project = Project::without_git();
        let resolve = || {
            project
                .tagbuoy(&format!("resolve {APP}:v1.4"))
                .against(registry)
        };
        let rows = resolve()
            .json()
            .exits(0)
            .rows("references", "digest platforms release");
        assert_eq!(
            rows,
            [format!(r#"{digest} ["linux/amd64","linux/arm64"] v1.4.9"#)]
        );
        resolve()
            .run()
            .exits(0)
            .says(&digest)
            .says("linux/arm64")
            .says("v1.4.9");
    });
}

#[test]
fn resolve_answers_for_each_reference_in_order() {
    on_both(|registry| {
        let digest = registry.push(
            APP,
            "edge",
            &Image::single(DOCKER_MANIFEST, "app", "linux/arm/v7"),
        );
        let args = format!("resolve {APP}:edge {APP}:absent {APP}@{digest}");
        let outcome = Project::without_git()
            .tagbuoy(&args)
            .against(registry)
            .json()
            .exits(1);
        let found = r#"found ["linux/arm/v7"] null"#;
        assert_eq!(
            outcome.rows("references", "status platforms release"),
            [found, "missing null null", found]
        );
    });
}

#[test]
fn a_loopback_host_needs_no_endpoint() {
    on_both(|registry| {
        registry.seed("app", ["v1"]);
        let project = Project::without_git();
        let outcome = project
            .tagbuoy(&format!("resolve {}/app:v1", registry.host()))
            .naming_only_loopback_hosts()
            .json();
        assert_eq!(
            outcome.exits(0).rows("references", "digest"),
            [registry.digest("app", "v1").unwrap()]
        );
    });
}
