//! The rights that a request needs, and the authorization that gives them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::HeaderValue;
use tokio::time::Instant;

use super::LookupError;
use super::token::AuthToken;

/// How long the failure of a token request stands for all who need that token.
const FAILURE_LIFETIME: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Pull,
    Push,
}

impl Access {
    /// As a token's scope spells it.
    pub fn actions(self) -> &'static str {
        match self {
            Self::Pull => "pull",
            Self::Push => "pull,push",
        }
    }
}

/// Requests with equal scopes share one [`Grant`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub repository: String,
    pub access: Access,
    pub is_anonymous: bool,
}

/// The outcome of asking for a token. A failure is kept too, so that it is asked for only once.
pub struct Grant {
    pub header: Result<HeaderValue, LookupError>,
    expires: Instant,
    was_accepted: AtomicBool,
}

impl Grant {
    pub fn new(issued: Result<AuthToken, LookupError>) -> Self {
        let lifetime = match &issued {
            Ok(token) => token.lifetime,
            Err(_) => FAILURE_LIFETIME,
        };
        Self {
            header: issued.and_then(|token| token.header()),
            expires: Instant::now() + lifetime,
            was_accepted: AtomicBool::new(false),
        }
    }

    pub fn has_expired(&self) -> bool {
        self.expires <= Instant::now()
    }

    /// Whether the registry has taken it before, so that a 401 now means that it ran out.
    pub fn was_accepted(&self) -> bool {
        self.was_accepted.load(Ordering::Relaxed)
    }

    pub fn mark_accepted(&self) {
        self.was_accepted.store(true, Ordering::Relaxed);
    }
}
