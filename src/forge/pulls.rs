//! The few pull request calls that a release makes. Only the fields in use are read, since they vary by server.

use http::Method;
use serde_json::{Value, json};

use super::{ForgeError, GitHub};
use crate::commands::release::proposal::{Proposal, PullRequest, WITHDRAWN};

const MAX_PAGES: usize = 200;

impl GitHub {
    /// Every pull request, open or not, from this repository's `head` into `base`.
    pub async fn pulls(&self, base: &str, head: &str) -> Result<Vec<PullRequest>, ForgeError> {
        let mut url = self.url("pulls");
        let owned_head = format!("{}:{head}", self.location.owner);
        url.query_pairs_mut().extend_pairs([
            ("state", "all"),
            ("base", base),
            ("head", &owned_head),
            ("per_page", "100"),
        ]);
        let is_ours = |pull: &&Value| {
            let from = pull["head"]["repo"]["full_name"].as_str();
            pull["head"]["ref"] == head
                && pull["base"]["ref"] == base
                && from.is_none_or(|from| from.eq_ignore_ascii_case(&self.repository()))
        };
        let mut pulls = Vec::new();
        for _ in 0..MAX_PAGES {
            let (page, headers) = self.call(Method::GET, &url, None).await?;
            let page = page.as_array().ok_or_else(|| {
                ForgeError::Unavailable("its answer is not a list of pull requests".into())
            })?;
            pulls.extend(page.iter().filter(is_ours).filter_map(read));
            let links = headers
                .get("link")
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default();
            let Some((next, _)) = links
                .split('<')
                .filter_map(|link| link.split_once('>'))
                .find(|(_, rest)| rest.contains("\"next\""))
            else {
                return Ok(pulls);
            };
            let next = url
                .join(next)
                .ok()
                .filter(|next| next.origin() == url.origin());
            url = next.ok_or_else(|| {
                ForgeError::Unavailable("its next page is on another host".into())
            })?;
        }
        Err(ForgeError::Unavailable("its pages run in a loop".into()))
    }

    pub async fn open(
        &self,
        base: &str,
        head: &str,
        proposal: &Proposal,
        draft: bool,
    ) -> Result<PullRequest, ForgeError> {
        let body = json!({"base": base, "head": head, "title": proposal.title, "body": proposal.body, "draft": draft});
        let (pull, _) = self
            .call(Method::POST, &self.url("pulls"), Some(&body))
            .await?;
        read(&pull)
            .ok_or_else(|| ForgeError::Unavailable("its answer is not a pull request".into()))
    }

    pub async fn update(&self, pull: &PullRequest, proposal: &Proposal) -> Result<(), ForgeError> {
        self.patch(
            pull,
            json!({"title": proposal.title_for(pull), "body": proposal.body}),
        )
        .await
    }

    pub async fn close(&self, pull: &PullRequest) -> Result<(), ForgeError> {
        self.patch(pull, json!({"state": "closed", "body": WITHDRAWN}))
            .await
    }

    pub async fn label(&self, pull: &PullRequest, labels: &[String]) -> Result<(), ForgeError> {
        self.call(
            Method::POST,
            &self.url(&format!("issues/{}/labels", pull.number)),
            Some(&json!({"labels": labels})),
        )
        .await
        .map(drop)
    }

    async fn patch(&self, pull: &PullRequest, body: Value) -> Result<(), ForgeError> {
        self.call(
            Method::PATCH,
            &self.url(&format!("pulls/{}", pull.number)),
            Some(&body),
        )
        .await
        .map(drop)
    }
}

fn read(pull: &Value) -> Option<PullRequest> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Some(PullRequest {
        number: pull["number"].as_u64()?,
        url: text(&pull["html_url"]),
        title: text(&pull["title"]),
        body: text(&pull["body"]).replace("\r\n", "\n"),
        labels: pull["labels"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|label| text(&label["name"]))
            .collect(),
        head_commit: text(&pull["head"]["sha"]),
        is_open: pull["state"] == "open",
        is_merged: pull["merged_at"].is_string() || pull["merged"] == true,
    })
}
