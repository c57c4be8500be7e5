//! The life of a pull request.

use super::*;
use crate::support::github::{GITHUB_TOKEN, OWNER, Pull};

const PATCH: &str = "style = 'patch'";
const BASE: &str = "release-v2.4";
const HEAD: &str = "tagbuoy/release-v2.4";

/// A scene whose three pull requests are open.
fn proposed(settings: &str) -> Scene {
    let scene = Scene::new(settings);
    assert_eq!(
        scene.propose(),
        [
            "main created",
            "release-v2.4 created",
            "release-v2.5 created"
        ]
    );
    scene
}

/// Has a person's commit reach [`HEAD`] after the next run has read the branches. Returns that commit.
fn push_during_the_run(scene: &Scene) -> String {
    let clone = scene.github.clone_with(&["--branch", HEAD]);
    let theirs = clone
        .write("NOTES.md", "Mine")
        .commit("Add notes")
        .git(&["rev-parse", "HEAD"]);
    let once = std::sync::Once::new();
    scene.registry.intercept(move |_, _| {
        once.call_once(|| drop(clone.git(&["push", "-q"])));
        None
    });
    theirs
}

#[test]
fn a_pull_request_lists_each_change_with_its_digest_and_is_made_once() {
    let scene = proposed("");
    scene.assert_converged();
    let body = scene.github.open_pull(BASE).body.replace('\\', "");
    for part in [
        "deploy/pod.yaml",
        "release-v2.4",
        &scene.registry.digest(CCM, "v2.4.7").unwrap(),
    ] {
        assert!(body.contains(part), "no {part} in {body}");
    }
    let writes = scene.writes();
    let again = scene
        .tagbuoy("release --pr")
        .json()
        .exits(0)
        .never_says(GITHUB_TOKEN);
    assert_eq!(again.rows("pull_requests", "action"), ["unchanged"; 3]);
    assert!(
        again
            .rows("pull_requests", "url")
            .iter()
            .all(|url| url.contains("/acme/cloud/pull/"))
    );
    assert_eq!(scene.writes(), writes);
    assert!(!format!("{:?}", scene.registry.requests()).contains(GITHUB_TOKEN));
}

#[test]
fn a_new_release_updates_the_pull_request_with_one_push() {
    let scene = proposed(PATCH);
    scene.registry.seed(CCM, ["v2.4.8"]);
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 updated",
            "release-v2.5 unchanged"
        ]
    );
    scene.assert_proposes(BASE, "v2.4.8");
    assert!(
        scene
            .github
            .open_pull(BASE)
            .body
            .contains(&scene.registry.digest(CCM, "v2.4.8").unwrap())
    );
    assert_eq!(
        (scene.github.pulls().len(), scene.github.pushes().len()),
        (3, 4)
    );
}

#[test]
fn a_base_that_gained_a_reference_is_followed() {
    let scene = proposed("");
    let tip = scene
        .github
        .commit(BASE, "deploy/second.yaml", &ccm_pod("v2.4.6"));
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 updated",
            "release-v2.5 unchanged"
        ]
    );
    assert_eq!(scene.github.git(&["rev-parse", &format!("{HEAD}^")]), tip);
    assert_eq!(
        scene.github.file(HEAD, "deploy/second.yaml"),
        ccm_pod("v2.4").trim_end()
    );
}

#[test]
fn title_labels_draft_and_sign_off_are_configurable() {
    let scene = proposed(
        "[pull-request]\ntitle = '[{branch}] Use {line}'\nlabels = ['kind/bug', 'images']\ndraft = true\nsign-off = true",
    );
    let pull = scene.github.open_pull(BASE);
    assert_eq!(
        (pull.title.as_str(), pull.draft),
        ("[release-v2.4] Use 2.4", true)
    );
    assert_eq!(pull.labels, ["images", "kind/bug"]);
    let commit = scene.github.git(&[
        "log",
        "-1",
        "--format=%s|%(trailers:key=Signed-off-by,valueonly)",
        HEAD,
    ]);
    assert_eq!(commit, "[release-v2.4] Use 2.4|Test <test@example.com>");
}

