//! `check --pending` before the push, and `check --expect` after it.

use super::*;

#[test]
fn pending_accepts_that_version_of_own_images_alone() {
    let scene = Scene::new(&[("a.yaml", &images(&["v1.2.2"]))]);
    scene.run("check").exits(1).says("`--pending`");
    let outcome = scene.run("check --pending 1.2.2 --strict").exits(0);
    assert_eq!(outcome.rows("findings", "rule severity"), ["pending note"]);
    assert_eq!(
        scene.run("check --pending v1.2.3").exits(1).rules(),
        ["missing"]
    );
    scene.run("check --pending soon").exits(2).says("--pending");

    scene.write("b.yaml", "image: quay.io/other/tool:v1.2.2\n");
    assert_eq!(
        scene.run("check --pending v1.2.2").exits(1).rules(),
        ["pending", "missing"]
    );
}

#[test]
fn pending_next_accepts_immediate_successors() {
    let scene = Scene::new(&[]);
    for (branch, tag, rule) in [
        ("main", "v1.2.2", "pending"),
        ("main", "v1.3.0", "pending"),
        ("main", "v1.3.0-rc.1", "pending"),
        ("main", "v2.0.0", "pending"),
        ("main", "v1.2.3", "missing"),
        ("main", "v1.3.1", "missing"),
        ("main", "v1.4.0", "missing"),
        ("release-1.1", "v1.1.1", "pending"),
        ("release-1.1", "v1.2.2", "missing"),
    ] {
        scene.write("a.yaml", &images(&[tag]));
        let outcome = scene.run(&format!("check --pending next --branch {branch}"));
        assert_eq!(outcome.rules(), [rule], "{tag} on {branch}");
    }
}

#[test]
fn expect_wants_the_release_or_its_floating_tag_in_every_live_file() {
    let scene = Scene::new(&[
        ("a.yaml", &images(&["v1.2.1", "v1.2"])),
        ("CHANGELOG.md", "`APP:v1.1.0`\n"),
    ]);
    assert_eq!(scene.run("check --expect v1.2.1").exits(0).rules(), NONE);
    scene.write("b.yaml", &images(&["v1.2.0"]));
    let outcome = scene.run("check --expect v1.2.1").exits(1);
    assert_eq!(
        outcome.rows("findings", "path rule"),
        ["b.yaml wrong-version"]
    );
}

#[test]
fn expect_waits_for_the_push() {
    let scene = Scene::new(&[("a.yaml", &images(&["v1.2.2"]))]);
    scene
        .run("check --expect v1.2.2")
        .exits(1)
        .finding("wrong-version");

    scene.registry.forget_requests();
    let waiting = scene
        .project
        .tagbuoy("check --expect v1.2.2 --wait")
        .against(&scene.registry)
        .spawn();
    while scene.registry.count("GET", "tags/list") < 2 {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    scene.registry.seed(APP, ["v1.2.2"]);
    Outcome::of(waiting).exits(0);
}
