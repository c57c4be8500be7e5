//! The whole story on a stand-in for GitLab.

use serde_json::json;

use super::*;
use crate::support::gitlab::{GITLAB_TOKEN, GitLab};

#[test]
fn the_job_token_is_refused_before_anything_is_written() {
    let (project, registry) = (project_on("release-v2.4", ""), released());
    let gitlab = GitLab::hosting(&project);
    let release = || {
        project
            .tagbuoy("release --pr")
            .against(&registry)
            .in_pipeline(&gitlab)
    };
    release()
        .env("GITHUB_TOKEN", GITLAB_TOKEN)
        .run()
        .exits(2)
        .says("job token cannot open merge requests");
    release()
        .env("GITLAB_TOKEN", "wrong")
        .run()
        .exits(2)
        .says("GitLab answered 401");
    assert_eq!(
        (registry.count("PUT", ""), gitlab.remote.pushes().len()),
        (0, 0)
    );
}

#[test]
fn merge_requests_are_made_kept_and_closed() {
    let settings = "style = 'patch'\n[pull-request]\nlabels = ['images']\ndraft = true";
    let (project, registry) = (project_on("release-v2.4", settings), released());
    let gitlab = GitLab::hosting(&project);
    let all = || gitlab.merge_requests.lock().unwrap();
    // Into `release-v2.4`, `release-v2.5` and `main`.
    let propose = || {
        let run = project
            .tagbuoy("release --pr")
            .against(&registry)
            .in_pipeline(&gitlab);
        run.env("GITLAB_TOKEN", GITLAB_TOKEN)
            .json()
            .exits(0)
            .rows("pull_requests", "action")
            .join(" ")
    };
    assert_eq!(propose(), "created created created");
    let before = all().clone();
    assert_eq!(
        before[0]["title"],
        "Draft: Point images at v2.4.7 on release-v2.4"
    );
    assert_eq!(before[0]["labels"], json!(["images"]));
    assert_eq!(propose(), "unchanged unchanged unchanged");
    assert_eq!(*all(), before);

    all()[0]["title"] = json!("Ready");
    registry.seed(CCM, ["v2.4.8"]);
    assert_eq!(propose(), "updated unchanged unchanged");
    assert_eq!(all()[0]["title"], "Ready");

    gitlab
        .remote
        .commit("tagbuoy/release-v2.4", "NOTES.md", "Mine");
    registry.seed(CCM, ["v2.4.9"]);
    // A fork's merge request from a branch of the same name is not ours.
    let mut of_fork = before[1].clone();
    (of_fork["iid"], of_fork["source_project_id"]) = (json!(4), json!(99));
    all().push(of_fork);
    all()[1]["state"] = json!("closed");
    assert_eq!(propose(), "skipped skipped unchanged");
    registry.seed(CCM, ["v2.5.2"]);
    assert_eq!(propose(), "skipped created updated");

    gitlab
        .remote
        .commit("main", "deploy/pod.yaml", &ccm_pod("v2.5.2"));
    assert_eq!(propose(), "skipped unchanged closed");
    assert_eq!(all()[2]["state"], "closed");
}
