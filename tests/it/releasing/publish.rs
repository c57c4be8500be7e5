//! Which tags `publish` writes, on both registries.

use super::*;

/// Publishes every line of [`CCM`].
fn publish(registry: &Registry, settings: &str, args: &str) -> Outcome {
    let project = Project::with(&[("tagbuoy.toml", &config(settings))]);
    let lines = if args.contains("--line") {
        ""
    } else {
        "--all-lines"
    };
    project
        .tagbuoy(&format!("publish {lines} {args}"))
        .against(registry)
        .json()
}

#[test]
fn each_state_gets_its_own_treatment() {
    on_both(|registry| {
        registry.seed(
            CCM,
            [
                "v1.1.0",
                "v1.2.0",
                "v1.3.0",
                "v1.3.1",
                "v1.4.0",
                "v1.4",
                "v1.5.0-rc.1",
            ],
        );
        registry.tag(CCM, "v1.1", "v1.1.0");
        registry.tag(CCM, "v1.3", "v1.3.0");
        let [old, by_hand] = ["v1.3", "v1.4"].map(|tag| registry.digest(CCM, tag).unwrap());
        let project = Project::with(&[("tagbuoy.toml", &config(""))]);
        project.branches(&[
            "release-1.1",
            "release-v1.2",
            "release/1.3",
            "release/v1.4.x",
            "release_1.5",
        ]);

        let outcome = project.tagbuoy("publish").against(registry).json().exits(1);
        assert_eq!(
            sorted(outcome.rows("tags", "tag branch state was release applied")),
            [
                "v1.1 release-1.1 current v1.1.0 v1.1.0 false",
                "v1.2 release-v1.2 absent null v1.2.0 true",
                "v1.3 release/1.3 stale v1.3.0 v1.3.1 true",
                "v1.4 release/v1.4.x diverged null v1.4.0 false",
                "v1.5 release_1.5 unreleased null null false",
            ]
        );
        assert!(
            outcome
                .rows("tags", "tag from")
                .contains(&format!("v1.3 {old}"))
        );
        assert_eq!(
            sorted(outcome.rules()),
            ["floating-diverged", "unreleased-line"]
        );
        assert_floats(registry, CCM, "v1.2", "v1.2.0");
        assert_floats(registry, CCM, "v1.3", "v1.3.1");
        assert_eq!(registry.digest(CCM, "v1.4"), Some(by_hand));
        assert_eq!(
            (registry.count("PUT", ""), registry.count("DELETE", "")),
            (2, 0)
        );
    });
}

#[test]
fn a_move_prints_the_whole_old_digest_and_a_second_run_writes_nothing() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.4.7", "v2.5.0", "v2.5.1"]);
        registry.tag(CCM, "v2.5", "v2.5.0");
        let (project, old) = (
            project_on("v2.5", ""),
            registry.digest(CCM, "v2.5").unwrap(),
        );
        project
            .tagbuoy("publish")
            .against(registry)
            .run()
            .exits(0)
            .says(&old);
        registry.forget_requests();
        let again = project.tagbuoy("publish").against(registry).json().exits(0);
        assert_eq!(again.rows("tags", "state applied"), ["current false"; 2]);
        assert_eq!(registry.count("PUT", ""), 0);
    });
}

#[test]
fn the_target_is_the_greatest_stable_release() {
    on_both(|registry| {
        registry.seed(
            CCM,
            [
                "v1.3.9",
                "v1.3.10",
                "v1.30.0",
                "v2.5.1",
                "v2.5.2-rc.1",
                "v2.5.1-3-gabc1234",
            ],
        );
        registry.seed(
            CCM,
            [
                "v2.5.9-arm64",
                "v2.6.0-beta.0",
                "v20260101120000-abc1234",
                "pr-12",
                "canary",
                "latest",
            ],
        );
        let outcome = publish(registry, "", "").exits(0);
        let written: Vec<_> = outcome
            .rows("tags", "applied tag release")
            .into_iter()
            .filter(|row| row.starts_with("true"))
            .collect();
        assert_eq!(
            sorted(written),
            [
                "true v1.3 v1.3.10",
                "true v1.30 v1.30.0",
                "true v2.5 v2.5.1"
            ]
        );
        assert_floats(registry, CCM, "v1.3", "v1.3.10");
        assert_eq!(registry.count("PUT", ""), 3);
    });
}

#[test]
fn a_rerun_of_an_old_job_does_not_move_a_tag_back() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.4.8", "v2.5.2", "v2.5.3"]);
        publish(registry, "", "--expect v2.5.3").exits(0);
        registry.seed(CCM, ["v2.4.9"]);
        publish(registry, "", "--expect v2.5.2").exits(0);
        assert_floats(registry, CCM, "v2.4", "v2.4.9");
        assert_floats(registry, CCM, "v2.5", "v2.5.3");
    });
}

