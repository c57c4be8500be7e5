//! `--all-branches`, and clones that lack the branches.

use super::*;

const EVERY_BRANCH: [&str; 3] = ["main", "release-v2.4", "release-v2.5"];

fn listed(project: &Project, args: &str) -> Vec<String> {
    sorted(
        project
            .tagbuoy(&format!("list --all-branches {args}"))
            .json()
            .exits(0)
            .rows("references", "branch"),
    )
}

#[test]
fn every_branch_is_checked_from_git_objects_and_each_reference_is_asked_once() {
    let scene = Scene::of(project_on("v2.4.7", "lines = '>=2.4'"));
    scene.project.git(&[
        "push",
        "-q",
        "origin",
        "main:release-v2.3",
        "main:release-helm-smoke",
    ]);
    scene
        .project
        .write("deploy/pod.yaml", ccm_pod("uncommitted"))
        .write("tagbuoy.toml", config("lines = '>=2.4'"));
    let outcome = scene.tagbuoy("check --all-branches").json().exits(1);
    assert_eq!(sorted(outcome.rows("references", "branch")), EVERY_BRANCH);
    assert_eq!(
        sorted(outcome.rows("findings", "branch rule severity path line")),
        [
            "main wrong-line warning deploy/pod.yaml 6",
            "release-v2.5 wrong-line error deploy/pod.yaml 6"
        ]
    );
    assert_eq!(scene.registry.count("HEAD", "/manifests/v2.4.7"), 1);
    assert_eq!(
        scene.project.read("deploy/pod.yaml"),
        ccm_pod("uncommitted")
    );
}

#[test]
fn the_config_of_the_working_tree_governs_every_branch() {
    let project = project_on("v2.4.7", "");
    project
        .checkout("release-v2.4")
        .write("tagbuoy.toml", "not toml")
        .write("test/pod.yaml", pod("nginx:1"));
    project
        .write("vendor/pod.yaml", pod("nginx:2"))
        .commit("Drift")
        .checkout("main");
    project.write("tagbuoy.toml", config("exclude = ['test/**']"));
    assert_eq!(listed(&project, ""), EVERY_BRANCH);
}

#[test]
fn paths_narrow_every_branch_and_are_shown_from_where_the_command_ran() {
    let project = project_on("v2.4.7", "");
    project
        .checkout("release-v2.4")
        .write("old/é pod.yaml", pod("nginx:1"))
        .commit("Add")
        .checkout("main");
    assert_eq!(listed(&project, "old"), ["release-v2.4"]);
    let below = project
        .tagbuoy("-C deploy list --all-branches")
        .json()
        .exits(0);
    assert_eq!(below.rows("references", "path"), ["pod.yaml"; 3]);
    project
        .tagbuoy("list --all-branches nowhere")
        .run()
        .exits(2);
}

#[test]
fn a_shallow_or_single_branch_clone_fetches_the_tips_that_it_lacks() {
    let scene = Scene::new("");
    scene.github.commit("release-v2.4", "README.md", "Old line");
    for options in [
        &["--depth=1"][..],
        &["--single-branch"],
        &["--depth=1", "--branch=release-v2.4"],
    ] {
        let clone = scene.github.clone_with(options);
        let shallow = clone.git(&["rev-parse", "--is-shallow-repository"]);
        let outcome = clone
            .tagbuoy("check --all-branches")
            .against(&scene.registry)
            .json()
            .exits(1);
        assert_eq!(
            sorted(outcome.rows("references", "branch")),
            EVERY_BRANCH,
            "{options:?}"
        );
        assert_eq!(
            listed(&scene.github.clone_with(options), ""),
            EVERY_BRANCH,
            "{options:?}"
        );
        assert_eq!(
            clone.git(&["rev-parse", "--is-shallow-repository"]),
            shallow
        );
    }
}

