//! When each request to one host is sent.
//!
//! A request waits for a [`Turn`], and tells how it ended. Four parts decide, none of which does I/O:
//! `queue` whose turn it is, `window` how many may be in flight, `pace` how soon, and `health` when to
//! stop trying.

mod health;
mod pace;
mod queue;
mod window;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

pub use health::FailedAttempt;
pub use window::DEFAULT_SIZE as DEFAULT_CONCURRENCY;

use super::endpoints::Route;
use super::settings::HeldBack;
use super::{Failure, Settings};
use crate::config::Rate;
use crate::locked;
use health::Health;
use pace::Pace;
use queue::{LaneId, Queue};
use window::Window;

/// How often the progress display is updated during a wait.
const TICK: Duration = Duration::from_secs(1);

pub struct Scheduler {
    host: String,
    held_back: HeldBack,
    state: Mutex<State>,
    gave_up: watch::Sender<()>,
}

struct State {
    queue: Queue<(oneshot::Sender<Turn>, RequestKind)>,
    window: Window,
    pace: Pace,
    health: Health,
    /// When the earliest timer fires.
    alarm: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    Lookup,
    /// A retry with a new token. It goes first in its lane, while the token is fresh.
    SecondTry,
    /// A request for a token. It goes first in its lane.
    Token,
}

/// The right to send one request.
pub struct Turn {
    scheduler: Arc<Scheduler>,
    lane: LaneId,
    given: Instant,
    is_probe: bool,
    was_held_back: bool,
}

/// How an attempt ended. The texts are for people to read.
pub enum AttemptOutcome<'a> {
    /// The host answered. An answer that is only a token does not count towards its health.
    Served {
        is_multiplexed: bool,
        is_token: bool,
    },
    Refused {
        retry_after: Option<Duration>,
        is_for_token: bool,
        problem: &'a str,
    },
    Failed(FailedAttempt<'a>),
}

impl Scheduler {
    pub fn new(route: &Route, settings: &Settings) -> Arc<Self> {
        let cap = settings
            .concurrency
            .or(route.limits.concurrency.map(usize::from));
        let state = State {
            queue: Queue::new(),
            window: Window::new(cap),
            pace: Pace::new(route.limits.rate.map(Rate::per_second), Instant::now()),
            health: Health::new(settings.timeout),
            alarm: None,
        };
        Arc::new(Self {
            host: route.api.authority().to_owned(),
            held_back: settings.held_back.clone(),
            state: Mutex::new(state),
            gave_up: watch::Sender::new(()),
        })
    }

    /// Waits for a turn to send. Fails only if the host or the repository is given up.
    pub async fn turn(
        self: &Arc<Self>,
        repository: &str,
        kind: RequestKind,
    ) -> Result<Turn, Failure> {
        let (sender, receiver) = oneshot::channel();
        let lane = {
            let mut state = locked(&self.state);
            let lane = state.queue.lane(repository);
            state
                .queue
                .push(lane, (sender, kind), kind != RequestKind::Lookup);
            lane
        };
        self.dispatch();
        let turn = self.unless_given_up(lane, receiver).await?;
        turn.map_err(|_| Failure::Unknown("the run ended".into()))
    }

    /// Waits until a second copy of a request in flight fits the rate.
    pub async fn wait_to_send_copy(&self) {
        let time = locked(&self.state).pace.reserve(Instant::now());
        tokio::time::sleep_until(time).await;
    }

    /// The time between two requests.
    pub fn interval(&self) -> Duration {
        locked(&self.state).pace.interval()
    }

    pub fn raise_limit(&self, rate: Rate) {
        locked(&self.state).pace.raise_limit(rate.per_second());
    }

    pub fn revive(&self) {
        locked(&self.state).health.revive();
    }

    async fn unless_given_up<T>(
        &self,
        lane: LaneId,
        work: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        let given_up = async {
            let mut changes = self.gave_up.subscribe();
            loop {
                if let Some(why) = locked(&self.state).health.why_given_up(lane) {
                    return Failure::Unknown(why.clone());
                }
                let _ = changes.changed().await;
            }
        };
        tokio::select! {
            biased;
            error = given_up => Err(error),
            outcome = work => Ok(outcome),
        }
    }

