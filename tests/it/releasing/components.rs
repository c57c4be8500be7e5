//! A repository that releases several things.

use super::*;

fn link(tag: &str) -> String {
    format!("https://github.com/acme/ccm/releases/download/{tag}/a.yaml\n")
}

/// Both are at 2.4.6 on every branch, and have a 2.4.7 and a 2.5.1.
fn two_products() -> Project {
    let settings = format!(
        "style = \"patch\"\n[[components]]\nname = \"csi\"\nimages = [\"{CSI}\"]\ngit-tags = \"csi-{{version}}\"\n\
         branches = \"csi-release-{{major}}.{{minor}}\"\nversion-files = [\"csi/VERSION\"]"
    );
    let project = Project::with(&[
        ("tagbuoy.toml", &config(&settings)),
        ("ccm.yaml", &ccm_pod("v2.4.6")),
        ("csi/pod.yaml", &pod(&format!("{CSI}:v2.4.6"))),
        ("csi/VERSION", "2.4.6\n"),
        ("README.md", &(link("v2.4.6") + &link("csi-v2.4.6"))),
    ]);
    project.branches(&["release-v2.4", "csi-release-2.4"]);
    project
}

fn seed(registry: &Registry) {
    for image in [CCM, CSI] {
        registry.seed(image, ["v2.4.6", "v2.4.7", "v2.5.1"]);
    }
}

#[test]
fn a_components_branch_moves_its_images_alone() {
    on_both(|registry| {
        seed(registry);
        let project = two_products();
        project.tagbuoy("release").against(registry).json().exits(0);
        let changed = |base: &str| {
            project.git(&[
                "diff",
                "--name-only",
                base,
                &format!("tagbuoy/{base}"),
                "--",
                ":!README.md",
            ])
        };
        assert_eq!(changed("release-v2.4"), "ccm.yaml");
        assert_eq!(changed("csi-release-2.4"), "csi/VERSION\ncsi/pod.yaml");
        assert_eq!(changed("main"), "ccm.yaml\ncsi/VERSION\ncsi/pod.yaml");
    });
}

#[test]
fn the_default_branch_gets_one_pull_request_for_all() {
    let scene = Scene::of(two_products());
    seed(&scene.registry);
    let run = |args: &str| {
        sorted(
            scene
                .tagbuoy(args)
                .json()
                .exits(0)
                .rows("pull_requests", "base action"),
        )
    };
    assert_eq!(
        run("release --pr --component csi"),
        ["csi-release-2.4 created", "main created"]
    );
    assert_eq!(
        run("release --pr"),
        [
            "csi-release-2.4 unchanged",
            "main updated",
            "release-v2.4 created"
        ]
    );
    run("release --pr --component csi");
    assert!(
        scene
            .github
            .file("tagbuoy/main", "ccm.yaml")
            .contains("v2.5.1")
    );
    scene
        .tagbuoy("audit --component cis")
        .run()
        .exits(2)
        .says("the config has csi");
}

#[test]
fn a_git_tag_names_its_component() {
    let (project, registry) = (two_products(), Registry::start());
    seed(&registry);
    let run = |args: &str| {
        project
            .tagbuoy(args)
            .env("GITHUB_REPOSITORY", "acme/ccm")
            .against(&registry)
            .json()
    };
    let edits = run("rewrite --to csi-2.4.8")
        .exits(0)
        .rows("edits", "path line");
    assert_eq!(edits, ["README.md 2", "csi/VERSION 1", "csi/pod.yaml 6"]);
    run("check --pending csi-2.4.8").exits(0);
    run("check --pending v2.4.8").exits(1);
    run("publish --expect csi-2.4.8").exits(1);
    registry.seed(CSI, ["v2.4.8"]);
    run("publish --expect csi-2.4.8").exits(0);
    run("check --expect csi-2.4.8").exits(0);
    run("check --expect 2.4.8 --component csi").exits(0);
}

#[test]
fn a_branch_pattern_may_leave_out_the_major() {
    on_both(|registry| {
        registry.seed(CCM, ["v0.34.2", "v0.35.0", "v0.35.1"]);
        let project = Project::with(&[("a.yaml", &ccm_pod("v0.35.0"))]);
        project
            .branches(&["release-1.34", "release-1.35"])
            .git(&["tag", "v0.35.0"]);
        project
            .tagbuoy(&format!("init --image {CCM}"))
            .run()
            .exits(0);
        assert!(
            project
                .read("tagbuoy.toml")
                .contains("branches = \"release-1.{minor}\"")
        );
        let outcome = project
            .tagbuoy("release --style floating")
            .against(registry)
            .json()
            .exits(0);
        assert_eq!(
            outcome.rows("tags", "branch tag"),
            ["release-1.34 v0.34", "release-1.35 v0.35"]
        );
        assert!(
            project
                .git(&["show", "tagbuoy/release-1.34:a.yaml"])
                .ends_with(":v0.34")
        );
    });
}

#[test]
fn init_proposes_components_and_bare_version_branches() {
    let project = Project::with(&[
        ("a.yaml", &pod("ghcr.io/acme/vpa-updater:1.5.1")),
        ("b.yaml", &pod("ghcr.io/acme/scaler:v2.4.6")),
        ("c.yaml", &pod("quay.io/fork/scaler:v2.1.0")),
    ]);
    project.branches(&["vpa-release-1.5", "scaler/v2.4.x"]);
    for tag in [
        "vertical-pod-autoscaler-1.5.1",
        "scaler/v2.1.0",
        "scaler/v2.4.6",
        "scaler-chart-9.0.0",
    ] {
        project.git(&["tag", tag]);
    }
    project.tagbuoy("init").run().exits(0);
    let text = project.read("tagbuoy.toml");
    for part in [
        "\"vertical-pod-autoscaler-{version}\"",
        "\"vpa-release-{major}.{minor}\"",
        "\"scaler/v{major}.{minor}.x\"",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert!(
        !text.contains("fork") && text.matches("[[components]]").count() == 2,
        "{text}"
    );
    project.tagbuoy("list --component scaler").run().exits(0);

    let plain = Project::with(&[("a.yaml", "")]);
    plain
        .branches(&["v1.2", "v1.3"])
        .tagbuoy("init --dry-run")
        .run()
        .says("branches = \"v{major}.{minor}\"");
}
