//! GitLab's merge requests.

use http::Method;
use serde_json::{Value, json};

use super::client::Client;
use super::{ForgeError, NewPullRequest, PullRequest, PullState, text, titled};

const DRAFT: &str = "Draft: ";

pub async fn pulls(
    client: &Client,
    base: &str,
    head: &str,
) -> Result<Vec<PullRequest>, ForgeError> {
    let query = [
        ("source_branch", head),
        ("target_branch", base),
        ("per_page", "100"),
    ];
    let listed = client.list(client.url("merge_requests", &query)).await?;
    let is_between = |pull: &&Value| {
        let here = pull.get("target_project_id").unwrap_or(&pull["project_id"]);
        pull["source_project_id"] == *here
            && pull["source_branch"] == head
            && pull["target_branch"] == base
    };
    Ok(listed.iter().filter(is_between).filter_map(read).collect())
}

pub async fn open(
    client: &Client,
    new: &NewPullRequest<'_>,
) -> Result<Option<PullRequest>, ForgeError> {
    let fields = json!({
        "target_branch": new.base, "source_branch": new.head,
        "title": titled(new.title, DRAFT, new.is_draft), "description": new.body,
    });
    Ok(read(
        &client.send(Method::POST, "merge_requests", fields).await?,
    ))
}

pub async fn update(
    client: &Client,
    pull: &PullRequest,
    title: &str,
    body: &str,
) -> Result<(), ForgeError> {
    let title = titled(title, DRAFT, pull.title.starts_with(DRAFT));
    edit(client, pull, json!({"title": title, "description": body})).await
}

pub async fn close(client: &Client, pull: &PullRequest, body: &str) -> Result<(), ForgeError> {
    edit(
        client,
        pull,
        json!({"state_event": "close", "description": body}),
    )
    .await
}

/// `labels` would replace those that people have added.
pub async fn label(
    client: &Client,
    pull: &PullRequest,
    labels: &[String],
) -> Result<(), ForgeError> {
    edit(client, pull, json!({"add_labels": labels.join(",")})).await
}

async fn edit(client: &Client, pull: &PullRequest, fields: Value) -> Result<(), ForgeError> {
    client
        .send(
            Method::PUT,
            &format!("merge_requests/{}", pull.number),
            fields,
        )
        .await
        .map(drop)
}

fn read(pull: &Value) -> Option<PullRequest> {
    let state = match pull["state"].as_str()? {
        "merged" => PullState::Merged,
        "closed" => PullState::Closed,
        // `opened`, or `locked` while it is being merged.
        _ => PullState::Open,
    };
    Some(PullRequest {
        number: pull["iid"].as_u64()?,
        url: text(&pull["web_url"]),
        title: text(&pull["title"]),
        body: text(&pull["description"]),
        labels: pull["labels"]
            .as_array()
            .into_iter()
            .flatten()
            .map(text)
            .collect(),
        head_commit: text(&pull["sha"]),
        state,
    })
}
