//! References that a rewrite must leave, though a newer release exists.

use super::*;

#[test]
fn history_designs_guides_and_tests_stay_unless_live_names_them() {
    let paths = [
        "design/0042-x.md",
        "docs/upgrade.md",
        "enhancements/a.yaml",
        "proposals/a.md",
        "releases/app-1.1.0.yaml",
        "test/upgrade/from.yaml",
        "testdata/golden.yaml",
    ];
    let files = paths.map(|path| (path, "image: APP:v1.1.0\n"));
    for args in ["", "--to v1.2.2"] {
        let scene = Scene::new(&files);
        let mut left = scene.rewrite(args).rows("left", "path");
        left.sort();
        assert_eq!(left, paths);
        assert_eq!(scene.changed(), NONE);
    }
    let scene = Scene::new(&files).config("live = [\"*\"]");
    scene.rewrite("");
    assert_eq!(scene.changed(), paths);
}

#[test]
fn generated_files_and_environments_called_test_move() {
    let files = [
        (
            "dist/install.yaml",
            "# Code generated. DO NOT EDIT.\nimage: APP:vOLD\n",
        ),
        ("overlays/test/pod.yaml", "image: APP:vOLD\n"),
        ("jobs/migrate.yaml", "image: APP:vOLD\n"),
    ];
    assert_moves(&files, "", "");
}

#[test]
fn a_version_ahead_of_the_newest_release_is_never_moved_back() {
    for branch in ["main", "release-1.2"] {
        let scene = Scene::new(&[("a.yaml", &images(&["v1.2.2", "v1.2.2-rc.1"]))]);
        scene
            .rewrite(&format!("--branch {branch}"))
            .says("ahead of the newest release");
        assert_eq!(scene.changed(), NONE);
    }
}

#[test]
fn old_candidates_move_and_development_tags_stay() {
    let before = ["v1.1.0-rc1", "v1.2.1-rc4", "v1.2-canary", "master-head"];
    let scene = Scene::new(&[("a.yaml", &images(&before))]).on("release-1.2");
    scene.registry.seed(APP, before);
    assert_eq!(
        scene.run("check").exits(1).rows("findings", "line rule"),
        ["1 wrong-line"]
    );
    scene.rewrite("");
    assert_eq!(
        scene.read("a.yaml"),
        images(&["v1.2.1", "v1.2.1", "v1.2-canary", "master-head"])
    );
}

#[test]
fn a_checkout_moves_with_the_image_that_follows_it() {
    let guide = |tag: &str| format!("```sh\ngit checkout {tag}\ndocker run APP:{tag}\n```\n");
    for (config, tag) in [("style = \"patch\"", "v1.2.1"), ("", "v1.2")] {
        let scene = Scene::new(&[("guide.md", &guide("v1.1.0"))]).config(config);
        scene.rewrite("");
        assert_eq!(
            scene.read("guide.md"),
            guide(tag).replace("checkout v1.2\n", "checkout v1.2.1\n")
        );
    }
}

#[test]
fn a_path_with_its_line_is_live_on_that_branch_alone() {
    let files = [
        ("releases/v1.1/app.yaml", "image: APP:v1.1.0\n"),
        ("releases/v1.2/app.yaml", "image: APP:v1.2.0\n"),
    ];
    let scene = Scene::new(&files).config("live = [\"releases/v{major}.{minor}/\"]");
    scene.rewrite("");
    assert_eq!(scene.changed(), NONE);
    scene.rewrite("--branch release-1.2");
    assert_eq!(scene.changed(), ["releases/v1.2/app.yaml"]);
}

#[test]
fn keys_of_one_map_do_not_become_equal() {
    let scene = Scene::new(&[("a.yaml", "sizes:\n  APP:v1.1.0: a\n  APP:v1.2.0: b\n")]);
    scene.rewrite("").says("second key");
    assert_eq!(scene.changed(), NONE);
}

#[test]
fn the_front_of_a_longer_tag_is_not_replaced() {
    let text = "`APP:v1\\.1\\.0`\n\n`APP:v1.1.?`\n\n`APP:v1.1.0+k3s1`\n\n```sh\necho APP:v1.1\\\n.0\ndocker run APP:v1.1\\\n.0 nginx\n```\n";
    for args in ["", "--to v1.2.2"] {
        let scene = Scene::new(&[("a.md", text)]);
        scene.rewrite(args);
        assert_eq!(scene.read("a.md"), text);
        assert_eq!(scene.run("list").rows("references", "text"), NONE);
    }
}

#[test]
fn a_pull_policy_that_check_will_warn_of_is_told_once() {
    let container = "  - image: APP:v1.1.0\n    imagePullPolicy: IfNotPresent\n";
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n{}",
        container.repeat(2)
    );
    let scene = Scene::new(&[("a.yaml", &pod)]).config("");
    let notes = scene.rewrite("").array("notes");
    assert_eq!(notes.len(), 1);
    assert!(
        notes[0]
            .as_str()
            .unwrap()
            .contains("2 rewritten containers")
    );
}

#[cfg(unix)]
#[test]
fn sigterm_leaves_every_file_whole_and_no_other() {
    let scene = Scene::new(&[]);
    let paths: Vec<String> = (0..1500)
        .map(|number| format!("d/{number:04}.yaml"))
        .collect();
    for path in &paths {
        scene.write(path, &images(&["v1.1.0"]));
    }
    let mut child = scene
        .project
        .tagbuoy("rewrite")
        .against(&scene.registry)
        .spawn();
    while scene.read(&paths[0]).contains("v1.1.0") && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    // Its report is more than a pipe holds, so it cannot have ended.
    scene
        .project
        .command("kill")
        .arg(child.id().to_string())
        .status()
        .unwrap();
    Outcome::of(child).exits(143);
    assert_eq!(
        std::fs::read_dir(scene.project.path("d")).unwrap().count(),
        paths.len()
    );
    let whole = [images(&["v1.1.0"]), images(&["v1.2.1"])];
    assert!(paths.iter().all(|path| whole.contains(&scene.read(path))));
}

#[test]
fn a_tracked_file_counts_whatever_a_gitignore_says() {
    let scene = Scene::new(&[("app/a.yaml", &images(&["v1.1.0"]))]);
    scene.write(".gitignore", "app\n");
    scene.write("app/untracked.yaml", &images(&["v1.1.0"]));
    scene.write("new.yaml", &images(&["v1.1.0"]));
    scene.write("../.gitignore", "*\n");
    assert_eq!(
        scene.rewrite("").rows("edits", "path"),
        ["app/a.yaml", "new.yaml"]
    );
}

#[test]
fn an_image_in_words_about_the_past_stays() {
    let files = [
        ("a.md", "Since `APP:v1.1.0`, the flag is on.\n"),
        (
            "SECURITY.md",
            "Versions up to and including `APP:v1.2.1` are affected.\n",
        ),
        (
            "b.md",
            "| app | image |\n|---|---|\n| v1.2.1 | `APP:v1.2.1` |\n",
        ),
        ("DESIGN.md", "`APP:v1.1.0`\n"),
        ("releases/v1_1_0/app.yaml", "image: APP:v1.1.0\n"),
    ];
    assert_moves(&files, "", "--to v1.2.2");
}
