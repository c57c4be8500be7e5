//! Pull requests, on the server that hosts the repository.

mod client;
mod gitea;
mod github;
mod gitlab;
mod location;

use std::time::Duration;

pub use github::GitHub;
pub use location::{Location, LocationError, hosted_path};

use client::Client;

/// The kind of server that hosts a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForgeKind {
    /// github.com, or an Enterprise Server.
    GitHub,
    /// gitlab.com, or a server of your own.
    GitLab,
    /// Gitea, or Forgejo.
    Gitea,
}

impl std::fmt::Display for ForgeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
            Self::Gitea => "Gitea",
        })
    }
}

/// Why a forge did not do what was asked, by what the user can do about it.
#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    /// The token is wrong or lacks a right, or the repository is not there for it.
    #[error("{said}")]
    Denied { said: String, remedy: &'static str },
    /// The request itself is refused, as a second pull request for one branch is.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} could not be used: {1}")]
    Unavailable(ForgeKind, String),
    #[error("{0}'s rate limit lifts in {seconds}s", seconds = .1.as_secs())]
    Limited(ForgeKind, Duration),
}

impl ForgeError {
    fn with_remedy(self, remedy: &'static str) -> Self {
        match self {
            Self::Denied { said, .. } => Self::Denied { said, remedy },
            other => other,
        }
    }
}

/// One repository's pull requests. Only the fields in use are read, since they vary by server.
pub struct Forge {
    client: Client,
}

impl Forge {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        Ok(Self {
            client: Client::new(location, timeout)?,
        })
    }

    pub fn location(&self) -> &Location {
        &self.client.location
    }

    /// Every pull request, open or not, from this repository's `head` into `base`.
    pub async fn pulls(&self, base: &str, head: &str) -> Result<Vec<PullRequest>, ForgeError> {
        match self.location().kind {
            ForgeKind::GitHub => github::pulls(&self.client, base, head).await,
            ForgeKind::GitLab => gitlab::pulls(&self.client, base, head).await,
            ForgeKind::Gitea => gitea::pulls(&self.client, base, head).await,
        }
    }

    pub async fn open(&self, new: &NewPullRequest<'_>) -> Result<PullRequest, ForgeError> {
        let opened = match self.location().kind {
            ForgeKind::GitHub => github::open(&self.client, new).await?,
            ForgeKind::GitLab => gitlab::open(&self.client, new).await?,
            ForgeKind::Gitea => gitea::open(&self.client, new).await?,
        };
        opened.ok_or_else(|| self.client.unusable("its answer is not a pull request"))
    }

    /// A draft stays one.
    pub async fn update(
        &self,
        pull: &PullRequest,
        title: &str,
        body: &str,
    ) -> Result<(), ForgeError> {
        match self.location().kind {
            ForgeKind::GitHub => github::update(&self.client, pull, title, body).await,
            ForgeKind::GitLab => gitlab::update(&self.client, pull, title, body).await,
            ForgeKind::Gitea => gitea::update(&self.client, pull, title, body).await,
        }
    }

    pub async fn close(&self, pull: &PullRequest, body: &str) -> Result<(), ForgeError> {
        match self.location().kind {
            ForgeKind::GitHub | ForgeKind::Gitea => github::close(&self.client, pull, body).await,
            ForgeKind::GitLab => gitlab::close(&self.client, pull, body).await,
        }
    }

    /// Adds `labels`, and makes those that do not exist.
    pub async fn label(&self, pull: &PullRequest, labels: &[String]) -> Result<(), ForgeError> {
        match self.location().kind {
            ForgeKind::GitHub => github::label(&self.client, pull, labels).await,
            ForgeKind::GitLab => gitlab::label(&self.client, pull, labels).await,
            ForgeKind::Gitea => gitea::label(&self.client, pull, labels).await,
        }
    }
}

/// `title`, for a forge on which a draft is one whose title starts with `prefix`.
fn titled(title: &str, prefix: &str, is_draft: bool) -> String {
    if is_draft && !title.starts_with(prefix) {
        format!("{prefix}{title}")
    } else {
        title.to_owned()
    }
}

fn text(value: &serde_json::Value) -> String {
    value.as_str().unwrap_or_default().replace("\r\n", "\n")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Merged,
    /// Closed without a merge.
    Closed,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub head_commit: String,
    pub state: PullState,
}

pub struct NewPullRequest<'a> {
    pub base: &'a str,
    pub head: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub is_draft: bool,
}

pub struct Release {
    pub tag: String,
    pub assets: Vec<Asset>,
}

pub struct Asset {
    pub name: String,
    pub url: reqwest::Url,
    /// For the origin of `url` alone.
    pub token: Option<String>,
}
