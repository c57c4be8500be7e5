//! Major tags, `latest` and aliases.

use super::*;

const ALL: &str = "floating = [\"minor\", \"major\", \"latest\"]";

#[test]
fn each_kind_goes_to_its_greatest_release() {
    on_both(|registry| {
        registry.seed(
            CCM,
            [
                "v0.9.1",
                "v1.35.2",
                "v1.36.0",
                "v2.0.0-rc.1",
                "v1.35.2-alpine",
            ],
        );
        let settings = format!("{ALL}\nvariants = [\"*\"]\naliases = {{ stable = \"<1.36\" }}");
        let rows = run_with(&settings, "publish --all-lines", registry)
            .exits(0)
            .rows("tags", "kind tag release");
        assert_eq!(
            rows,
            [
                "minor v0.9 v0.9.1",
                "minor v1.35 v1.35.2",
                "minor v1.35-alpine v1.35.2-alpine",
                "minor v1.36 v1.36.0",
                "major v1 v1.36.0",
                "major v1-alpine v1.35.2-alpine",
                "alias stable v1.35.2",
                "alias stable-alpine v1.35.2-alpine",
                "latest latest v1.36.0",
                "latest alpine v1.35.2-alpine",
            ]
        );
        assert_floats(registry, CCM, "latest", "v1.36.0");
        run_with(&settings, "audit --all-lines --strict", registry).exits(0);
    });
}

#[test]
fn a_backport_drags_nothing_back() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.4.7", "v2.5.1"]);
        let written = |args| run_with(ALL, args, registry).exits(0).rows("tags", "tag");
        assert_eq!(written("publish --line 2.4"), ["v2.4"]);
        assert_eq!(written("publish --line 2.5"), ["v2.5", "v2", "latest"]);
        registry.seed(CCM, ["v2.4.8"]);
        written("publish --line 2.4 --expect v2.4.8");
        assert_floats(registry, CCM, "v2", "v2.5.1");
        assert_floats(registry, CCM, "latest", "v2.5.1");
    });
}

#[test]
fn an_alias_of_one_release_stays_on_it() {
    let registry = Registry::start();
    registry.seed(CCM, ["v1.0.0", "v1.0.1", "v1.1.0"]);
    let settings = "aliases = { exact = '1.0.0', later = '^1.0.0' }";
    run_with(settings, "publish --all-lines", &registry).exits(0);
    assert_floats(&registry, CCM, "exact", "v1.0.0");
    assert_floats(&registry, CCM, "later", "v1.1.0");
}

#[test]
fn aliases_cap_latest_and_ask_for_zero() {
    let registry = Registry::start();
    registry.seed(CCM, ["0.8.0", "0.9.0"]);
    let settings = "style = \"patch\"\n[aliases]\nlatest = \"<0.9\"\n0 = \"0\"";
    let rows = run_with(settings, "publish --all-lines", &registry)
        .exits(0)
        .rows("tags", "tag release");
    assert_eq!(rows, ["0 0.9.0", "latest 0.8.0"]);

    registry.tag(CCM, "latest", "0.9.0");
    run_with(settings, "publish --all-lines", &registry)
        .exits(1)
        .says("a step back");
    assert_floats(&registry, CCM, "latest", "0.9.0");
}

#[test]
fn the_spellings_that_exist_are_kept() {
    let registry = Registry::start();
    registry.seed(CCM, ["1.0.0-alpine", "1.0.1-alpine", "v1.0.1-alpine"]);
    for tag in ["latest-alpine", "1.0-alpine", "v1.0-alpine"] {
        registry.tag(CCM, tag, "1.0.0-alpine");
    }
    let settings = "floating = [\"minor\", \"latest\"]\nvariants = [\"-alpine\"]";
    let rows = run_with(settings, "publish --all-lines", &registry)
        .exits(0)
        .rows("tags", "tag applied");
    assert_eq!(
        sorted(rows),
        ["1.0-alpine true", "latest-alpine true", "v1.0-alpine true"]
    );
}

#[test]
fn a_latest_that_follows_a_branch_moves_only_when_force_names_it() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.5.1", "latest", "v2"]);
        let outcome = run_with(ALL, "publish --line 2.5 --force", registry)
            .exits(1)
            .says("--force latest");
        assert_eq!(
            outcome.rows("tags", "tag state applied"),
            [
                "v2.5 absent true",
                "v2 diverged false",
                "latest diverged false"
            ]
        );
        let outcome = run_with(ALL, "publish --all-lines --force latest", registry).exits(1);
        assert_eq!(outcome.rows("tags", "applied"), ["false", "false", "true"]);
        run_with(ALL, "publish --force v2 --all-lines", registry).exits(0);
        assert_floats(registry, CCM, "v2", "v2.5.1");
    });
}

