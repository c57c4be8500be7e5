//! A token in use: when it was issued, and whether the registry has accepted it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::HeaderValue;
use tokio::time::Instant;

use super::LookupError;
use super::token::AuthToken;

/// How long the failure of a token request stands for all who need that token.
const FAILURE_LIFETIME: Duration = Duration::from_secs(300);

const FRESH_FOR: Duration = Duration::from_millis(500);

/// The outcome of asking for a token. A failure is kept too, so that it is asked for only once.
pub struct Grant {
    pub header: Result<HeaderValue, LookupError>,
    /// A token endpoint gave it, and may give a better one.
    pub is_renewable: bool,
    issued: Instant,
    lifetime: Duration,
    /// The one before it ran out unused.
    must_be_used: bool,
    was_used: AtomicBool,
    was_accepted: AtomicBool,
    was_rejected: AtomicBool,
}

impl Grant {
    pub fn new(issued: Result<AuthToken, LookupError>, previous: Option<&Self>) -> Self {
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

    /// `max_age` is what the host's tokens have been seen to last.
    pub fn is_valid(&self, max_age: Duration) -> bool {
        self.issued.elapsed() < self.lifetime
            && (self.header.is_err() || self.issued.elapsed() < max_age)
            && !self.was_rejected.load(Ordering::Relaxed)
    }

    /// Whether to send it now. Of two in a row one is sent, or else tokens that last less than the
    /// wait for a turn would be fetched for ever.
    pub fn take_for_request(&self, max_age: Duration) -> bool {
        let is_taken =
            self.is_valid(max_age) || (self.must_be_used && !self.was_used.load(Ordering::Relaxed));
        self.was_used.fetch_or(is_taken, Ordering::Relaxed);
        is_taken
    }

    /// Whether a request that was `sent` with it cannot have been turned away for its age, even if the
    /// registry overstated its lifetime. The least wait for a turn is the pace's `interval`, or
    /// as long as a request takes.
    pub fn was_fresh(&self, sent: Instant, interval: Duration) -> bool {
        self.age_at(sent) <= FRESH_FOR + 2 * interval + sent.elapsed()
            && self.issued.elapsed() < self.lifetime
    }

    /// Whether the registry has taken it before, so that a 401 now means that it ran out.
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