#[test]
fn a_release_from_a_runners_checkout_covers_every_branch() {
    let scene = Scene::new("");
    for branch in BRANCHES {
        scene.github.commit(branch, "README.md", branch);
    }
    scene.github.git(&["tag", "v2.4.7", "release-v2.4"]);
    let release = || {
        let clone = scene.github.clone_with(&["--depth=1", "--branch=v2.4.7"]);
        clone
            .tagbuoy("release --pr")
            .against(&scene.registry)
            .on(&scene.github)
            .run()
            .exits(0);
    };
    release();
    scene.assert_converged();
    let writes = scene.writes();
    release();
    assert_eq!(scene.writes(), writes);
}

#[test]
fn git_tags_are_read_from_the_remote_when_the_clone_has_none() {
    let scene = Scene::new("");
    scene.github.git(&["tag", "v2.5.2", "release-v2.5"]);
    let clone = scene.github.clone_with(&["--depth=1", "--no-tags"]);
    assert_eq!(
        clone
            .tagbuoy("publish")
            .against(&scene.registry)
            .json()
            .exits(0)
            .rules(),
        ["unbuilt-release"]
    );
}

#[test]
fn having_no_release_branch_is_ordinary_unless_the_config_names_a_pattern() {
    let (registry, project) = (
        released(),
        Project::with(&[
            ("tagbuoy.toml", &config("")),
            ("a.yaml", &ccm_pod("v2.5.1")),
        ]),
    );
    let commands = [
        "check --all-branches",
        "list --all-branches",
        "publish",
        "audit",
        "release",
    ];
    for args in commands {
        project
            .tagbuoy(args)
            .against(&registry)
            .run()
            .never_says("no release branch");
    }
    project.write(
        "tagbuoy.toml",
        config("branches = \"stable-{major}.{minor}\""),
    );
    for args in commands {
        project
            .tagbuoy(args)
            .against(&registry)
            .run()
            .says("no release branch");
    }
}

#[test]
fn a_remote_that_cannot_be_reached_is_not_taken_for_one_without_branches() {
    let scene = Scene::new("");
    let clone = scene.github.clone_with(&["--depth=1"]);
    clone.git(&[
        "remote",
        "set-url",
        "origin",
        clone.path("gone.git").to_str().unwrap(),
    ]);
    for args in ["check --all-branches", "audit", "release"] {
        let outcome = clone
            .tagbuoy(args)
            .against(&scene.registry)
            .run()
            .says("origin");
        assert_ne!(outcome.code, Some(0), "{outcome}");
    }
    assert_eq!(clone.git(&["branch", "--list", "tagbuoy/*"]), "");
}

#[test]
fn another_remote_can_be_named() {
    let scene = Scene::new("");
    let clone = scene.github.clone_with(&["--depth=1", "--origin=upstream"]);
    assert_eq!(listed(&clone, "--remote upstream"), EVERY_BRANCH);
    clone
        .tagbuoy("list --all-branches --remote nowhere")
        .run()
        .exits(2)
        .says("nowhere");
}

#[test]
fn a_sparse_clone_without_blobs_fetches_them_at_once_and_commits_whole_trees() {
    let scene = Scene::new("");
    scene
        .github
        .git(&["config", "uploadpack.allowFilter", "true"]);
    scene.github.person("release-v2.4", |clone| {
        (0..20)
            .fold(clone, |clone, page| {
                clone.write(format!("docs/{page}.md"), page.to_string())
            })
            .commit("Add docs");
    });
    let clone = scene
        .github
        .clone_with(&["--depth=1", "--filter=blob:none", "--sparse"]);
    clone.git(&["sparse-checkout", "reapply", "--sparse-index"]);
    clone
        .tagbuoy("release --pr")
        .against(&scene.registry)
        .on(&scene.github)
        .run()
        .exits(0);
    scene.assert_converged();
    assert_eq!(
        scene.github.git(&[
            "diff",
            "--name-only",
            "release-v2.4",
            "tagbuoy/release-v2.4"
        ]),
        "deploy/pod.yaml"
    );
    let packs = std::fs::read_dir(clone.path(".git/objects/pack")).unwrap();
    let fetches = packs
        .filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "pack")
        .count();
    assert!(fetches < 10, "{fetches} fetches");
}
