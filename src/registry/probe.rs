//! Sending one request ahead, so that the others know the host's challenge and need no 401.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::watch;

/// How long requests wait for the first one.
const MAX_WAIT: Duration = Duration::from_secs(2);

/// The first request to a host.
#[derive(Default)]
pub struct Probe {
    has_started: AtomicBool,
    has_finished: watch::Sender<bool>,
}

impl Probe {
    /// The first caller is the probe, and goes on at once. The others wait for [`Probe::finish`].
    pub async fn start_or_wait(&self) {
        let has_started = self.has_started.swap(true, Ordering::Relaxed);
        if has_started {
            let mut has_finished = self.has_finished.subscribe();
            let _ = tokio::time::timeout(MAX_WAIT, has_finished.wait_for(|done| *done)).await;
        }
    }

    pub fn finish(&self) {
        self.has_finished.send_replace(true);
    }
}
