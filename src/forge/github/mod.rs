//! GitHub's pull requests.

mod releases;

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

pub use releases::{Asset, GitHubReleases, Release};

use super::client::ApiClient;
use super::pull::normalized_body;
use super::{ForgeError, NewPullRequest, PullRequest, PullState};

/// A pull request as GitHub and Gitea send it.
#[derive(Deserialize)]
pub(super) struct PullReply {
    number: u64,
    state: Option<String>,
    merged: Option<bool>,
    merged_at: Option<String>,
    html_url: Option<String>,
    title: Option<String>,
    body: Option<String>,
    labels: Option<Vec<LabelReply>>,
    pub head: Option<BranchReply>,
    pub base: Option<BranchReply>,
}

/// The head or the base of a pull request.
#[derive(Deserialize)]
pub(super) struct BranchReply {
    #[serde(rename = "ref")]
    pub name: Option<String>,
    pub label: Option<String>,
    sha: Option<String>,
    repo: Option<RepositoryReply>,
    /// Only Gitea sends this.
    pub repo_id: Option<i64>,
}

#[derive(Deserialize)]
struct LabelReply {
    name: String,
}

#[derive(Deserialize)]
struct RepositoryReply {
    full_name: Option<String>,
    owner: Option<OwnerReply>,
}

#[derive(Deserialize)]
struct OwnerReply {
    login: String,
}

impl BranchReply {
    fn repository(&self) -> Option<&str> {
        self.repo.as_ref()?.full_name.as_deref()
    }
}

impl From<PullReply> for PullRequest {
    fn from(pull: PullReply) -> Self {
        let state = if pull.state.as_deref() == Some("open") {
            PullState::Open
        } else if pull.merged_at.is_some() || pull.merged == Some(true) {
            PullState::Merged
        } else {
            PullState::Closed
        };
        let labels = pull.labels.into_iter().flatten();
        Self {
            number: pull.number,
            url: pull.html_url.unwrap_or_default(),
            title: pull.title.unwrap_or_default(),
            body: normalized_body(pull.body),
            labels: labels.map(|label| label.name).collect(),
            head_commit: pull.head.and_then(|head| head.sha).unwrap_or_default(),
            state,
        }
    }
}

pub(super) async fn pulls(
    client: &ApiClient,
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
    // After a repository is transferred, the `head` filter matches only its new owner.
    if client.was_redirected()
        && let Ok(repository) = client.get::<RepositoryReply>(&client.url("", &[])).await
        && let Some(new_owner) = repository.owner.filter(|new| new.login != owner)
    {
        listed = list(&new_owner.login).await?;
    }
    let is_between = |pull: &PullReply| {
        let (Some(from), Some(into)) = (&pull.head, &pull.base) else {
            return false;
        };
        let here = into.repository().unwrap_or(&client.location.repository);
        let is_from_here = from
            .repository()
            .is_none_or(|name| name.eq_ignore_ascii_case(here));
        is_from_here && from.name.as_deref() == Some(head) && into.name.as_deref() == Some(base)
    };
    Ok(listed
        .into_iter()
        .filter(is_between)
        .map(Into::into)
        .collect())
}

pub(super) async fn open(
    client: &ApiClient,
    new: &NewPullRequest<'_>,
) -> Result<PullRequest, ForgeError> {
    let fields = json!({
        "base": new.base, "head": new.head, "title": new.title, "body": new.body, "draft": new.is_draft,
    });
    match client.create::<PullReply>("pulls", fields).await {
        Ok(reply) => Ok(reply.into()),
        Err(error) if error.to_string().contains("not permitted to create") => {
            Err(ForgeError::Denied {
                message: error.to_string(),
                remedy: "turn on \"Allow GitHub Actions to create and approve pull requests\" \
                     under Settings, Actions, General",
            })
        }
        Err(error) => Err(error),
    }
}

pub(super) async fn update(
    client: &ApiClient,
    pull: &PullRequest,
    title: &str,
    body: &str,
) -> Result<(), ForgeError> {
    edit(client, pull, json!({"title": title, "body": body})).await
}

pub(super) async fn close(
    client: &ApiClient,
    pull: &PullRequest,
    body: &str,
) -> Result<(), ForgeError> {
    edit(client, pull, json!({"state": "closed", "body": body})).await
}

async fn edit(client: &ApiClient, pull: &PullRequest, fields: Value) -> Result<(), ForgeError> {
    let route = format!("pulls/{}", pull.number);
    client.write(Method::PATCH, &route, fields).await
}

pub(super) async fn label(
    client: &ApiClient,
    pull: &PullRequest,
    labels: &[String],
) -> Result<(), ForgeError> {
    let route = format!("issues/{}/labels", pull.number);
    let reply = client
        .write(Method::POST, &route, json!({"labels": labels}))
        .await;
    reply.map_err(|error| {
        error.with_remedy(
            "create the label, or give the token `issues: write`, which a new label needs",
        )
    })
}