#[test]
fn a_persons_commits_are_never_overwritten() {
    let add = |clone: &Project| {
        clone.write("NOTES.md", "Mine").commit("Add notes");
    };
    let amend = |clone: &Project| {
        clone.write("NOTES.md", "Mine").git(&["add", "NOTES.md"]);
        clone.git(&["commit", "-q", "--amend", "--no-edit"]);
    };
    let slip_under = |clone: &Project| {
        clone.git(&["reset", "-q", "--hard", "HEAD^"]);
        add(clone);
        clone.git(&["cherry-pick", &format!("origin/{HEAD}")]);
    };
    for work in [&add as &dyn Fn(&Project), &amend, &slip_under] {
        let scene = proposed(PATCH);
        let theirs = scene.github.person(HEAD, work);
        scene.registry.seed(CCM, ["v2.4.8", "v2.5.2"]);
        for options in [&["--depth=1"][..], &[]] {
            let clone = scene.github.clone_with(options);
            let outcome = clone
                .tagbuoy("release --pr")
                .against(&scene.registry)
                .on(&scene.github)
                .json();
            assert!(
                outcome
                    .rows("pull_requests", "base action")
                    .contains(&format!("{BASE} skipped")),
                "{outcome}"
            );
            assert_eq!(scene.github.open_pull(BASE).commit, theirs);
        }
        scene.assert_proposes("main", "v2.5.2");
    }
}

#[test]
fn a_commit_that_a_person_pushes_during_the_run_survives() {
    let scene = proposed(PATCH);
    let theirs = push_during_the_run(&scene);
    scene.registry.seed(CCM, ["v2.4.8"]);
    let outcome = scene
        .tagbuoy("release --pr")
        .json()
        .exits(3)
        .says("changed it during this run");
    assert_eq!(scene.github.tip(HEAD), Some(theirs));
    assert!(
        !outcome.rows("edits", "applied").contains(&"true".into()),
        "{outcome}"
    );
}

#[test]
fn one_that_a_person_closed_is_not_proposed_again_until_the_change_differs() {
    let scene = proposed(PATCH);
    scene
        .github
        .edit(scene.github.open_pull(BASE).number, |pull| {
            pull.open = false
        });
    scene.github.git(&["branch", "-D", HEAD]);
    scene.github.commit(
        BASE,
        "deploy/pod.yaml",
        &format!("# Moves every line down\n{}", ccm_pod("release-v2.4")),
    );
    for _ in 0..3 {
        // Newer pull requests push ours off the first page.
        scene.github.add_pull(Pull {
            base: BASE.into(),
            head: HEAD.into(),
            head_owner: OWNER.into(),
            ..Pull::default()
        });
    }
    let writes = scene.writes();
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 skipped",
            "release-v2.5 unchanged"
        ]
    );
    assert_eq!(scene.writes(), writes);

    scene.registry.seed(CCM, ["v2.4.8"]);
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 created",
            "release-v2.5 unchanged"
        ]
    );
}

#[test]
fn a_closed_change_to_a_floating_tag_stays_closed_when_the_tag_moves() {
    let scene = proposed("");
    scene
        .github
        .edit(scene.github.open_pull(BASE).number, |pull| {
            pull.open = false
        });
    scene.registry.seed(CCM, ["v2.4.8"]);
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 skipped",
            "release-v2.5 unchanged"
        ]
    );
    assert_floats(&scene.registry, CCM, "v2.4", "v2.4.8");
}

#[test]
fn one_that_is_no_longer_needed_is_closed_and_can_come_back() {
    let scene = proposed("");
    scene
        .github
        .commit(BASE, "deploy/pod.yaml", &ccm_pod("v2.4"));
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 closed",
            "release-v2.5 unchanged"
        ]
    );
    assert!(
        scene
            .github
            .pulls()
            .iter()
            .all(|pull| pull.open == (pull.base != BASE))
    );
    let writes = scene.writes();
    scene.propose();
    assert_eq!(scene.writes(), writes);

    scene
        .github
        .commit(BASE, "deploy/pod.yaml", &ccm_pod("release-v2.4"));
    scene.propose();
    scene.assert_proposes(BASE, "v2.4");
}

#[test]
fn one_with_a_persons_commit_is_not_closed() {
    let scene = proposed("");
    let theirs = scene.github.commit(HEAD, "NOTES.md", "Mine");
    scene
        .github
        .commit(BASE, "deploy/pod.yaml", &ccm_pod("v2.4"));
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 skipped",
            "release-v2.5 unchanged"
        ]
    );
    assert_eq!(scene.github.open_pull(BASE).commit, theirs);
}

