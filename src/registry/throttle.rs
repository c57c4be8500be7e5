//! How hard one host is pressed: requests in flight, pauses, and giving up on it.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::time::Instant;

use super::LookupError;
use super::response::Response;
use crate::locked;

const MAX_CONCURRENCY: usize = 4096;
/// Successes after which a slowed host gets one more request in flight.
const SUCCESSES_PER_RECOVERY: u64 = 20;
/// Requests in a row that ran out of retries, after which a host that once answered counts as dead.
const MAX_FAILED_REQUESTS: usize = 8;

/// An attempt that is worth repeating.
pub struct FailedAttempt {
    pub problem: String,
    pub retry_after: Option<Duration>,
    pub is_rate_limit: bool,
}

impl FailedAttempt {
    pub fn from_response(response: &Response) -> Self {
        let is_rate_limit = response.is_rate_limit();
        let prefix = if is_rate_limit { "rate limit: " } else { "" };
        Self {
            problem: format!("{prefix}{}", response.describe()),
            retry_after: response.retry_after(),
            is_rate_limit,
        }
    }

    pub fn without_response(problem: String) -> Self {
        Self {
            problem,
            retry_after: None,
            is_rate_limit: false,
        }
    }
}

/// The pacing and the circuit breaker of one host.
///
/// Hold a permit from [`Throttle::acquire`] for each attempt, and record how the attempt ended.
pub struct Throttle {
    permits: Semaphore,
    max_concurrency: usize,
    state: Mutex<ThrottleState>,
    /// Once the host is given up, the error that all of its requests get.
    given_up: watch::Sender<Option<LookupError>>,
}

struct ThrottleState {
    concurrency: usize,
    /// Permits to withhold as they come back, after the concurrency fell.
    excess_permits: usize,
    paused_until: Instant,
    successes: u64,
    /// Requests in a row that ran out of retries.
    failed_requests: usize,
    has_responded: bool,
    last_success: Option<Instant>,
    /// It has served a request since it was last revived, and has not told us to stay away.
    may_revive: bool,
    outage: Option<Outage>,
}

/// A time in which every attempt has failed.
struct Outage {
    since: Instant,
    requests_hit: usize,
}

impl Throttle {
    pub fn new(concurrency: usize) -> Self {
        let max_concurrency = concurrency.clamp(1, MAX_CONCURRENCY);
        let state = ThrottleState {
            concurrency: max_concurrency,
            excess_permits: 0,
            paused_until: Instant::now(),
            successes: 0,
            failed_requests: 0,
            has_responded: false,
            last_success: None,
            may_revive: false,
            outage: None,
        };
        Self {
            permits: Semaphore::new(max_concurrency),
            max_concurrency,
            state: Mutex::new(state),
            given_up: watch::Sender::new(None),
        }
    }

    /// Waits for a free slot, and for the end of any pause.
    pub async fn acquire(&self) -> Option<SemaphorePermit<'_>> {
        loop {
            let permit = self.permits.acquire().await.ok()?;
            let paused_until = locked(&self.state).paused_until;
            if paused_until > Instant::now() {
                tokio::time::sleep_until(paused_until).await;
            }
            let mut state = locked(&self.state);
            if state.excess_permits == 0 {
                return Some(permit);
            }
            state.excess_permits -= 1;
            permit.forget();
        }
    }

    pub async fn wait_until_given_up(&self) -> LookupError {
        let mut given_up = self.given_up.subscribe();
        if let Ok(current) = given_up.wait_for(Option::is_some).await
            && let Some(error) = &*current
        {
            return error.clone();
        }
        LookupError::Unavailable("the run ended".into())
    }

    pub fn successes(&self) -> u64 {
        locked(&self.state).successes
    }

    /// The host sent a response, of whatever status.
    pub fn record_contact(&self) {
        locked(&self.state).has_responded = true;
    }

    pub fn record_success(&self) {
        let mut state = locked(&self.state);
        state.successes += 1;
        state.outage = None;
        state.failed_requests = 0;
        state.last_success = Some(Instant::now());
        state.may_revive = true;
        if state.concurrency < self.max_concurrency
            && state.successes.is_multiple_of(SUCCESSES_PER_RECOVERY)
        {
            state.concurrency += 1;
            self.permits.add_permits(1);
        }
    }

    /// Halves the requests in flight, once for each burst of refusals, and pauses them all.
    pub fn slow_down(&self, pause: Duration) {
        let mut state = locked(&self.state);
        let now = Instant::now();
        if now >= state.paused_until {
            let half = state.concurrency / 2;
            state.excess_permits += half;
            state.concurrency -= half;
        }
        state.paused_until = state.paused_until.max(now + pause);
    }

    /// A request ran out of retries after `spent`. It counts against the host as a whole only if the
    /// host served nothing else in the later half of that time.
    pub fn record_failed_request(&self, last_attempt: &FailedAttempt, spent: Duration) {
        let mut state = locked(&self.state);
        if let Some(success) = state.last_success
            && success.elapsed() < spent / 2
        {
            return;
        }
        state.failed_requests += 1;
        if !state.has_responded || state.failed_requests >= self.failure_threshold() {
            self.give_up(&mut state, last_attempt);
        }
    }

    /// Gives the host up once several requests have met nothing but failure for `max_outage`.
    /// Retries take turns in the queue, so it can be long before any one request runs out of them.
    pub fn record_failed_attempt(
        &self,
        attempt: &FailedAttempt,
        earlier_attempts: u32,
        max_outage: Duration,
    ) {
        let mut state = locked(&self.state);
        let outage = state.outage.get_or_insert(Outage {
            since: Instant::now(),
            requests_hit: 0,
        });
        if earlier_attempts == 0 {
            outage.requests_hit += 1;
        }
        if outage.since.elapsed() >= max_outage && outage.requests_hit >= self.failure_threshold() {
            self.give_up(&mut state, attempt);
        }
    }

    fn failure_threshold(&self) -> usize {
        MAX_FAILED_REQUESTS.min(self.max_concurrency + 1)
    }

    fn give_up(&self, state: &mut ThrottleState, last_attempt: &FailedAttempt) {
        if last_attempt.is_rate_limit {
            state.may_revive = false;
        }
        let error = LookupError::Unavailable(last_attempt.problem.clone());
        self.given_up.send_replace(Some(error));
    }

    /// The last requests of a batch may all fail for the sake of one repository, so the next batch starts afresh.
    pub fn revive(&self) {
        let mut state = locked(&self.state);
        if state.may_revive {
            state.may_revive = false;
            state.failed_requests = 0;
            state.outage = None;
            self.given_up.send_replace(None);
        }
    }
}
