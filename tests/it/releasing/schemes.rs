//! Releases that are not spelled `v1.2.3`, and numbers that mislead.

use super::*;

#[test]
fn each_scheme_floats_on_its_greatest_release() {
    let table: [(&str, &[&str], &[&str]); 5] = [
        (
            "",
            &["2025.11.1", "2026.02.0"],
            &[
                "2025.11 2025.11.1",
                "2026.02 2026.02.0",
                "2025 2025.11.1",
                "2026 2026.02.0",
            ],
        ),
        (
            "v{major}.{minor}.{patch}-dist2r{build}",
            &["v1.24.9-dist2r2", "v1.24.10-dist2r1"],
            &["v1.24 v1.24.10-dist2r1", "v1 v1.24.10-dist2r1"],
        ),
        ("{major}.{minor}", &["17.9", "17.10"], &["17 17.10"]),
        (
            "{major}.{minor}.{patch}.{build}",
            &["7.1.2.9", "7.1.2.10"],
            &["7.1 7.1.2.10", "7 7.1.2.10"],
        ),
        (
            "jdk-{major}.{minor}.{patch}",
            &["jdk-21.0.4", "21.0.5"],
            &["jdk-21.0 jdk-21.0.4", "jdk-21 jdk-21.0.4"],
        ),
    ];
    on_both(|registry| {
        for (index, (pattern, releases, expected)) in table.iter().enumerate() {
            let image = format!("{CCM}{index}");
            registry.seed(&image, *releases);
            let mut settings = "floating = [\"minor\", \"major\"]\n".to_owned();
            if !pattern.is_empty() {
                settings += &format!("releases = \"{pattern}\"");
            }
            let outcome = run_with(
                &settings,
                &format!("publish --all-lines --image {image}"),
                registry,
            )
            .exits(0);
            assert_eq!(outcome.rows("tags", "tag release"), *expected);
        }
    });
}

#[test]
fn files_follow_a_scheme() {
    for (pattern, style, old, new, written) in [
        (
            "{major}.{minor}.{patch}-r{build}",
            "patch",
            "1.2.3-r9",
            "1.2.3-r10",
            "1.2.3-r10",
        ),
        (
            "{major}.{minor}.{patch}-r{build}",
            "floating",
            "1.2.3-r9",
            "1.2.3-r10",
            "1.2",
        ),
        ("{major}.{minor}", "floating", "17.9", "17.10", "17.10"),
        (
            "{major}.{minor}.{patch}",
            "floating",
            "2025.11.1",
            "2026.07.0",
            "2026.07",
        ),
    ] {
        let settings = format!("releases = \"{pattern}\"\nstyle = \"{style}\"");
        let registry = Registry::start();
        registry.seed(CCM, [old]);
        let prepared = project_on(old, &settings);
        prepared
            .tagbuoy("publish")
            .against(&registry)
            .run()
            .exits(0);
        prepared
            .tagbuoy(&format!("rewrite --to {new}"))
            .against(&registry)
            .run()
            .exits(0);
        assert_eq!(prepared.read("deploy/pod.yaml"), ccm_pod(written));
        prepared
            .tagbuoy("check --pending next")
            .against(&registry)
            .run()
            .exits(0);

        registry.seed(CCM, [new]);
        let project = project_on(old, &settings);
        for args in ["publish", "rewrite", &format!("check --expect {new}")] {
            project.tagbuoy(args).against(&registry).run().exits(0);
        }
        assert_eq!(project.read("deploy/pod.yaml"), ccm_pod(written));
    }
}

#[test]
fn a_stray_year_is_no_upgrade() {
    for (git_tags, tag) in [
        (&["0.6.13", "0.6.14"][..], "0.6.14"),
        (&[], "0.6.13"),
        (&["2021.12.14"], "2021.12.14"),
    ] {
        let registry = Registry::start();
        registry.seed(CCM, ["0.6.13", "0.6.14", "2021.12.14"]);
        registry.tag(CCM, "latest", "0.6.13");
        let project = project_on("0.6.13", "style = \"patch\"\nfloating = [\"latest\"]");
        for git_tag in git_tags {
            project.git(&["tag", git_tag]);
        }
        project.tagbuoy("rewrite").against(&registry).run().exits(0);
        assert_eq!(project.read("deploy/pod.yaml"), ccm_pod(tag));
        project.tagbuoy("publish").against(&registry).run();
        assert_floats(&registry, CCM, "latest", tag);
    }
}

#[test]
fn a_skipped_build_is_unbuilt() {
    let registry = Registry::start();
    registry.seed(CCM, ["v2.5.0", "v2.5.2"]);
    let project = project_on("v2.5.2", "style = \"patch\"");
    project.git(&["tag", "v2.5.1"]);
    let outcome = project
        .tagbuoy("audit --line 2.5")
        .against(&registry)
        .json()
        .says("tag v2.5.1");
    assert_eq!(outcome.rules(), ["unbuilt-release"]);
}

#[test]
fn bad_patterns_and_ranges_name_their_line_and_an_example() {
    let registry = Registry::start();
    for (settings, example) in [
        ("releases = \"{minor}.{patch}\"", "{major}.{minor}.{patch}"),
        ("releases = \"{major}{minor}\"", "{major}.{minor}.{patch}"),
        ("releases = \"{major}.{micro}\"", "{major}.{minor}.{patch}"),
        ("git-tags = \"vpa-\"", "vpa-{version}"),
        ("branches = \"release-{major}\"", "release-v{major}.{minor}"),
        ("floating = [\"patch\"]", "`latest`"),
        ("variants = [\"a b*\"]", "-alpine*"),
        ("aliases = { stable = \"newest\" }", ">=1.34"),
        ("aliases = { \"v1.2.3\" = \"1.2\" }", "stable = "),
        ("aliases = { \"a/b\" = \"1.2\" }", "stable = "),
        ("skip-releases = [\"v1.2\"]", "v1.34.7"),
        ("components = [{ name = \"a\" }]", "images = "),
        (
            &format!("components = [{{ name = \"a\", images = [\"{CCM}\"] }}]"),
            "two components",
        ),
    ] {
        run_with(settings, "list", &registry)
            .exits(2)
            .says("tagbuoy.toml:2")
            .says(example);
    }
}

#[test]
fn latest_follows_a_skipped_major_and_is_not_created_on_a_stray_year() {
    let registry = Registry::start();
    registry.seed(CCM, ["1.9.0", "3.0.0", "2021.12.14"]);
    let project = project_on("1.9.0", "floating = [\"latest\"]");
    project
        .tagbuoy("publish")
        .against(&registry)
        .run()
        .exits(1)
        .says("fetch the git tags");
    project.git(&["tag", "1.9.0"]);
    project.tagbuoy("publish").against(&registry).run().exits(0);
    assert_floats(&registry, CCM, "latest", "3.0.0");
}
