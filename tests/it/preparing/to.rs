//! Which references `rewrite --to` moves, and when it refuses.

use super::*;

const STAGING: &str = "gcr.io/acme-staging/app";

#[test]
fn own_images_move_on_any_branch_before_the_push_and_are_pending() {
    let before = [
        "v1.2.1",
        "1.2.0",
        "v1.2.2-rc.1",
        "v1.2-canary",
        "master-head",
        "v1.2.1-debug",
    ];
    let scene = Scene::new(&[("a.yaml", &images(&before))]).on("prepare");
    scene.project.git(&["tag", "v1.2.1"]);
    let outcome = scene.rewrite("--to v1.2.2");
    let after = [
        "v1.2.2",
        "1.2.2",
        "v1.2.2",
        "v1.2.2",
        "v1.2.2",
        "v1.2.1-debug",
    ];
    assert_eq!(scene.read("a.yaml"), images(&after));
    assert_eq!(outcome.rows("edits", "pending digest"), ["true null"; 5]);
    assert_eq!(scene.registry.count("PUT", ""), 0);
}

#[test]
fn a_pushed_release_is_confirmed() {
    let scene = Scene::new(&[("a.yaml", &images(&["v1.2.0"]))]);
    let digest = scene.registry.digest(APP, "v1.2.1").unwrap();
    let edits = scene
        .rewrite("--to 1.2.1")
        .rows("edits", "to pending digest");
    assert_eq!(edits, [format!("{APP}:v1.2.1 false {digest}")]);
}

#[test]
fn the_floating_style_gets_the_line_but_for_a_candidate() {
    for (to, tag) in [("v1.3.0", "v1.3"), ("v1.3.0-rc.1", "v1.3.0-rc.1")] {
        let scene = Scene::new(&[("a.yaml", &images(&["v1.2"]))]).config("");
        scene.rewrite(&format!("--to {to}"));
        assert_eq!(scene.read("a.yaml"), images(&[tag]));
    }
}

#[test]
fn a_digest_waits_for_the_push() {
    let scene = Scene::new(&[]);
    let pinned = |tag: &str| {
        images(&[&format!(
            "{tag}@{}",
            scene.registry.digest(APP, tag).unwrap()
        )])
    };
    scene.write("a.yaml", &pinned("v1.2.1"));
    let outcome = scene
        .run("rewrite --to v1.2.2")
        .exits(1)
        .says("before it is pushed");
    assert_eq!(outcome.rules(), ["refused-change"]);
    assert_eq!(scene.read("a.yaml"), pinned("v1.2.1"));

    scene.registry.seed(APP, ["v1.2.2"]);
    scene.rewrite("--to v1.2.2");
    assert_eq!(scene.read("a.yaml"), pinned("v1.2.2"));
}

#[test]
fn a_later_version_moves_back_only_if_from_names_it() {
    let scene = Scene::new(&[("a.yaml", &images(&["v1.3.0"]))]);
    scene.rewrite("--to v1.2.2").says("ahead of --to");
    assert_eq!(scene.changed(), NONE);
    scene.rewrite("--to v1.2.2 --from v1.3.0");
    assert_eq!(scene.read("a.yaml"), images(&["v1.2.2"]));
}

#[test]
fn a_release_commit_holds_no_move_of_another_projects_image() {
    assert_moves(
        &[("a.yaml", "image: k8s.gcr.io/pause:3.9\n")],
        "",
        "--to v1.2.2",
    );
}

#[test]
fn bad_versions_and_doubt_exit_2_and_write_nothing() {
    let scene = Scene::new(&[
        ("a.yaml", &images(&["v1.2.0", "v1.2.1"])),
        ("VERSION", "1.2.1\n"),
    ])
    .config("style = \"patch\"\nversion-files = [\"VERSION\"]");
    for (args, advice) in [
        ("--to banana", "--to"),
        ("--to v1.2", "--to"),
        ("--to v1.2.2 --from x", "--from"),
        ("--from v1.2.1", "--to"),
        ("--to v1.2.2 --from 1.2.2", "the same version"),
        ("--to v1.2.2", "--from VERSION"),
    ] {
        scene.run(&format!("rewrite {args}")).exits(2).says(advice);
        assert_eq!(scene.changed(), NONE, "{args}");
    }
    scene.project.git(&["tag", "v1.2.1"]);
    scene.rewrite("--to v1.2.2");
    assert_eq!(scene.read("VERSION"), "1.2.2\n");
}

#[test]
fn with_no_old_version_a_listed_file_needs_from() {
    let scene = Scene::new(&[("a.yaml", &images(&["latest"])), ("VERSION", "1.2.1\n")])
        .config("style = \"patch\"\nversion-files = [\"VERSION\"]");
    scene
        .run("rewrite --to v1.2.2")
        .exits(2)
        .says("--from VERSION");
    scene.rewrite("--to v1.2.2 --from v1.2.1");
    assert_eq!(scene.changed(), ["VERSION", "a.yaml"]);
}

fn staged() -> Scene {
    let values = "image:\n  registry: gcr.io\n  repository: acme-staging/app\n  tag: main\n";
    let scene = Scene::new(&[
        ("a.yaml", &format!("image: {STAGING}:main\n")),
        ("values.yaml", values),
    ]);
    scene.write(
        "tagbuoy.toml",
        &format!("images = [{{ name = \"APP\", staging = \"{STAGING}\" }}]\nstyle = \"patch\"\n"),
    );
    scene.registry.seed(STAGING, ["main", "v1.2.1"]);
    scene
}

#[test]
fn staging_names_stay_on_the_default_branch_and_are_promoted_elsewhere() {
    let scene = staged();
    scene.rewrite("").says("staging names stay");
    assert_eq!(scene.changed(), NONE);

    for (args, tag) in [
        ("--branch release-1.2", "v1.2.1"),
        ("--to v1.2.2", "v1.2.2"),
    ] {
        let scene = staged();
        scene.rewrite(args);
        assert_eq!(scene.read("a.yaml"), format!("image: APP:{tag}\n"));
        assert_eq!(
            scene.read("values.yaml"),
            format!("image:\n  registry: ghcr.io\n  repository: acme/app\n  tag: {tag}\n")
        );
    }
}

#[test]
fn nothing_is_written_to_staging() {
    let scene = staged();
    scene.run("publish --all-lines --style floating").exits(0);
    scene
        .run(&format!(
            "publish --all-lines --style floating --image {STAGING}"
        ))
        .exits(2);
    assert_eq!(scene.registry.count("PUT", "staging"), 0);
    assert_eq!(scene.registry.count("PUT", "acme/app/manifests/v1.1"), 1);
}

#[test]
fn a_staging_name_that_cannot_be_promoted_fails_the_run() {
    let scene = staged();
    scene.write(
        "kustomization.yaml",
        &format!("resources: [a.yaml]\nimages: [{{name: {STAGING}, newTag: main}}]\n"),
    );
    scene
        .run("rewrite --to v1.2.2")
        .exits(1)
        .says("is a staging name");
}
