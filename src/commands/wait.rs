//! `--expect` and `--wait`: a release that is still being built.

use std::time::Duration;

use tokio::time::Instant;

use super::{Cause, Context, Event};
use crate::plan::tags::expect::{Expected, Lacking};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(15);

pub struct Expectation<'a> {
    pub tag: &'a str,
    pub wait: Duration,
}

impl Expectation<'_> {
    pub(super) fn parse(&self, context: Context) -> Result<Expected, Cause> {
        context.release("--expect", self.tag)
    }

    /// The own images that still lack the release at the end of the wait.
    pub(super) async fn wait_for(&self, expected: &Expected, context: Context<'_>) -> Vec<Lacking> {
        let tag = self.tag;
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        loop {
            let lacking = context
                .fetcher
                .run(|snapshot| expected.lacking(context.policy, snapshot))
                .await;

            let left = self.wait.saturating_sub(started.elapsed());
            if lacking.is_empty() || left.is_zero() {
                return lacking;
            }
            let step = format!("waiting for {tag}, for {}s more at most", left.as_secs());
            context.events.send(Event::Step(&step));
            tokio::time::sleep(pause.min(left)).await;
            pause = MAX_PAUSE.min(pause * 2);
            context.fetcher.client.reset();
        }
    }
}
