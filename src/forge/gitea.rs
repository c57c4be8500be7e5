//! Pull requests on Gitea and Forgejo, where their API differs from GitHub's.

use http::Method;
use serde_json::{Value, json};

use super::client::Client;
use super::{ForgeError, NewPullRequest, PullRequest, github, titled};

const DRAFT: &str = "WIP: ";
const PAGE: (&str, &str) = ("limit", "50");
const LABEL_COLOUR: &str = "#ededed";

/// The list has no filter for the head.
pub async fn pulls(
    client: &Client,
    base: &str,
    head: &str,
) -> Result<Vec<PullRequest>, ForgeError> {
    let listed = client
        .list(client.url("pulls", &[("state", "all"), ("base_branch", base), PAGE]))
        .await?;
    let is_between = |pull: &&Value| {
        let (from, into) = (&pull["head"], &pull["base"]);
        // Once the branch is deleted, only the label has its name.
        let is_of_head = from["ref"] == head || from["label"] == head;
        is_of_head && into["ref"] == base && from["repo_id"] == into["repo_id"]
    };
    Ok(listed
        .iter()
        .filter(is_between)
        .filter_map(github::read)
        .collect())
}

pub async fn open(
    client: &Client,
    new: &NewPullRequest<'_>,
) -> Result<Option<PullRequest>, ForgeError> {
    let title = titled(new.title, DRAFT, new.is_draft);
    let fields = json!({"base": new.base, "head": new.head, "title": title, "body": new.body});
    Ok(github::read(
        &client.send(Method::POST, "pulls", fields).await?,
    ))
}

pub async fn update(
    client: &Client,
    pull: &PullRequest,
    title: &str,
    body: &str,
) -> Result<(), ForgeError> {
    github::update(
        client,
        pull,
        &titled(title, DRAFT, pull.title.starts_with(DRAFT)),
        body,
    )
    .await
}

/// Labels go by their ids, and an unknown one would be dropped without a word.
pub async fn label(
    client: &Client,
    pull: &PullRequest,
    labels: &[String],
) -> Result<(), ForgeError> {
    let mut known = client.list(client.url("labels", &[PAGE])).await?;
    let of_organisation =
        client.api_url(&format!("orgs/{}/labels", client.location.owner()), &[PAGE]);
    match client.list(of_organisation).await {
        // The owner is a person, or the token is for this repository alone.
        Err(ForgeError::Denied { .. }) => {}
        listed => known.extend(listed?),
    }
    let mut ids = Vec::new();
    for name in labels {
        let is_it = |label: &&Value| {
            label["name"]
                .as_str()
                .is_some_and(|known| known.eq_ignore_ascii_case(name))
        };
        let label = match known.iter().find(is_it) {
            Some(label) => label.clone(),
            None => {
                client
                    .send(
                        Method::POST,
                        "labels",
                        json!({"name": name, "color": LABEL_COLOUR}),
                    )
                    .await?
            }
        };
        ids.extend(label.get("id").cloned());
    }
    let route = format!("issues/{}/labels", pull.number);
    client
        .send(Method::POST, &route, json!({"labels": ids}))
        .await
        .map(drop)
}