    /// Gives out every turn that is due.
    fn dispatch(self: &Arc<Self>) {
        while let Some((waiter, turn)) = self.next_turn() {
            let _ = waiter.send(turn);
        }
    }

    fn next_turn(self: &Arc<Self>) -> Option<(oneshot::Sender<Turn>, Turn)> {
        let now = Instant::now();
        let state = &mut *locked(&self.state);
        loop {
            let lane = state.queue.next(state.window.size())?;
            let is_given_up = state.health.why_given_up(lane).is_some();
            let ready_at = state
                .pace
                .ready_at()
                .max(state.window.closed_until().unwrap_or(now));
            if ready_at > now && !is_given_up {
                self.wake_at(ready_at.min(now + TICK), state);
                return None;
            }
            let (waiter, kind) = state.queue.pop(lane)?;
            if is_given_up || waiter.is_closed() {
                continue;
            }
            state.queue.start(lane);
            let turn = Turn {
                scheduler: self.clone(),
                lane,
                given: now,
                is_probe: state.window.send(now),
                was_held_back: state.pace.send(now, kind == RequestKind::Token),
            };
            return Some((waiter, turn));
        }
    }

    fn wake_at(self: &Arc<Self>, time: Instant, state: &mut State) {
        if state.alarm.is_some_and(|alarm| alarm <= time) {
            return;
        }
        // A turn may be dropped together with its runtime.
        let Ok(runtime) = tokio::runtime::Handle::try_current() else {
            return;
        };
        state.alarm = Some(time);
        let scheduler = Arc::downgrade(self);
        runtime.spawn(async move {
            tokio::time::sleep_until(time).await;
            if let Some(scheduler) = scheduler.upgrade() {
                locked(&scheduler.state)
                    .alarm
                    .take_if(|alarm| *alarm == time);
                scheduler.dispatch();
                (scheduler.held_back)(&scheduler.host, scheduler.time_to_drain());
            }
        });
    }

    /// How long the pace will take to clear the queue.
    fn time_to_drain(&self) -> Duration {
        let state = locked(&self.state);
        match state.queue.waiting() {
            0 => Duration::ZERO,
            waiting => {
                state.pace.ready_at() - Instant::now()
                    + state.pace.interval().mul_f64(waiting as f64)
            }
        }
    }
}

impl Turn {
    /// Runs `work`, unless the host or the repository is given up first.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.scheduler.unless_given_up(self.lane, work).await
    }

    /// Returns a turn on which nothing was sent, so that the next request need not wait.
    pub fn give_back(self) {
        let mut state = locked(&self.scheduler.state);
        state.pace.unsend();
        if self.is_probe {
            state.window.start_over();
        }
    }

    pub fn end(self, outcome: AttemptOutcome) {
        let (lane, sent, now) = (self.lane, self.given, Instant::now());
        let State {
            queue,
            window,
            pace,
            health,
            ..
        } = &mut *locked(&self.scheduler.state);
        match outcome {
            AttemptOutcome::Served {
                is_multiplexed,
                is_token,
            } => {
                window.served(now - sent, is_multiplexed);
                health.answered();
                if is_token {
                    pace.served_token(sent, self.was_held_back);
                } else {
                    pace.served(sent, self.was_held_back);
                    queue.served(lane);
                    health.served(lane);
                }
            }
            AttemptOutcome::Refused {
                retry_after,
                is_for_token,
                problem,
            } => {
                health.answered();
                health.refused(lane, now, retry_after, problem);
                if is_for_token {
                    pace.refused_token();
                }
                pace.refused(
                    sent,
                    now,
                    retry_after.filter(|_| health.why_given_up(lane).is_none()),
                );
                window.start_over();
                queue.failed(lane);
            }
            AttemptOutcome::Failed(failure) => {
                window.shrink();
                queue.failed(lane);
                health.failed(lane, sent, now, &failure);
                if health.seems_down() {
                    pace.pause(sent, now);
                    window.start_over();
                }
            }
        }
        if health.why_given_up(lane).is_some() {
            self.scheduler.gave_up.send_replace(());
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        {
            let mut state = locked(&self.scheduler.state);
            state.queue.finish(self.lane);
            if self.is_probe {
                state.window.end_probe();
            }
        }
        self.scheduler.dispatch();
    }
}
