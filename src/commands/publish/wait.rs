//! `--expect` and `--wait`: a release that is still being built.

use std::time::Duration;

use tokio::time::Instant;

use crate::commands::{Cause, Context, Event, usage};
use crate::plan::tags::expect::Expected;
use crate::report::Diagnostics;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(15);

pub struct Expectation<'a> {
    pub tag: &'a str,
    pub wait: Duration,
}

impl Expectation<'_> {
    /// Whether every own image has the release by the end of the wait.
    pub(super) async fn wait_for(
        &self,
        context: Context<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<bool, Cause> {
        let tag = self.tag;
        let Some(expected) = Expected::parse(tag, context.policy) else {
            return Err(usage(format!(
                "--expect takes a stable release such as v1.34.12, not `{tag}`"
            )));
        };
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        loop {
            let lacking = context
                .fetcher
                .run(|snapshot| expected.lacking(context.policy, snapshot))
                .await;
            if lacking.is_empty() {
                return Ok(true);
            }
            let left = self.wait.saturating_sub(started.elapsed());
            if left.is_zero() {
                diagnostics.extend(lacking);
                return Ok(false);
            }
            let step = format!("waiting for {tag}, for {}s more at most", left.as_secs());
            context.events.send(Event::Step(&step));
            tokio::time::sleep(pause.min(left)).await;
            pause = MAX_PAUSE.min(pause * 2);
            context.fetcher.client.reset();
        }
    }
}
