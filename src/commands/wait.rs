//! `--expect` and `--wait`: a release that is still being built.

use std::time::Duration;

use tokio::time::Instant;

use super::{Cause, Context, Event};
use crate::plan::tags::expect::{Expected, Lacking};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(15);

/// The release that `tag` names, and the own images that still lack it at the end of the wait.
pub(super) async fn for_release(
    tag: &str,
    context: Context<'_>,
) -> Result<(Expected, Vec<Lacking>), Cause> {
    let expected = context.target("--expect", tag)?;
    let started = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        let lacking = context
            .fetcher
            .run(|snapshot| expected.lacking(context.policy, snapshot))
            .await;

        let left = context.options.wait.saturating_sub(started.elapsed());
        if lacking.is_empty() || left.is_zero() {
            return Ok((expected, lacking));
        }
        let step = format!("waiting for {tag}, for {}s more at most", left.as_secs());
        context.options.events.send(Event::Step(&step));
        tokio::time::sleep(pause.min(left)).await;
        pause = MAX_PAUSE.min(pause * 2);
        context.fetcher.client.reset();
    }
}
