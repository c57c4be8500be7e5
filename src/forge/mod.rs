//! Pull requests, on the server that hosts the repository.

mod client;
mod error;
mod gitea;
mod github;
mod gitlab;
mod kind;
mod location;
mod pull;

use std::time::Duration;

pub use error::ForgeError;
pub use github::{Asset, GitHubReleases, Release};
pub use kind::ForgeKind;
pub use location::{Location, LocationError, hosted_path};
pub use pull::{NewPullRequest, PullRequest, PullState};

use client::ApiClient;

/// One repository's pull requests.
pub struct Forge {
    client: ApiClient,
}

impl Forge {
    pub fn new(location: Location, timeout: Duration) -> Result<Self, ForgeError> {
        Ok(Self {
            client: ApiClient::new(location, timeout)?,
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
        match self.location().kind {
            ForgeKind::GitHub => github::open(&self.client, new).await,
            ForgeKind::GitLab => gitlab::open(&self.client, new).await,
            ForgeKind::Gitea => gitea::open(&self.client, new).await,
        }
    }

    /// Sets the title and body. A draft stays a draft.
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

    /// Adds `labels`, and creates those that the repository lacks.
    pub async fn label(&self, pull: &PullRequest, labels: &[String]) -> Result<(), ForgeError> {
        match self.location().kind {
            ForgeKind::GitHub => github::label(&self.client, pull, labels).await,
            ForgeKind::GitLab => gitlab::label(&self.client, pull, labels).await,
            ForgeKind::Gitea => gitea::label(&self.client, pull, labels).await,
        }
    }
}
