//! Pull requests, on the server that hosts the repository.

mod github;
mod location;

use std::time::Duration;

pub use github::GitHub;
pub use location::{Location, LocationError, hosted_path};

/// Why a forge did not do what was asked, by what the user can do about it.
#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    /// The token is wrong or lacks a right, or the repository is not there for it.
    #[error("{0}")]
    Denied(String),
    /// The repository's settings let no workflow open a pull request.
    #[error("{0}")]
    Disabled(String),
    /// The request itself is refused, as a second pull request for one branch is.
    #[error("{0}")]
    Invalid(String),
    #[error("GitHub could not be used: {0}")]
    Unavailable(String),
    #[error("GitHub's rate limit lifts in {}s", .0.as_secs())]
    Limited(Duration),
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
