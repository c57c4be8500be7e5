//! Pull requests on Gitea and Forgejo, where their API differs from GitHub's.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::client::ApiClient;
use super::github::{self, PullReply};
use super::pull::draft_title;
use super::{ForgeError, NewPullRequest, PullRequest};

const DRAFT: &str = "WIP: ";
const PAGE: (&str, &str) = ("limit", "50");
const LABEL_COLOUR: &str = "#ededed";

#[derive(Deserialize)]
struct LabelReply {
    id: u64,
    name: String,
}

/// Gitea cannot filter by head, so this reads every pull request into `base`.
pub async fn pulls(
    client: &ApiClient,
    base: &str,
    head: &str,
) -> Result<Vec<PullRequest>, ForgeError> {
    let listed = client
        .list(client.url("pulls", &[("state", "all"), ("base_branch", base), PAGE]))
        .await?;
    let is_between = |pull: &PullReply| {
        let (Some(from), Some(into)) = (&pull.head, &pull.base) else {
            return false;
        };
        // Once the head branch is deleted, only `label` has its name.
        let is_of_head = [&from.name, &from.label]
            .iter()
            .any(|name| name.as_deref() == Some(head));
        is_of_head && into.name.as_deref() == Some(base) && from.repo_id == into.repo_id
    };
    Ok(listed
        .into_iter()
        .filter(is_between)
        .map(Into::into)
        .collect())
}

pub async fn open(client: &ApiClient, new: &NewPullRequest<'_>) -> Result<PullRequest, ForgeError> {
    let title = draft_title(new.title, DRAFT, new.is_draft);
    let fields = json!({"base": new.base, "head": new.head, "title": title, "body": new.body});
    Ok(client.create::<PullReply>("pulls", fields).await?.into())
}

pub async fn update(
    client: &ApiClient,
    pull: &PullRequest,
    title: &str,
    body: &str,
) -> Result<(), ForgeError> {
    github::update(
        client,
        pull,
        &draft_title(title, DRAFT, pull.title.starts_with(DRAFT)),
        body,
    )
    .await
}

/// Gitea takes labels by id and silently drops unknown ones, so missing labels are created first.
pub async fn label(
    client: &ApiClient,
    pull: &PullRequest,
    labels: &[String],
) -> Result<(), ForgeError> {
    let mut known: Vec<LabelReply> = client.list(client.url("labels", &[PAGE])).await?;
    let of_organisation =
        client.api_url(&format!("orgs/{}/labels", client.location.owner()), &[PAGE]);
    match client.list::<LabelReply>(of_organisation).await {
        // The owner is a person, or the token is for this repository alone.
        Err(ForgeError::Denied { .. }) => {}
        listed => known.extend(listed?),
    }
    let mut ids = Vec::new();
    for name in labels {
        match known
            .iter()
            .find(|label| label.name.eq_ignore_ascii_case(name))
        {
            Some(label) => ids.push(label.id),
            None => {
                let fields = json!({"name": name, "color": LABEL_COLOUR});
                ids.push(client.create::<LabelReply>("labels", fields).await?.id);
            }
        }
    }
    let route = format!("issues/{}/labels", pull.number);
    client
        .write(Method::POST, &route, json!({"labels": ids}))
        .await
}
