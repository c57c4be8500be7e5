//! GitLab's merge requests.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::ApiClient;
use super::pull::{draft_title, normalized_body};
use super::{ForgeError, NewPullRequest, PullRequest, PullState};

const DRAFT: &str = "Draft: ";

#[derive(Deserialize)]
struct MergeRequestReply {
    iid: u64,
    state: String,
    web_url: Option<String>,
    title: Option<String>,
    description: Option<String>,
    labels: Option<Vec<String>>,
    sha: Option<String>,
    source_branch: Option<String>,
    target_branch: Option<String>,
    project_id: Option<u64>,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
}

impl From<MergeRequestReply> for PullRequest {
    fn from(pull: MergeRequestReply) -> Self {
        let state = match pull.state.as_str() {
            "merged" => PullState::Merged,
            "closed" => PullState::Closed,
            // `opened`, or `locked` while it is being merged.
            _ => PullState::Open,
        };
        Self {
            number: pull.iid,
            url: pull.web_url.unwrap_or_default(),
            title: pull.title.unwrap_or_default(),
            body: normalized_body(pull.description),
            labels: pull.labels.unwrap_or_default(),
            head_commit: pull.sha.unwrap_or_default(),
            state,
        }
    }
}

pub async fn pulls(
    client: &ApiClient,
    base: &str,
    head: &str,
) -> Result<Vec<PullRequest>, ForgeError> {
    let query = [
        ("source_branch", head),
        ("target_branch", base),
        ("per_page", "100"),
    ];
    let listed = client.list(client.url("merge_requests", &query)).await?;
    let is_between = |pull: &MergeRequestReply| {
        pull.source_project_id == pull.target_project_id.or(pull.project_id)
            && pull.source_branch.as_deref() == Some(head)
            && pull.target_branch.as_deref() == Some(base)
    };
    Ok(listed
        .into_iter()
        .filter(is_between)
        .map(Into::into)
        .collect())
}

pub async fn open(client: &ApiClient, new: &NewPullRequest<'_>) -> Result<PullRequest, ForgeError> {
    let fields = json!({
        "target_branch": new.base, "source_branch": new.head,
        "title": draft_title(new.title, DRAFT, new.is_draft), "description": new.body,
    });
    let reply: MergeRequestReply = client.create("merge_requests", fields).await?;
    Ok(reply.into())
}

pub async fn update(
    client: &ApiClient,
    pull: &PullRequest,
    title: &str,
    body: &str,
) -> Result<(), ForgeError> {
    let title = draft_title(title, DRAFT, pull.title.starts_with(DRAFT));
    edit(client, pull, json!({"title": title, "description": body})).await
}

pub async fn close(client: &ApiClient, pull: &PullRequest, body: &str) -> Result<(), ForgeError> {
    edit(
        client,
        pull,
        json!({"state_event": "close", "description": body}),
    )
    .await
}

/// Sends `add_labels`, since the field `labels` would replace those that people have added.
pub async fn label(
    client: &ApiClient,
    pull: &PullRequest,
    labels: &[String],
) -> Result<(), ForgeError> {
    edit(client, pull, json!({"add_labels": labels.join(",")})).await
}

async fn edit(client: &ApiClient, pull: &PullRequest, fields: Value) -> Result<(), ForgeError> {
    let route = format!("merge_requests/{}", pull.number);
    client.write(Method::PUT, &route, fields).await
}
