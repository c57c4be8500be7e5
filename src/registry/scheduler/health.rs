//! Decides when to give up a host, or one repository on it. Any success resets the failure counts.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::time::Instant;

use super::queue::LaneId;

/// How many repositories must fail before their host counts as down.
const FAILING_LANES: usize = 8;
/// Requests in a row that ran out of retries, after which their repository is given up.
const MAX_EXHAUSTED_REQUESTS: usize = 3;
/// A rate limit may last a minute, so it is waited out for this many timeouts.
const TIMEOUTS_FOR_A_LIMIT: u32 = 4;
/// A host that has never taken a connection gets this fraction of the timeout.
const UNREACHED_DIVISOR: u32 = 6;

pub struct FailedAttempt<'a> {
    /// True if connecting failed. A timeout does not count.
    pub is_unreachable: bool,
    /// The request has no retry left.
    pub is_out_of_retries: bool,
    pub problem: &'a str,
}

#[derive(Default)]
pub struct Health {
    timeout: Duration,
    has_answered: bool,
    /// The lanes that were served since the host was last given up.
    served: HashSet<LaneId>,
    refusing_since: Option<Instant>,
    refusing: HashSet<LaneId>,
    failing_since: Option<Instant>,
    failing: HashSet<LaneId>,
    lost: HashMap<LaneId, usize>,
    /// Why the host was given up.
    host: Option<String>,
    lanes: HashMap<LaneId, String>,
}

impl Health {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            ..Self::default()
        }
    }

    pub fn why_given_up(&self, lane: LaneId) -> Option<&String> {
        self.host.as_ref().or(self.lanes.get(&lane))
    }

    pub fn seems_down(&self) -> bool {
        self.failing.len() >= FAILING_LANES
    }

    pub fn answered(&mut self) {
        self.has_answered = true;
    }

    pub fn served(&mut self, lane: LaneId) {
        self.served.insert(lane);
        self.lost.remove(&lane);
        self.failing.clear();
        self.refusing.clear();
        (self.refusing_since, self.failing_since) = (None, None);
    }

    /// Records a rate limit. One that does not lift gives up the repository, and the host too if a
    /// second repository is limited.
    pub fn refused(
        &mut self,
        lane: LaneId,
        now: Instant,
        retry_after: Option<Duration>,
        problem: &str,
    ) {
        let patience = self.timeout.saturating_mul(TIMEOUTS_FOR_A_LIMIT);
        let waited = now - *self.refusing_since.get_or_insert(now);
        self.failing_since = None;
        self.refusing.insert(lane);
        let why = match retry_after.filter(|asked| *asked > patience) {
            Some(asked) => format!("{problem}, and asked for a wait of {}s", asked.as_secs()),
            None if waited >= patience || (waited >= self.timeout && self.served.is_empty()) => {
                problem.to_owned()
            }
            None => return,
        };
        // The host asked us to stop, so this is taken out of `served`, and `revive` leaves it given up.
        if self.refusing.len() == 1 {
            self.served.remove(&lane);
            self.lanes.insert(lane, why);
        } else {
            self.served.clear();
            self.host = Some(why);
        }
    }

    pub fn failed(&mut self, lane: LaneId, sent: Instant, now: Instant, failure: &FailedAttempt) {
        let FailedAttempt {
            is_unreachable,
            is_out_of_retries,
            problem,
        } = *failure;
        self.failing.insert(lane);
        let waited = now - *self.failing_since.get_or_insert(sent);
        self.has_answered |= !is_unreachable;
        let is_unreached = !self.has_answered && waited >= self.timeout / UNREACHED_DIVISOR;
        if is_unreached || (self.seems_down() && waited >= self.timeout.mul_f64(0.9)) {
            self.host.get_or_insert_with(|| problem.to_owned());
        }
        if is_out_of_retries {
            let lost = self.lost.entry(lane).or_default();
            *lost += 1;
            if *lost >= MAX_EXHAUSTED_REQUESTS {
                self.lanes.insert(lane, problem.to_owned());
            }
        }
    }

    /// Lets a host or repository that served part of one batch try the next. Failing repositories are
    /// queued last, so at the end of a batch a working host can seem to be down.
    pub fn revive(&mut self) {
        if self.host.is_some() && self.served.is_empty() {
            return;
        }
        let mut lanes = std::mem::take(&mut self.lanes);
        lanes.retain(|lane, _| !self.served.contains(lane));
        let served = match self.host {
            Some(_) => HashSet::new(),
            None => std::mem::take(&mut self.served),
        };
        *self = Self {
            has_answered: self.has_answered,
            served,
            lanes,
            ..Self::new(self.timeout)
        };
    }
}
