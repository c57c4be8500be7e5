//! How hard one host is pressed: requests in flight, pauses, and giving up on it.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::time::Instant;

use super::LookupError;
use crate::locked;

/// Successes after which a slowed host gets one more request in flight.
const RECOVERY: u64 = 20;
/// Requests in a row that ran out of retries, after which a host that once answered counts as dead.
const STRIKES: usize = 8;

pub struct Throttle {
    permits: Semaphore,
    maximum: usize,
    state: Mutex<State>,
    dead: watch::Sender<Option<LookupError>>,
}

struct State {
    limit: usize,
    /// Permits to withhold as they come back, after the limit fell.
    debt: usize,
    paused_until: Instant,
    successes: u64,
    strikes: usize,
    has_answered: bool,
    last_success: Option<Instant>,
    /// It has served a request since it was last revived, and has not told us to stay away.
    may_revive: bool,
    /// Since when every try has failed, and how many requests that has hit.
    outage: Option<(Instant, usize)>,
}

impl Throttle {
    pub fn new(concurrency: usize) -> Self {
        let maximum = concurrency.clamp(1, 4096);
        let state = State {
            limit: maximum,
            debt: 0,
            paused_until: Instant::now(),
            successes: 0,
            strikes: 0,
            has_answered: false,
            last_success: None,
            may_revive: false,
            outage: None,
        };
        Self {
            permits: Semaphore::new(maximum),
            maximum,
            state: Mutex::new(state),
            dead: watch::Sender::new(None),
        }
    }

    pub async fn enter(&self) -> Option<SemaphorePermit<'_>> {
        loop {
            let permit = self.permits.acquire().await.ok()?;
            let paused_until = locked(&self.state).paused_until;
            if paused_until > Instant::now() {
                tokio::time::sleep_until(paused_until).await;
            }
            let mut state = locked(&self.state);
            if state.debt == 0 {
                return Some(permit);
            }
            state.debt -= 1;
            permit.forget();
        }
    }

    /// Resolves once the host is given up.
    pub async fn given_up(&self) -> LookupError {
        let found = self
            .dead
            .subscribe()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|failure| failure.clone());
        found.unwrap_or_else(|| LookupError::Unavailable("the run ended".into()))
    }

    pub fn successes(&self) -> u64 {
        locked(&self.state).successes
    }

    pub fn answered(&self) {
        locked(&self.state).has_answered = true;
    }

    pub fn succeeded(&self) {
        let mut state = locked(&self.state);
        state.successes += 1;
        state.outage = None;
        (state.strikes, state.last_success, state.may_revive) = (0, Some(Instant::now()), true);
        if state.limit < self.maximum && state.successes.is_multiple_of(RECOVERY) {
            state.limit += 1;
            self.permits.add_permits(1);
        }
    }

    /// Halves the requests in flight, once for each burst of refusals, and pauses them all.
    pub fn slow_down(&self, pause: Duration) {
        let mut state = locked(&self.state);
        let now = Instant::now();
        if now >= state.paused_until {
            state.debt += state.limit / 2;
            state.limit -= state.limit / 2;
        }
        state.paused_until = state.paused_until.max(now + pause);
    }

    /// Notes a request that ran out of retries after `spent`. It counts against the host as a whole
    /// only if the host served nothing else in the later half of that time.
    pub fn struck(&self, failure: &LookupError, spent: Duration, is_limited: bool) {
        let mut state = locked(&self.state);
        if state
            .last_success
            .is_some_and(|success| success.elapsed() < spent / 2)
        {
            return;
        }
        state.strikes += 1;
        if !state.has_answered || state.strikes >= self.enough_strikes() {
            self.give_up(&mut state, failure.clone(), is_limited);
        }
    }

    /// Notes a failed try, and gives the host up once several requests have met nothing else for `patience`.
    /// Retries take turns in the queue, so it can be long before any one request runs out of them.
    pub fn stumbled(
        &self,
        problem: &str,
        is_first_try: bool,
        patience: Duration,
        is_limited: bool,
    ) {
        let mut state = locked(&self.state);
        let (since, requests) = state.outage.get_or_insert((Instant::now(), 0));
        *requests += usize::from(is_first_try);
        if since.elapsed() >= patience && *requests >= self.enough_strikes() {
            self.give_up(
                &mut state,
                LookupError::Unavailable(problem.to_owned()),
                is_limited,
            );
        }
    }

    fn enough_strikes(&self) -> usize {
        STRIKES.min(self.maximum + 1)
    }

    fn give_up(&self, state: &mut State, failure: LookupError, is_limited: bool) {
        state.may_revive &= !is_limited;
        self.dead.send_replace(Some(failure));
    }

    /// The last requests of a batch may all fail for the sake of one repository, so the next batch starts afresh.
    pub fn revive(&self) {
        let mut state = locked(&self.state);
        if std::mem::take(&mut state.may_revive) {
            (state.strikes, state.outage) = (0, None);
            self.dead.send_replace(None);
        }
    }
}
