//! How a request to a forge fails.

use std::time::Duration;

use super::ForgeKind;

/// A failed request, grouped by what the user can do about it.
#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    /// The token is wrong or lacks a right, or the repository is not there for it.
    #[error("{message}")]
    Denied {
        message: String,
        remedy: &'static str,
    },
    /// The request itself is refused, as a second pull request for one branch is.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} could not be used: {1}")]
    Unavailable(ForgeKind, String),
    #[error("{0}'s rate limit lifts in {seconds}s", seconds = .1.as_secs())]
    Limited(ForgeKind, Duration),
}

impl ForgeError {
    pub(super) fn with_remedy(self, remedy: &'static str) -> Self {
        match self {
            Self::Denied { message, .. } => Self::Denied { message, remedy },
            other => other,
        }
    }
}
