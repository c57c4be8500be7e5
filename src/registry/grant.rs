//! A token in use: when it was issued, and whether the registry has accepted it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::HeaderValue;
use tokio::time::Instant;

use super::Failure;
use super::token::AuthToken;

/// How long the failure of a token request stands for all who need that token.
const FAILURE_LIFETIME: Duration = Duration::from_secs(300);

const FRESH_FOR: Duration = Duration::from_millis(500);

/// The outcome of asking for a token. A failure is kept too, so that it is asked for only once.
pub struct Grant {
    pub header: Result<HeaderValue, Failure>,
    /// True if a token endpoint issued the token, and so can be asked for another.
    pub is_renewable: bool,
    issued: Instant,
    lifetime: Duration,
    /// True if the previous token expired before any request used it.
    must_be_used: bool,
    was_used: AtomicBool,
    was_accepted: AtomicBool,
    was_rejected: AtomicBool,
}

impl Grant {
    pub fn new(issued: Result<AuthToken, Failure>, previous: Option<&Self>) -> Self {
        let lifetime = issued
            .as_ref()
            .map_or(Some(FAILURE_LIFETIME), |token| token.lifetime);
        Self {
            header: issued.and_then(|token| token.header()),
            is_renewable: lifetime.is_some(),
            issued: Instant::now(),
            lifetime: lifetime.unwrap_or(Duration::MAX),
            must_be_used: previous
                .is_some_and(|previous| !previous.was_used.load(Ordering::Relaxed)),
            was_used: AtomicBool::new(false),
            was_accepted: AtomicBool::new(false),
            was_rejected: AtomicBool::new(false),
        }
    }

    pub fn age_at(&self, time: Instant) -> Duration {
        time - self.issued
    }

    /// True if the token is neither expired nor rejected. `max_age` is how long this host's tokens really last.
    pub fn is_valid(&self, max_age: Duration) -> bool {
        self.issued.elapsed() < self.lifetime
            && (self.header.is_err() || self.issued.elapsed() < max_age)
            && !self.was_rejected.load(Ordering::Relaxed)
    }

    /// True if the token should be sent now. After one token expired unused, the next is sent even if
    /// expired; otherwise tokens shorter-lived than the wait for a turn would be fetched for ever.
    pub fn take_for_request(&self, max_age: Duration) -> bool {
        let is_taken =
            self.is_valid(max_age) || (self.must_be_used && !self.was_used.load(Ordering::Relaxed));
        self.was_used.fetch_or(is_taken, Ordering::Relaxed);
        is_taken
    }

    /// True if the token was too new to have expired when a request was `sent`, even if the
    /// registry overstated its lifetime. The least wait for a turn is the pace's `interval`, or
    /// as long as a request takes.
    pub fn was_fresh(&self, sent: Instant, interval: Duration) -> bool {
        self.age_at(sent) <= FRESH_FOR + 2 * interval + sent.elapsed()
            && self.issued.elapsed() < self.lifetime
    }

    /// True if the registry has accepted this token before, so that a 401 now means that it expired.
    pub fn was_accepted(&self) -> bool {
        self.was_accepted.load(Ordering::Relaxed)
    }

    pub fn mark_accepted(&self) {
        self.was_accepted.store(true, Ordering::Relaxed);
    }

    pub fn mark_rejected(&self) {
        self.was_rejected.store(true, Ordering::Relaxed);
    }
}
