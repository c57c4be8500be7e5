//! Runs with different images on one `tagbuoy/<base>` branch.

use super::*;

const HEAD: &str = "tagbuoy/main";

fn files(ccm: &str, csi: &str) -> [(&'static str, String); 4] {
    [
        (
            "both.yaml",
            format!("args: [--a={CCM}:{ccm},--b={CSI}:{csi}]\n"),
        ),
        ("ccm/pod.yaml", ccm_pod(ccm)),
        (
            "csi/values.yaml",
            format!(
                "image:\n  repository: {CSI}\n  tag: {}\n",
                csi.replace("1.30", "\"1.30\"")
            ),
        ),
        ("README.md", format!("Pull {CCM}:{ccm}, and {CSI}:{csi}.\n")),
    ]
}

/// The config owns CCM, and `csi.toml` owns CSI. Each leaves out the other's folder.
fn scene() -> Scene {
    let project = Project::new();
    for (path, text) in files("v2.4.6", "1.29.0") {
        project.write(path, text);
    }
    project.write("tagbuoy.toml", config("exclude = ['csi']"));
    project
        .write(
            "csi.toml",
            format!("images = ['{CSI}']\nexclude = ['ccm', '*.toml']"),
        )
        .commit("Start");
    let scene = Scene::of(project);
    scene.registry.seed(CSI, ["1.29.0", "1.30.0"]);
    scene
}

#[track_caller]
fn assert_holds(scene: &Scene, ccm: &str, csi: &str) {
    for (path, text) in files(ccm, csi) {
        assert_eq!(scene.github.file(HEAD, path), text.trim_end(), "{path}");
    }
    assert_eq!(scene.github.ahead("main", HEAD), 1);
}

#[test]
fn two_configs_in_turn_keep_each_others_edits() {
    let scene = scene();
    let turns = ["release --pr", "release --pr --config csi.toml"];
    for args in turns {
        scene.tagbuoy(args).run().exits(0);
    }
    assert_holds(&scene, "v2.5", "1.30");
    let body = scene.github.open_pull("main").body;
    assert!(
        body.contains("ccm/pod.yaml") && body.contains("csi/values.yaml"),
        "{body}"
    );

    let writes = scene.writes();
    for args in turns {
        scene.tagbuoy(args).run().exits(0);
    }
    assert_eq!(scene.writes(), writes);

    // The base moves on, and so does one image.
    scene.github.commit("main", "NOTES.md", "Hello");
    scene.registry.seed(CCM, ["v2.6.0"]);
    scene
        .tagbuoy("release --push")
        .run()
        .exits(0)
        .says("for other images");
    assert_holds(&scene, "v2.6", "1.30");
}

#[test]
fn an_image_that_the_config_lacks_is_added_to_the_branch() {
    let scene = scene();
    scene.project.write("tagbuoy.toml", config(""));
    scene.tagbuoy("release --push").run().exits(0);
    let outcome = scene
        .tagbuoy(&format!("release --push --image {CSI}"))
        .json()
        .exits(0);
    assert!(
        outcome
            .rows("edits", "to")
            .iter()
            .all(|to| *to == format!("{CSI}:1.30")),
        "{outcome}"
    );
    assert_holds(&scene, "v2.5", "1.30");
}

#[test]
fn a_run_with_nothing_to_do_does_not_close_anothers_pull_request() {
    let scene = scene();
    scene.propose();
    let before = scene.github.open_pull("main");
    scene
        .registry
        .seed("registry.acme.internal/acme/other", ["v1.0.0"]);
    scene
        .tagbuoy("release --pr --image registry.acme.internal/acme/other")
        .run()
        .exits(0);
    let after = scene.github.open_pull("main");
    assert_eq!((after.commit, after.body), (before.commit, before.body));
}

#[test]
fn an_own_edit_that_the_config_now_excludes_is_dropped() {
    let scene = scene();
    scene.propose();
    scene
        .project
        .write("tagbuoy.toml", config("exclude = ['ccm', 'README.md']"));
    scene.propose();
    assert_eq!(
        scene.github.git(&["diff", "--name-only", "main", HEAD]),
        "both.yaml"
    );
}

#[test]
fn a_declined_change_is_not_carried_into_a_new_pull_request() {
    let scene = scene();
    scene.propose();
    scene
        .github
        .edit(scene.github.open_pull("main").number, |pull| {
            pull.open = false
        });
    scene
        .tagbuoy("release --pr --config csi.toml")
        .run()
        .exits(0);
    assert_holds(&scene, "v2.4.6", "1.30");
}
