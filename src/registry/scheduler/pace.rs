//! When the next request may be sent, as learned from a host's refusals.
//!
//! After the first refusal the rate starts low and rises quickly, until the next one shows where the
//! limit is. From then on it stays a little under that, and tries higher only as often as the pause
//! for a refusal is worth.

use std::time::Duration;

use tokio::time::Instant;

const MIN_RATE: f64 = 0.1;
const MIN_FIRST_RATE: f64 = 2.0;
/// After a refusal, the rate is multiplied by this.
const CUT: f64 = 0.82;
/// While the limit is sought, each answer adds this share, or one request a second if that is less.
const QUICK_GROWTH: f64 = 0.15;
/// Getting back to a refused rate takes this many pauses, or requests if those take longer.
const RECOVERY: f64 = 25.0;
/// A rate this much above the refused one shows that the limit has moved.
const MOVED: f64 = 1.15;
/// So many tokens at once, with none refused, show that the limit does not count them.
const FREE_TOKENS: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(125);
const MAX_PAUSE: Duration = Duration::from_secs(4);
/// How late a timer may fire without lowering the rate.
const TIMER_SLACK: Duration = Duration::from_millis(2);

pub struct Pace {
    /// Requests a second; infinite until a limit is known.
    rate: f64,
    max_rate: f64,
    /// Tokens that were served before there was a pace; `None` once one has been refused.
    free_tokens: Option<u32>,
    /// The rate that was last refused, and the pause that this cost.
    refused: Option<(f64, Duration)>,
    next: Instant,
    /// `next` for requests other than tokens, so that time refunded for tokens cannot bunch them.
    next_lookup: Instant,
    paused_until: Instant,
    /// When the last pause began. Answers to requests sent before it do not change the rate.
    last_pause: Option<Instant>,
    started: Instant,
    served: u32,
    backoff: Duration,
}

impl Pace {
    pub fn new(max_rate: Option<f64>, now: Instant) -> Self {
        let max_rate = max_rate.unwrap_or(f64::INFINITY);
        Self {
            rate: max_rate,
            max_rate,
            free_tokens: Some(0),
            refused: None,
            next: now,
            next_lookup: now,
            paused_until: now,
            last_pause: None,
            started: now,
            served: 0,
            backoff: Duration::ZERO,
        }
    }

    pub fn raise_limit(&mut self, max_rate: f64) {
        if self.rate == self.max_rate {
            self.rate = max_rate;
        }
        self.max_rate = max_rate;
    }

    pub fn interval(&self) -> Duration {
        Duration::from_secs_f64(1.0 / self.rate)
    }

    pub fn ready_at(&self) -> Instant {
        self.next.max(self.next_lookup).max(self.paused_until)
    }

    /// Notes a request, and says whether the rate held it back.
    pub fn send(&mut self, now: Instant, is_for_token: bool) -> bool {
        let due = self.next.max(self.next_lookup);
        let was_held_back = due + TIMER_SLACK >= now;
        self.next = if was_held_back { due } else { now } + self.interval();
        if !is_for_token {
            self.next_lookup = self.next;
        }
        was_held_back
    }

    /// Reserves a time to send a request that skips the queue.
    pub fn reserve(&mut self, now: Instant) -> Instant {
        let time = self.next.max(self.next_lookup).max(now);
        self.next = time + self.interval();
        self.next_lookup = self.next;
        time
    }

    /// Undoes the last `send`, whose request was not sent after all.
    pub fn unsend(&mut self) {
        self.refund();
        self.next_lookup = self.next_lookup.min(self.next);
    }

    fn refund(&mut self) {
        self.next = self.next.checked_sub(self.interval()).unwrap_or(self.next);
    }

    /// Records a success. The rate rises only if it delayed the request, since otherwise it was not tested.
    pub fn served(&mut self, sent: Instant, was_held_back: bool) {
        self.served = self.served.saturating_add(1);
        if Some(sent) <= self.last_pause {
            return;
        }
        self.backoff = Duration::ZERO;
        if !was_held_back {
            return;
        }
        let growth = match self.refused {
            Some((refused, pause)) if self.rate < refused * MOVED => {
                (1.0 - CUT) / (RECOVERY * pause.max(self.interval()).as_secs_f64())
            }
            _ => (self.rate * QUICK_GROWTH).min(1.0),
        };
        self.rate = (self.rate + growth).min(self.max_rate);
    }

    /// Records a token. If the limit does not count tokens, its time is refunded; it still waited
    /// for a turn, so that it is fresh when used.
    pub fn served_token(&mut self, sent: Instant, was_held_back: bool) {
        match &mut self.free_tokens {
            Some(FREE_TOKENS..) => return self.refund(),
            Some(count) if self.rate.is_infinite() => *count += 1,
            _ => {}
        }
        self.served(sent, was_held_back);
    }

    pub fn refused_token(&mut self) {
        self.free_tokens = None;
    }

    pub fn refused(&mut self, sent: Instant, now: Instant, retry_after: Option<Duration>) {
        let asked = retry_after.unwrap_or_default();
        self.paused_until = self.paused_until.max(now + asked);
        if Some(sent) <= self.last_pause {
            return;
        }
        let pause = asked.max(FIRST_PAUSE);
        if self.rate.is_infinite() {
            let seconds = (now - self.started + pause).as_secs_f64();
            self.rate = (f64::from(self.served) / seconds).max(MIN_FIRST_RATE);
        } else if self.backoff.is_zero() {
            // With no success since the last pause, that pause was too short and the rate is not at fault.
            self.refused = Some((self.rate, pause));
            self.rate = (self.rate * CUT).max(MIN_RATE).min(self.max_rate);
        }
        self.pause(sent, now);
    }

    /// Pauses the host. Each pause is twice the last, until a request succeeds.
    pub fn pause(&mut self, sent: Instant, now: Instant) {
        if Some(sent) > self.last_pause {
            self.backoff = (self.backoff * 2).clamp(FIRST_PAUSE, MAX_PAUSE);
            self.paused_until = self.paused_until.max(now + self.backoff);
            self.last_pause = Some(now);
        }
    }
}