#[test]
fn a_diverged_tag_moves_only_with_force_and_a_line() {
    on_both(|registry| {
        registry.seed(CCM, ["0.7", "0.7.1", "0.8", "0.8.1"]);
        let orphan = registry.digest(CCM, "0.8").unwrap();
        let refused = publish(registry, "", "--line 0.8").exits(1);
        assert!(
            refused
                .finding("floating-diverged")
                .to_string()
                .contains(&orphan),
            "{refused}"
        );
        publish(registry, "", "--force").exits(2).says("--line");
        assert_eq!(registry.count("PUT", ""), 0);

        let forced = publish(registry, "", "--force --line 0.8").exits(0);
        assert_eq!(
            forced.rows("tags", "tag state from applied"),
            [format!("0.8 diverged {orphan} true")]
        );
        assert_floats(registry, CCM, "0.8", "0.8.1");
        assert_eq!(registry.count("PUT", ""), 1);
    });
}

#[test]
fn every_kind_of_manifest_is_copied_byte_for_byte() {
    on_both(|registry| {
        let mut images = MEDIA_TYPES
            .map(|media_type| Image::of_type(media_type, "app"))
            .to_vec();
        images.push(Image::index(
            "attested",
            &["linux/amd64", "linux/arm64", "unknown/unknown"],
        ));
        for (minor, image) in images.iter().enumerate() {
            registry.push(CCM, &format!("v1.{minor}.0"), image);
        }
        let outcome = publish(registry, "", "").exits(0);
        for (minor, image) in images.iter().enumerate() {
            assert_eq!(
                registry.manifest(CCM, &format!("v1.{minor}")).as_ref(),
                Some(&image.bytes)
            );
        }
        assert!(
            outcome
                .rows("tags", "tag platforms")
                .contains(&r#"v1.4 ["linux/amd64","linux/arm64"]"#.into())
        );
    });
}

#[test]
fn losing_a_platform_needs_force_and_losing_an_attestation_does_not() {
    on_both(|registry| {
        registry.push(
            CCM,
            "v0.3.1",
            &Image::index("old", &["linux/amd64", "linux/arm64"]),
        );
        registry.push(CCM, "v0.3.2", &Image::new("new"));
        registry.push(
            CCM,
            "v0.4.0",
            &Image::index("attested", &["linux/amd64", "unknown/unknown"]),
        );
        registry.push(CCM, "v0.4.1", &Image::new("plain"));
        registry.tag(CCM, "v0.3", "v0.3.1");
        registry.tag(CCM, "v0.4", "v0.4.0");
        let refused = publish(registry, "", "").exits(1);
        assert!(
            refused.finding("platform-lost")["message"]
                .as_str()
                .unwrap()
                .contains("arm64"),
            "{refused}"
        );
        assert_floats(registry, CCM, "v0.3", "v0.3.1");
        assert_floats(registry, CCM, "v0.4", "v0.4.1");

        publish(registry, "", "--force --line 0.3").exits(0);
        assert_floats(registry, CCM, "v0.3", "v0.3.2");
    });
}

#[test]
fn a_source_with_a_missing_child_is_refused_even_with_force() {
    on_both(|registry| {
        registry.seed(CCM, ["v1.0.0"]);
        let holed =
            Image::index("holed", &["linux/amd64", "linux/arm64"]).without_child("linux/amd64");
        registry.push(CCM, "v1.0.1", &holed);
        for args in ["", "--dry-run", "--force --line 1.0"] {
            assert_eq!(
                publish(registry, "", args).exits(1).rules(),
                ["broken"],
                "{args}"
            );
        }
        assert_eq!(registry.count("PUT", ""), 0);
    });
}

#[test]
fn a_variant_floats_on_its_own() {
    on_both(|registry| {
        registry.seed(
            CCM,
            ["7.1.0-slim", "7.1.2-slim", "7.1.3", "7.1.4-debug", "7.2.0"],
        );
        registry.tag(CCM, "7.1-slim", "7.1.0-slim");
        publish(registry, "variants = ['-slim']", "").exits(0);
        assert_floats(registry, CCM, "7.1-slim", "7.1.2-slim");
        assert_floats(registry, CCM, "7.1", "7.1.3");
        assert_eq!(
            registry.count("PUT", ""),
            3,
            "7.2 too, but no 7.2-slim or 7.1-debug"
        );
    });
}

#[test]
fn a_withdrawn_release_is_passed_over_and_left_behind() {
    on_both(|registry| {
        registry.seed(
            CCM,
            ["v1.0.6", "v1.0.7", "v1.0.6-fips", "v1.0.7-fips", "v1.1.0"],
        );
        registry.tag(CCM, "v1.0", "v1.0.7");
        let outcome = publish(
            registry,
            "skip-releases = ['v1.0.7', 'v1.1.0']\nvariants = ['-fips']",
            "",
        )
        .exits(0);
        assert!(
            outcome
                .rows("tags", "tag state was")
                .contains(&"v1.0 stale v1.0.7".into()),
            "{outcome}"
        );
        assert_floats(registry, CCM, "v1.0", "v1.0.6");
        assert_floats(registry, CCM, "v1.0-fips", "v1.0.6-fips");
        assert_eq!(registry.digest(CCM, "v1.1"), None);
    });
}

#[test]
fn a_tag_left_on_the_withdrawn_only_release_of_its_line_is_reported() {
    let registry = Registry::start();
    registry.seed(CCM, ["v1.0.0", "v1.1.0"]);
    registry.tag(CCM, "v1.1", "v1.1.0");
    for args in ["--line 1.1", ""] {
        let outcome = publish(&registry, "skip-releases = ['v1.1.0']", args).exits(0);
        outcome.says("equals v1.1.0, which is withdrawn");
    }
}

#[test]
fn lockstep_holds_a_line_at_the_common_release_and_moves_nothing_back() {
    on_both(|registry| {
        registry.seed(
            CCM,
            ["v1.0.0", "v1.0.1", "v1.0.3", "v1.1.0", "v1.1.1", "v1.2.0"],
        );
        registry.seed(CSI, ["v1.0.0", "v1.0.1", "v1.0.2", "v1.1.0"]);
        registry.tag(CCM, "v1.1", "v1.1.1");
        let outcome = publish(
            registry,
            "lockstep = true",
            &format!("--image {CCM} --image {CSI}"),
        )
        .exits(0);
        assert_floats(registry, CCM, "v1.0", "v1.0.1");
        assert_floats(registry, CSI, "v1.0", "v1.0.1");
        assert_floats(registry, CCM, "v1.1", "v1.1.1");
        assert_floats(registry, CSI, "v1.1", "v1.1.0");
        assert_eq!(registry.digest(CCM, "v1.2"), None);
        let warns = |row: &String| row.starts_with("warning") && row.contains("v1.1.1");
        assert!(
            outcome
                .rows("findings", "severity message")
                .iter()
                .any(warns),
            "{outcome}"
        );
    });
}

#[test]
fn a_git_tag_without_an_image_only_warns() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.4.7", "v2.5.0"]);
        let project = project_on("v2.4.7", "");
        for tag in [
            "v2.5.0",
            "v2.5.1",
            "v2.4.8-rc.1",
            "app-chart-2.4.9",
            "templates/v2.4.9",
        ] {
            project.git(&["tag", tag]);
        }
        let outcome = project
            .tagbuoy("release --style patch")
            .against(registry)
            .json()
            .exits(0);
        assert_eq!(outcome.rules(), ["unbuilt-release"]);
        assert_eq!(
            outcome.rows("edits", "to"),
            [format!("{CCM}:v2.5.0"), format!("{CCM}:v2.5.0")]
        );
        assert_eq!(
            project
                .tagbuoy("publish")
                .against(registry)
                .json()
                .exits(0)
                .rules(),
            ["unbuilt-release"]
        );
        assert_floats(registry, CCM, "v2.5", "v2.5.0");
    });
}