#[test]
fn a_merged_one_is_followed_by_a_new_one_for_the_next_release() {
    let scene = proposed(PATCH);
    scene.github.merge(&scene.github.open_pull(BASE));
    assert_eq!(
        scene.propose(),
        ["main unchanged", "release-v2.5 unchanged"]
    );
    scene.registry.seed(CCM, ["v2.4.8"]);
    assert_eq!(
        scene.propose(),
        [
            "main unchanged",
            "release-v2.4 created",
            "release-v2.5 unchanged"
        ]
    );
    scene.assert_proposes(BASE, "v2.4.8");
}

#[test]
fn a_forks_pull_request_from_a_branch_of_the_same_name_is_left_alone() {
    let scene = Scene::new("");
    let fork = Pull {
        base: BASE.into(),
        head: HEAD.into(),
        head_owner: "fork".into(),
        open: true,
        ..Pull::default()
    };
    scene.github.add_pull(fork.clone());
    scene.propose();
    scene.assert_converged();
    assert_eq!(scene.github.pulls()[0], Pull { number: 1, ..fork });
}

#[test]
fn a_body_fits_the_limit_and_file_names_stay_text() {
    let project = Project::with(&[("tagbuoy.toml", &config(""))]);
    project.write("a|b @octocat <img>.yaml", ccm_pod("v2.4.6"));
    project
        .write(
            "many.yaml",
            format!("{}---\n", ccm_pod("v2.4.6")).repeat(900),
        )
        .commit("Add")
        .branches(&[BASE]);
    let scene = Scene::of(project);
    scene.propose();
    let body = scene.github.open_pull(BASE).body;
    let outside_code: String = body.split('`').step_by(2).collect();
    assert!(body.contains("octocat") && !body.contains("a|b"), "{body}");
    assert!(
        !outside_code.contains("@octocat") && !outside_code.contains("<img>"),
        "{body}"
    );
    assert!(!scene.github.file(HEAD, "many.yaml").contains("v2.4.6"));
    assert_eq!(
        scene.propose(),
        ["main unchanged", "release-v2.4 unchanged"]
    );
}

#[test]
fn workflow_files_are_reported_and_left_out_of_the_commit() {
    let workflow = format!("jobs:\n  test:\n    container: {CCM}:v2.4.6\n");
    let scene = Scene::new("live = ['.github/**']");
    scene
        .github
        .commit(BASE, ".github/workflows/test.yml", &workflow);
    scene
        .tagbuoy("release --pr")
        .run()
        .exits(0)
        .says(".github/workflows/test.yml");
    scene.assert_converged();

    scene.project.write(
        "tagbuoy.toml",
        config("live = ['.github/**']\n[pull-request]\nworkflows = true"),
    );
    let refused = scene
        .tagbuoy("release --pr")
        .run()
        .says("`workflows` permission");
    assert_ne!(refused.code, Some(0), "{refused}");
}

#[test]
fn a_persons_title_and_additions_stay_and_a_newly_configured_title_applies() {
    let scene = proposed(PATCH);
    scene
        .github
        .edit(scene.github.open_pull(BASE).number, |pull| {
            pull.title = "fix: pull an image that exists".into();
            pull.body = format!("{}\nFixes #1", pull.body).replace('\n', "\r\n");
        });
    let writes = scene.writes();
    scene.propose();
    assert_eq!(scene.writes(), writes);
    scene.registry.seed(CCM, ["v2.4.8"]);
    scene.propose();
    assert_eq!(
        scene.github.open_pull(BASE).title,
        "fix: pull an image that exists"
    );

    scene.project.write(
        "tagbuoy.toml",
        config(&format!("{PATCH}\n[pull-request]\ntitle = 'Use {{line}}'")),
    );
    scene.propose();
    assert_eq!(scene.github.open_pull(BASE).title, "Use 2.4");
}

#[test]
fn one_that_gains_a_commit_during_the_run_is_not_closed() {
    let scene = proposed("");
    scene
        .github
        .commit(BASE, "deploy/pod.yaml", &ccm_pod("v2.4"));
    let theirs = push_during_the_run(&scene);
    scene.propose();
    assert_eq!(scene.github.open_pull(BASE).commit, theirs);
}
