//! GitHub's pull requests. Only the fields in use are read, since they vary by server.

mod client;
mod releases;

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use super::location::RepositoryName;
use super::{ForgeError, Location, NewPullRequest, PullRequest, PullState};
use crate::net;
use client::Client;

const MAX_PAGES: usize = 200;

pub struct GitHub {
    client: Client,
}

impl GitHub {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        Ok(Self {
            client: Client::new(location, timeout)?,
        })
    }

    pub fn repository(&self) -> &RepositoryName {
        &self.client.location.repository
    }

    /// Every pull request, open or not, from this repository's `head` into `base`.
    pub async fn pulls(&self, base: &str, head: &str) -> Result<Vec<PullRequest>, ForgeError> {
        let owned_head = format!("{}:{head}", self.repository().owner);
        let query = [
            ("state", "all"),
            ("base", base),
            ("head", &owned_head),
            ("per_page", "100"),
        ];
        let mut url = self.client.url("pulls");
        url.query_pairs_mut().extend_pairs(query);

        let mut pulls = Vec::new();
        for _ in 0..MAX_PAGES {
            let reply = self.client.call(Method::GET, &url, None).await?;
            let page = reply
                .json
                .as_array()
                .ok_or_else(|| unusable("its answer is not a list of pull requests"))?;
            pulls.extend(
                page.iter()
                    .filter(|pull| self.is_between(pull, base, head))
                    .filter_map(read),
            );
            match net::next_page(&url, &reply.headers)
                .map_err(|error| unusable(&error.to_string()))?
            {
                None => return Ok(pulls),
                Some(next) if next.origin() == url.origin() => url = next,
                Some(_) => return Err(unusable("its next page is on another host")),
            }
        }
        Err(unusable("its pages run in a loop"))
    }

    fn is_between(&self, pull: &Value, base: &str, head: &str) -> bool {
        let from = pull["head"]["repo"]["full_name"].as_str();
        let is_from_here =
            from.is_none_or(|from| from.eq_ignore_ascii_case(&self.repository().to_string()));
        is_from_here && pull["head"]["ref"] == head && pull["base"]["ref"] == base
    }

    pub async fn open(&self, new: &NewPullRequest<'_>) -> Result<PullRequest, ForgeError> {
        let fields = json!({
            "base": new.base, "head": new.head, "title": new.title, "body": new.body, "draft": new.is_draft,
        });
        let reply = self.send(Method::POST, "pulls", fields).await?;
        read(&reply).ok_or_else(|| unusable("its answer is not a pull request"))
    }

    pub async fn update(
        &self,
        pull: &PullRequest,
        title: &str,
        body: &str,
    ) -> Result<(), ForgeError> {
        let route = format!("pulls/{}", pull.number);
        self.send(Method::PATCH, &route, json!({"title": title, "body": body}))
            .await?;
        Ok(())
    }

    pub async fn close(&self, pull: &PullRequest, body: &str) -> Result<(), ForgeError> {
        let route = format!("pulls/{}", pull.number);
        self.send(
            Method::PATCH,
            &route,
            json!({"state": "closed", "body": body}),
        )
        .await?;
        Ok(())
    }

    pub async fn label(&self, pull: &PullRequest, labels: &[String]) -> Result<(), ForgeError> {
        let route = format!("issues/{}/labels", pull.number);
        self.send(Method::POST, &route, json!({"labels": labels}))
            .await?;
        Ok(())
    }

    async fn send(&self, method: Method, route: &str, fields: Value) -> Result<Value, ForgeError> {
        let url = self.client.url(route);
        Ok(self.client.call(method, &url, Some(&fields)).await?.json)
    }
}

fn unusable(why: &str) -> ForgeError {
    ForgeError::Unavailable(why.to_owned())
}

fn read(pull: &Value) -> Option<PullRequest> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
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
        body: text(&pull["body"]).replace("\r\n", "\n"),
        labels: labels.map(|label| text(&label["name"])).collect(),
        head_commit: text(&pull["head"]["sha"]),
        state,
    })
}