#[test]
fn only_the_lines_of_supported_branches_are_published() {
    on_both(|registry| {
        registry.seed(CCM, ["v2.2.0", "v2.3.0", "v2.4.0", "v2.5.0", "v2.6.0"]);
        let project = Project::with(&[("tagbuoy.toml", &config("lines = '>=2.3'"))]);
        project.branches(&[
            "release-v2.2",
            "release-v2.4",
            "release-helm-smoke",
            "renovate/release-v2.3-foo",
        ]);
        let outcome = project.tagbuoy("publish").against(registry).json().exits(0);
        assert_eq!(
            sorted(outcome.rows("tags", "tag branch")),
            ["v2.4 release-v2.4", "v2.6 main"]
        );
        assert_eq!(registry.count("PUT", ""), 2);
    });
}

#[test]
fn many_branches_need_a_range() {
    let (registry, project) = (released(), project_on("v2.5", ""));
    project.branches(&[
        "release-v2.0",
        "release-v2.1",
        "release-v2.2",
        "release-v2.3",
    ]);
    for command in ["publish", "release"] {
        project
            .tagbuoy(command)
            .against(&registry)
            .run()
            .exits(2)
            .says("lines = ");
    }
    assert_eq!(registry.count("PUT", ""), 0);
    project
        .tagbuoy("publish --line 2.4")
        .against(&registry)
        .run()
        .exits(0);
    assert_eq!(registry.count("PUT", ""), 1);
}

#[test]
fn nothing_to_work_on_is_bad_usage() {
    let registry = released();
    Project::with(&[])
        .tagbuoy("publish")
        .against(&registry)
        .run()
        .exits(2)
        .says("--image");
    let outside = Project::without_git();
    outside
        .tagbuoy(&format!("publish --image {CCM}"))
        .against(&registry)
        .run()
        .exits(2)
        .says("--line");
    assert_eq!(registry.count("PUT", ""), 0);
}

#[test]
fn lockstep_holds_when_only_one_of_the_images_is_published() {
    on_both(|registry| {
        registry.seed(CCM, ["v1.0.0", "v1.0.1"]);
        registry.seed(CSI, ["v1.0.0"]);
        let project = Project::with(&[(
            "tagbuoy.toml",
            &format!("images = ['{CCM}', '{CSI}']\nlockstep = true"),
        )]);
        project
            .tagbuoy(&format!("publish --line 1.0 --image {CCM}"))
            .against(registry)
            .run()
            .exits(0);
        assert_floats(registry, CCM, "v1.0", "v1.0.0");
        assert_eq!(registry.count("PUT", ""), 1);
    });
}
