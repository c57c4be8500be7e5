//! The dependencies that a chart lacks.

use super::{DEAD, LIVING, NONE, Scene, depending, findings, images};
use crate::support::Image;
use crate::support::charts::{chart_of, packed};

#[test]
fn a_dead_default_is_reported_at_the_dependency_with_the_keys_that_override_it() {
    let scene = Scene::new(&[("app/Chart.yaml", &depending("1.x", "    alias: store\n"))]);
    let outcome = scene.run("check").exits(1);
    assert_eq!(findings(&outcome), ["app/Chart.yaml 5 missing error"]);
    outcome
        .says("the chart db 1.0.0 pulls it")
        .says("`store.image.tag`");
    assert_eq!(
        scene.project.git(&["status", "--porcelain", "--ignored"]),
        ""
    );

    scene.write("app/values.yaml", "store:\n  image:\n    tag: \"16.1\"\n");
    assert_eq!(
        images(&scene.run("check").exits(0)),
        [format!("{LIVING} found")]
    );
    scene.write("app/values.yaml", "store:\n  image:\n    tag: \"16.2\"\n");
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        ["app/values.yaml 3 missing error"]
    );
}

#[test]
fn list_stays_offline_and_a_dependency_that_is_held_is_not_fetched() {
    let scene = Scene::new(&[("app/Chart.yaml", &depending("2.0.0", ""))]);
    scene.run("list").exits(0);
    assert_eq!(scene.registry.requests().len(), 0);
    scene.project.write(
        "app/charts/db-2.0.0.tgz",
        packed(&chart_of("db", "2.0.0", LIVING)),
    );
    scene.run("check").exits(0);
    assert_eq!(scene.registry.count("GET", "/stable/"), 0);
}

#[test]
fn a_dependency_that_is_off_by_default_only_warns() {
    for (switch, off, on) in [
        (
            "    condition: db.enabled\n",
            "db: {enabled: false}\n",
            "db: {enabled: true}\n",
        ),
        (
            "    tags: [storage]\n",
            "tags: {storage: false}\n",
            "tags: {storage: true}\n",
        ),
    ] {
        let scene = Scene::new(&[
            ("app/Chart.yaml", &depending("1.0.0", switch)),
            ("app/values.yaml", off),
        ]);
        assert_eq!(
            findings(&scene.run("check").exits(0)),
            ["app/Chart.yaml 5 missing warning"]
        );
        scene.write("app/values-prod.yaml", on);
        assert_eq!(
            findings(&scene.run("check").exits(1)),
            ["app/Chart.yaml 5 missing error"]
        );
    }
}

#[test]
fn a_lock_decides_while_it_fits() {
    let lock = "dependencies:\n- name: db\n  repository: $URL\n  version: 1.0.0\n";
    let scene = Scene::new(&[
        ("app/Chart.yaml", &depending("*", "")),
        ("app/Chart.lock", lock),
    ]);
    assert_eq!(
        images(&scene.run("check").exits(1)),
        [format!("{DEAD} missing")]
    );
    scene.write("app/Chart.yaml", &depending("2.x", ""));
    assert_eq!(
        images(&scene.run("check").exits(0)),
        [format!("{LIVING} found")]
    );
}

#[test]
fn a_chart_of_the_first_api_has_its_dependencies_in_requirements() {
    let scene = Scene::new(&[
        (
            "app/Chart.yaml",
            "apiVersion: v1\nname: app\nversion: 1.0.0\n",
        ),
        (
            "app/requirements.yaml",
            "dependencies:\n- name: db\n  repository: $URL\n  version: 1.0.0\n",
        ),
    ]);
    assert_eq!(
        findings(&scene.run("check").exits(1)),
        ["app/requirements.yaml 2 missing error"]
    );
}

#[test]
fn a_version_that_the_repository_lacks_is_missing() {
    let scene = Scene::new(&[("app/Chart.yaml", &depending("3.x", ""))]);
    let outcome = scene
        .run("check")
        .exits(1)
        .says("its newest version there is 2.0.0");
    assert_eq!(findings(&outcome), ["app/Chart.yaml 6 missing error"]);
    scene.charts.list("db", "3.0.0", "lost.tgz");
    scene
        .run("check")
        .exits(1)
        .says("`lost.tgz` does not exist");
}

#[test]
fn an_index_may_lead_to_another_host_or_into_a_registry() {
    let scene = Scene::new(&[("app/Chart.yaml", &depending("3.0.0", ""))]);
    let chart = Image::chart(&packed(&chart_of("db", "3.0.0", DEAD)));
    scene
        .registry
        .push("ghcr.io/vendor/charts/db", "3.0.0", &chart);
    scene
        .charts
        .list("db", "3.0.0", "oci://ghcr.io/vendor/charts/db:3.0.0")
        .list("db", "4.0.0", "https://cdn.vendor.io/stable/db-2.0.0.tgz");
    assert_eq!(
        images(&scene.run("check").exits(1)),
        [format!("{DEAD} missing")]
    );
    scene.write("app/Chart.yaml", &depending("4.0.0", ""));
    assert_eq!(
        images(&scene.run("check").exits(0)),
        [format!("{LIVING} found")]
    );
}

#[test]
fn each_index_and_chart_is_fetched_once_for_all_charts_and_branches() {
    let chart = depending(
        "2.x",
        "  - {name: db, alias: replica, version: 2.0.0, repository: $URL/}\n",
    );
    let scene = Scene::new(&[("one/Chart.yaml", &chart), ("two/Chart.yaml", &chart)]);
    scene.project.branches(&["release-1.0"]);
    scene.run("check --all-branches").exits(0);
    assert_eq!(
        ["index.yaml", ".tgz"].map(|part| scene.registry.count("GET", part)),
        [1, 1]
    );
}

#[test]
fn a_bump_onto_a_dead_image_is_new_and_an_old_fault_is_not() {
    let scene = Scene::new(&[("app/Chart.yaml", &depending("2.0.0", ""))]);
    scene.write("app/Chart.yaml", &depending("1.0.0", ""));
    scene.run("check --since HEAD").exits(1);

    scene.project.commit("Go back");
    scene.charts.add("db", "1.1.0", DEAD);
    scene.write(
        "app/Chart.yaml",
        &format!("# A line more.\n{}", depending("1.1.0", "")),
    );
    assert_eq!(
        scene
            .run("check --since HEAD")
            .exits(0)
            .rows("findings", "rule new"),
        ["missing false"]
    );
}

#[test]
fn switching_a_dead_dependency_on_is_new() {
    let scene = Scene::new(&[
        (
            "app/Chart.yaml",
            &depending("1.0.0", "    condition: db.enabled\n"),
        ),
        ("app/values.yaml", "db: {enabled: false}\n"),
    ]);
    scene.write("app/values.yaml", "db: {enabled: true}\n");
    scene.run("check --since HEAD").exits(1);
}

#[test]
fn a_marker_spares_a_dependency_and_a_tests_chart_is_not_fetched() {
    let scene = Scene::new(&[
        (
            "app/Chart.yaml",
            &depending("1.0.0", "").replace("\"1.0.0\"", "1.0.0 # tagbuoy: ignore"),
        ),
        ("testdata/app/Chart.yaml", &depending("1.0.0", "")),
    ]);
    assert_eq!(scene.run("check").exits(0).rules(), NONE);
    assert_eq!(scene.registry.requests().len(), 0);
}
