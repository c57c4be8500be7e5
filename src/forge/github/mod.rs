//! GitHub's pull requests.

mod releases;

use http::Method;
use serde_json::{Value, json};

pub use releases::GitHub;

use super::client::Client;
use super::{ForgeError, NewPullRequest, PullRequest, PullState, text};

pub(super) async fn pulls(
    client: &Client,
    base: &str,
    head: &str,
) -> Result<Vec<PullRequest>, ForgeError> {
    let list = async |owner: &str| {
        let owned_head = format!("{owner}:{head}");
        let query = [
            ("state", "all"),
            ("base", base),
            ("head", &owned_head),
            ("per_page", "100"),
        ];
        client.list(client.url("pulls", &query)).await
    };
    let owner = client.location.owner();
    let mut listed = list(owner).await?;
    // The filter knows only the present owner.
    if client.was_redirected()
        && let Ok(reply) = client.call(Method::GET, &client.url("", &[]), None).await
        && let Some(new_owner) = reply.json["owner"]["login"]
            .as_str()
            .filter(|new| *new != owner)
    {
        listed = list(new_owner).await?;
    }
    let is_between = |pull: &&Value| {
        let name = |side: &str| pull[side]["repo"]["full_name"].as_str();
        let here = name("base").unwrap_or(&client.location.repository);
        let is_from_here = name("head").is_none_or(|from| from.eq_ignore_ascii_case(here));
        is_from_here && pull["head"]["ref"] == head && pull["base"]["ref"] == base
    };
    Ok(listed.iter().filter(is_between).filter_map(read).collect())
}

pub(super) async fn open(
    client: &Client,
    new: &NewPullRequest<'_>,
) -> Result<Option<PullRequest>, ForgeError> {
    let fields = json!({
        "base": new.base, "head": new.head, "title": new.title, "body": new.body, "draft": new.is_draft,
    });
    match client.send(Method::POST, "pulls", fields).await {
        Ok(reply) => Ok(read(&reply)),
        Err(error) if error.to_string().contains("not permitted to create") => {
            Err(ForgeError::Denied {
                said: error.to_string(),
                remedy: "turn on \"Allow GitHub Actions to create and approve pull requests\" \
                     under Settings, Actions, General",
            })
        }
        Err(error) => Err(error),
    }
}

pub(super) async fn update(
    client: &Client,
    pull: &PullRequest,
    title: &str,
    body: &str,
) -> Result<(), ForgeError> {
    edit(client, pull, json!({"title": title, "body": body})).await
}

pub(super) async fn close(
    client: &Client,
    pull: &PullRequest,
    body: &str,
) -> Result<(), ForgeError> {
    edit(client, pull, json!({"state": "closed", "body": body})).await
}

async fn edit(client: &Client, pull: &PullRequest, fields: Value) -> Result<(), ForgeError> {
    client
        .send(Method::PATCH, &format!("pulls/{}", pull.number), fields)
        .await
        .map(drop)
}

pub(super) async fn label(
    client: &Client,
    pull: &PullRequest,
    labels: &[String],
) -> Result<(), ForgeError> {
    let route = format!("issues/{}/labels", pull.number);
    let reply = client
        .send(Method::POST, &route, json!({"labels": labels}))
        .await;
    reply.map(drop).map_err(|error| {
        error.with_remedy(
            "create the label, or give the token `issues: write`, which a new label needs",
        )
    })
}

pub(super) fn read(pull: &Value) -> Option<PullRequest> {
    let state = if pull["state"] == "open" {
        PullState::Open
    } else if pull["merged_at"].is_string() || pull["merged"] == true {
        PullState::Merged
    } else {
        PullState::Closed
    };
    let labels = pull["labels"].as_array().into_iter().flatten();
    Some(PullRequest {
        number: pull["number"].as_u64()?,
        url: text(&pull["html_url"]),
        title: text(&pull["title"]),
        body: text(&pull["body"]),
        labels: labels.map(|label| text(&label["name"])).collect(),
        head_commit: text(&pull["head"]["sha"]),
        state,
    })
}
