//! The checkouts that CI systems make, and repositories as they really are.

use serde_json::json;

use super::*;
use crate::support::github::{REPOSITORY, refusal};

/// The tag that a rewrite would give the pod.
#[track_caller]
fn aim(project: &Project, variables: &[(&str, &str)]) -> String {
    let registry = released();
    let run = project
        .tagbuoy("rewrite --check --style patch")
        .against(&registry);
    let run = variables
        .iter()
        .fold(run, |run, (name, value)| run.env(name, value));
    run.json()
        .exits(1)
        .rows("edits", "to")
        .concat()
        .replace(CCM, "")
}

#[test]
fn a_merge_queue_and_a_pull_requests_own_branch_have_the_line_of_their_base() {
    let project = project_on("absent", "");
    let queue = "gh-readonly-queue/release-v2.4/pr-5-0123abc";
    project.branches(&[queue, "change"]).checkout(queue);
    assert_eq!(aim(&project, &[]), ":v2.4.7");
    project.checkout("--detach");
    assert_eq!(aim(&project, &[("GITHUB_REF_NAME", queue)]), ":v2.4.7");
    project.checkout("change");
    assert_eq!(
        aim(
            &project,
            &[
                ("GITHUB_HEAD_REF", "change"),
                ("GITHUB_BASE_REF", "release-v2.4")
            ]
        ),
        ":v2.4.7"
    );
}

#[test]
fn the_ci_names_the_default_branch() {
    let project = project_on("absent", "");
    let payload = project.home().join("event.json");
    project.write(
        &payload,
        json!({"repository": {"default_branch": "develop"}}).to_string(),
    );
    project.checkout("--detach");
    let on_github = [
        ("GITHUB_BASE_REF", "develop"),
        ("GITHUB_EVENT_PATH", payload.to_str().unwrap()),
    ];
    assert_eq!(aim(&project, &on_github), ":v2.5.1");
    assert_eq!(
        aim(
            &project,
            &[
                ("CI_COMMIT_BRANCH", "develop"),
                ("CI_DEFAULT_BRANCH", "develop")
            ]
        ),
        ":v2.5.1"
    );
}

#[test]
fn a_tag_that_the_job_checks_out_outranks_the_branch_that_it_started_on() {
    let project = project_on("absent", "");
    project.git(&["tag", "v2.4.7"]);
    let commit = project.checkout("v2.4.7").git(&["rev-parse", "HEAD"]);
    assert_eq!(aim(&project, &[("GITHUB_REF_NAME", "main")]), ":v2.4.7");
    assert_eq!(
        aim(
            &project,
            &[("CI_COMMIT_BRANCH", "main"), ("CI_COMMIT_SHA", "0123abc")]
        ),
        ":v2.4.7"
    );
    assert_eq!(
        aim(
            &project,
            &[("CI_COMMIT_BRANCH", "main"), ("CI_COMMIT_SHA", &commit)]
        ),
        ":v2.5.1"
    );
    assert_eq!(aim(&project, &[("GITHUB_BASE_REF", "main")]), ":v2.5.1");
}

#[test]
fn another_users_checkout_is_trusted_only_as_the_workspace() {
    let (project, registry) = (project_on("v2.5.1", ""), released());
    // Git's own switch for tests, which needs no second user.
    let check = || {
        project
            .tagbuoy("check")
            .against(&registry)
            .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    };
    check().run().exits(3).says("dubious ownership");
    check()
        .env("GITHUB_WORKSPACE", project.home())
        .run()
        .exits(3);
    check()
        .env("GITHUB_WORKSPACE", project.dir())
        .run()
        .exits(0);
}

#[test]
fn prows_checkout_of_a_tag_has_that_tags_line_though_another_user_owns_it() {
    let project = project_on("absent", "");
    project.git(&["switch", "-q", "-c", "v2.4.7"]);
    let prow = [
        ("PROW_JOB_ID", "0c2ad6a4"),
        ("JOB_TYPE", "postsubmit"),
        ("PULL_BASE_REF", "v2.4.7"),
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
    ];
    // Some of Prow's settings leave the tag itself out.
    assert_eq!(aim(&project, &prow), ":v2.4.7");
    project.git(&["tag", "v2.4.7"]);
    assert_eq!(aim(&project, &prow), ":v2.4.7");
    project
        .tagbuoy("rewrite")
        .run()
        .exits(2)
        .says("has no line");
}

#[test]
fn a_renamed_repository_is_followed_on_its_own_server() {
    let scene = Scene::new("");
    let moved_to = |server: String| {
        scene.github.intercept(move |request, serve| {
            match request.target.strip_prefix("/repos/acme/old") {
                Some(rest) => Response::new(if request.method == "GET" { 301 } else { 307 })
                    .header("Location", format!("{server}/repos/{REPOSITORY}{rest}")),
                None => serve(),
            }
        });
        scene
            .tagbuoy("release --pr")
            .env("GITHUB_REPOSITORY", "acme/old")
            .json()
    };
    let elsewhere = Registry::start();
    moved_to(elsewhere.url().into())
        .exits(3)
        .says("another host");
    assert_eq!(elsewhere.requests().len(), 0);
    for action in ["created", "unchanged"] {
        assert_eq!(
            moved_to(String::new())
                .exits(0)
                .rows("pull_requests", "action"),
            [action; 3]
        );
    }
    scene.assert_converged();
}

#[test]
fn a_label_that_cannot_be_made_names_the_right_that_it_needs() {
    let scene = Scene::new("[pull-request]\nlabels = ['new']");
    scene.github.fail(
        "POST",
        "/labels",
        usize::MAX,
        refusal(403, "Resource not accessible by integration"),
    );
    scene
        .tagbuoy("release --pr")
        .json()
        .exits(1)
        .says("`issues: write`")
        .never_says("pull-requests: write");
}
