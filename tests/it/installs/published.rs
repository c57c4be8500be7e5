//! `check --published`.

use serde_json::json;

use super::{DEAD, LIVING, Scene, depending};
use crate::support::charts::file;
use crate::support::github::{GitHub, refusal};
use crate::support::{Outcome, Project, Response};

/// Commits and tags a pod for each release, and then mends `main`.
fn released(releases: &[(&str, &str)]) -> Scene {
    let scene = Scene::new(&[]);
    for (tag, image) in releases {
        scene.write("pod.yaml", &format!("image: {image}\n"));
        scene
            .project
            .commit("Release")
            .git(&["tag", "-am", tag, tag]);
    }
    scene
        .write("pod.yaml", &format!("image: {LIVING}\n"))
        .project
        .commit("Mend");
    scene
}

fn faults(outcome: Outcome) -> Vec<String> {
    outcome.exits(1).rows("findings", "branch path rule")
}

#[test]
fn the_newest_release_of_each_supported_line_is_read_though_main_is_mended() {
    let scene = released(&[
        ("v1.0.9", LIVING),
        ("v1.0.10", DEAD),
        ("v1.1.0", DEAD),
        ("v1.1.1", LIVING),
        ("v1.2.0-rc.1", DEAD),
    ]);
    scene.run("check").exits(0);
    assert_eq!(
        faults(scene.run("check --published")),
        ["v1.0.10 pod.yaml missing"]
    );
    scene
        .write("tagbuoy.toml", "lines = \">=1.1\"\n")
        .run("check --published")
        .exits(0);
}

#[test]
fn a_shallow_clone_fetches_the_tags_and_moves_no_ref() {
    let scene = released(&[("v1.0.0", DEAD)]);
    let (source, clone) = (
        format!("file://{}", scene.project.dir().display()),
        Project::without_git(),
    );
    clone.git(&["clone", "-q", "--depth=1", "--no-tags", &source, "."]);
    let refs = clone.git(&["for-each-ref"]);
    let check = || {
        clone
            .tagbuoy("check --published")
            .against(&scene.registry)
            .json()
    };
    assert_eq!(faults(check()), ["v1.0.0 pod.yaml missing"]);
    assert_eq!(clone.git(&["for-each-ref"]), refs);

    clone.git(&["remote", "set-url", "origin", "file:///nowhere"]);
    check().exits(3);
}

#[test]
fn with_no_release_or_with_another_source_it_is_bad_usage() {
    released(&[])
        .run("check --published")
        .exits(2)
        .says("no git tag names a release");
    let scene = released(&[("v1.0.0", LIVING)]);
    for args in ["--all-branches", "--since HEAD", "absent/"] {
        scene.run(&format!("check --published {args}")).exits(2);
    }
}

#[test]
fn a_release_s_dependencies_and_its_own_chart_in_its_repository_are_read() {
    let scene = Scene::new(&[
        ("app/Chart.yaml", &depending("1.0.0", "")),
        (
            "README.md",
            "```sh\nhelm repo add acme $URL\nhelm install app acme/app\n```\n",
        ),
    ]);
    scene.project.git(&["tag", "v1.0.0"]);
    scene
        .run("check --published")
        .exits(1)
        .says("the chart `app` at `1.0.0` is not in");

    scene.charts.add("app", "1.0.0", DEAD);
    assert_eq!(
        faults(scene.run("check --published")),
        [
            "v1.0.0 app/Chart.yaml missing",
            "v1.0.0 charts.vendor.io/stable/app-1.0.0.tgz/app/values.yaml missing"
        ]
    );
}

#[test]
fn a_release_s_attached_files_are_read() {
    let scene = released(&[("v1.0.0", LIVING), ("v1.1.0", LIVING)]);
    let github = GitHub::hosting(&scene.project);
    github.intercept(|request, _| {
        match request.path.split_once("/releases").map(|(_, route)| route) {
            Some("") => Response::json(200, &json!([])),
            Some("/tags/v1.1.0") => Response::json(
                200,
                &json!({"tag_name": "v1.1.0", "assets": [{"id": 1, "name": "install.yaml"}]}),
            ),
            Some("/assets/1") => file(format!("image: {DEAD}\n")),
            _ => refusal(404, "Not Found"),
        }
    });
    let check = || {
        scene
            .project
            .tagbuoy("check --published")
            .on(&github)
            .against(&scene.registry)
            .json()
    };
    assert_eq!(faults(check()), ["v1.1.0 install.yaml missing"]);

    github.intercept(|_, _| refusal(404, "Not Found"));
    check().exits(3).says("could not be listed");
}