#[test]
fn latest_loses_no_platform() {
    let registry = Registry::start();
    registry.push(
        CCM,
        "v2.4.7",
        &Image::index("old", &["linux/amd64", "linux/arm64"]),
    );
    registry.push(CCM, "v2.5.0", &Image::index("new", &["linux/amd64"]));
    registry.tag(CCM, "latest", "v2.4.7");
    assert_eq!(
        run_with(ALL, "publish --all-lines", &registry)
            .exits(1)
            .rules(),
        ["platform-lost"]
    );
    assert_floats(&registry, CCM, "latest", "v2.4.7");
}

#[test]
fn a_release_that_arrives_during_the_writes_gets_the_tags() {
    let registry = released();
    let arrived = std::sync::Once::new();
    registry.intercept(move |request, store| {
        if request.method == "PUT" {
            arrived.call_once(|| store.seed(CCM, ["v2.6.0"]));
        }
        None
    });
    run_with(ALL, "publish --all-lines", &registry).exits(0);
    assert_floats(&registry, CCM, "v2", "v2.6.0");
    assert_floats(&registry, CCM, "latest", "v2.6.0");
}

#[test]
fn with_no_config_the_tags_that_exist_are_audited_and_resolved() {
    on_both(|registry| {
        registry.seed(CCM, ["5.29.0", "5.31.0", "latest"]);
        for (tag, release) in [("5", "5.29.0"), ("5.29", "5.29.0"), ("5.31", "5.31.0")] {
            registry.tag(CCM, tag, release);
        }
        let run = |args: String| {
            Project::without_git()
                .tagbuoy(&args)
                .against(registry)
                .json()
                .exits(0)
        };
        let audit = run(format!("audit {CCM} --all-lines"));
        assert_eq!(
            audit.rows("findings", "rule severity"),
            ["floating-stale warning"]
        );
        assert_eq!(
            audit.rows("tags", "tag state")[2..],
            ["5 stale", "latest diverged"]
        );
        assert_eq!(
            run(format!("resolve {CCM}:5 {CCM}:latest")).rows("references", "release"),
            ["5.29.0", "null"]
        );
        run_with("", "audit --all-lines --strict", registry).exits(0);
    });
}

#[test]
fn the_audit_table_comes_first_and_is_not_repeated() {
    let text = project_on("v2.5.1", ALL)
        .tagbuoy("audit")
        .against(&released())
        .run()
        .exits(1)
        .stdout;
    assert!(text.starts_with(CCM), "{text}");
    assert_eq!(text.matches("floating-absent").count(), 1, "{text}");
}

#[test]
fn an_expected_candidate_is_waited_for_and_moves_nothing() {
    let registry = released();
    run_with(ALL, "publish --all-lines --expect v2.6.0-rc.2", &registry).exits(1);
    registry.seed(CCM, ["v2.6.0-rc.2"]);
    run_with(ALL, "publish --all-lines --expect v2.6.0-rc.2", &registry).exits(0);
    assert_eq!(registry.count("PUT", ""), 0);
}

#[test]
fn neither_a_candidate_nor_a_variant_that_is_ahead_leads_the_default_branch_astray() {
    let registry = Registry::start();
    let candidates =
        ["b1", "next.1", "cr1", "milestone1", "pr12"].map(|suffix| format!("1.3.0-{suffix}"));
    registry.seed(CCM, candidates);
    registry.seed(CCM, ["v1.2.0", "1.2.1", "1.3.0-alpine"]);
    registry.tag(CCM, "v1.2", "v1.2.0");
    let project = project_on("1.2.1", "variants = [\"*\"]");
    let tags = |args: &str| {
        project
            .tagbuoy(args)
            .against(&registry)
            .json()
            .exits(0)
            .rows("tags", "tag release")
    };
    assert_eq!(
        sorted(tags("publish --branch main")),
        ["1.2 1.2.1", "v1.2 1.2.1"]
    );
    assert_eq!(tags("publish --line 1.3"), ["1.3-alpine 1.3.0-alpine"]);
}
