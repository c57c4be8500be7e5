//! What a CI system says about the checkout.

use std::path::Path;

use serde_json::Value;

use crate::config::{Audience, Policy};
use crate::variable;

/// The variables that name what is being built, or what a pull request is into; the surest first.
const REF_VARIABLES: [(&str, Meaning); 6] = [
    ("GITHUB_BASE_REF", CiRef::Base),
    ("GITHUB_REF_NAME", CiRef::Branch),
    ("PULL_BASE_REF", CiRef::Base),
    ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", CiRef::Base),
    ("CI_COMMIT_BRANCH", CiRef::Branch),
    ("CI_COMMIT_TAG", CiRef::Branch),
];

/// What a variable's value is, unless it is a tag.
type Meaning = fn(String) -> CiRef;

pub enum CiRef {
    /// What a pull request is into.
    Base(String),
    /// What the run started on.
    Branch(String),
    ReleaseTag(String),
}

/// The branch or release tag that a detached HEAD stands for.
pub fn current_ref(policy: &Policy) -> Option<CiRef> {
    for (name, meaning) in REF_VARIABLES {
        let Some(value) = variable(name) else {
            continue;
        };
        let mut components = policy.components().iter();
        if components.any(|component| {
            component
                .version_of_git_tag(&value)
                .is_some_and(|version| version.is_stable())
        }) {
            return Some(CiRef::ReleaseTag(value));
        }
        if !holds_a_tag(name) {
            return Some(meaning(value));
        }
    }
    None
}

/// Whether `branch` is the one that Prow makes to check out the release tag of that name.
pub fn stands_for_tag(branch: &str, policy: &Policy) -> bool {
    matches!(current_ref(policy), Some(CiRef::ReleaseTag(tag)) if tag == branch)
}

fn holds_a_tag(name: &str) -> bool {
    match name {
        "CI_COMMIT_TAG" => true,
        "GITHUB_REF_NAME" => variable("GITHUB_REF_TYPE").is_some_and(|kind| kind == "tag"),
        _ => false,
    }
}

/// `OWNER/NAME` of the repository that is being built.
pub fn repository() -> Option<String> {
    variable("GITHUB_REPOSITORY").or_else(|| variable("CI_PROJECT_PATH"))
}

/// The branch or commit that the pull request being built is into. `None` outside one.
pub fn pull_request_base() -> Option<String> {
    let of_gitlab = ["TARGET_BRANCH_SHA", "DIFF_BASE_SHA", "TARGET_BRANCH_NAME"]
        .map(|name| format!("CI_MERGE_REQUEST_{name}"));
    let mut names = vec!["GITHUB_BASE_REF"];
    names.extend(of_gitlab.iter().map(String::as_str));
    // Prow names a base in the jobs after a merge too.
    let is_presubmit =
        variable("JOB_TYPE").is_some_and(|kind| matches!(kind.as_str(), "presubmit" | "batch"));
    if is_presubmit || variable("PULL_NUMBER").is_some() {
        names.extend(["PULL_BASE_SHA", "PULL_BASE_REF"]);
    }
    names
        .into_iter()
        .find_map(variable)
        .or_else(merge_queue_base)
}

fn merge_queue_base() -> Option<String> {
    let branch = variable("GITHUB_REF_NAME")?;
    let (_, entry) = in_merge_queue(&branch)?;
    Some(entry.rsplit_once('-')?.1.to_owned())
}

/// A merge queue's branch is `gh-readonly-queue/BASE/pr-NUMBER-COMMIT`. Gives the last two parts.
fn in_merge_queue(branch: &str) -> Option<(&str, &str)> {
    branch.strip_prefix("gh-readonly-queue/")?.rsplit_once('/')
}

/// The branch that `branch` is about to be merged into, or else `branch` itself.
pub fn destination(branch: &str) -> String {
    if let Some((base, _)) = in_merge_queue(branch) {
        return base.to_owned();
    }
    let pairs = [
        ("GITHUB_HEAD_REF", "GITHUB_BASE_REF"),
        (
            "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
        ),
    ];
    let base = pairs.into_iter().find_map(|(head, base)| {
        variable(base).filter(|_| variable(head).as_deref() == Some(branch))
    });
    base.unwrap_or_else(|| branch.to_owned())
}

/// The commit that a pipeline started on, in a CI that always detaches HEAD.
pub fn detached_commit() -> Option<String> {
    variable("CI_COMMIT_SHA")
}

/// A checkout in CI seldom knows its remote's HEAD.
pub fn default_branch() -> Option<String> {
    variable("CI_DEFAULT_BRANCH")
        .or_else(|| Some(event_repository()?["default_branch"].as_str()?.to_owned()))
}

/// Whether strangers can read the repository that is being built, if the CI says.
pub fn audience() -> Option<Audience> {
    let is_public = match variable("CI_PROJECT_VISIBILITY") {
        Some(visibility) => visibility == "public",
        None => is_public(&event_repository()?)?,
    };
    Some(if is_public {
        Audience::Public
    } else {
        Audience::Private
    })
}

fn is_public(repository: &Value) -> Option<bool> {
    if let Some(visibility) = repository["visibility"].as_str() {
        return Some(visibility == "public");
    }
    if repository["private"].as_bool()? {
        return Some(false);
    }
    // Gitea's events have `internal`, and there a hidden owner hides a repository that is not private.
    match (
        repository["internal"].as_bool(),
        repository["owner"]["visibility"].as_str(),
    ) {
        (Some(true), _) => Some(false),
        (_, Some(visibility)) => Some(visibility == "public"),
        (Some(false), None) => None,
        (None, None) => Some(true),
    }
}

/// What the event of a GitHub or Gitea workflow says of the repository.
fn event_repository() -> Option<Value> {
    let payload = std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?;
    let event: Value = serde_json::from_slice(&payload).ok()?;
    event.get("repository").cloned()
}

/// Whether the CI made the checkout at `root`, which in a container may belong to another user.
pub fn is_in_workspace(root: &Path) -> bool {
    // Prow names no folder, and a job's pod holds only what was cloned for it.
    if variable("PROW_JOB_ID").is_some() {
        return true;
    }
    let folders = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"]
        .into_iter()
        .filter_map(variable);
    folders
        .filter_map(|folder| Path::new(&folder).canonicalize().ok())
        .any(|folder| root.starts_with(folder))
}
