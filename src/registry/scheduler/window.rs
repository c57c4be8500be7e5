//! How many requests may be in flight.

use std::time::Duration;

use tokio::time::Instant;

pub const DEFAULT_SIZE: usize = 32;
/// Requests past the server's own stream limit wait in the connection, which shows as slow answers.
const MAX_STREAMS: usize = 256;
const GROWTH: usize = 2;
/// A host whose answers take longer is not keeping up.
const SLOW: Duration = Duration::from_secs(1);
/// How long the others wait for a probe.
const MAX_PROBE_WAIT: Duration = Duration::from_secs(2);

pub struct Window {
    size: usize,
    min_size: usize,
    max_size: usize,
    probe: Probe,
}

/// One request that goes ahead alone: at the start, so that the others know the host's challenge and
/// share its connection, and after a pause, in case that was too short.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Probe {
    Due,
    Sent(Instant),
    Done,
}

impl Window {
    /// With no `cap`, the window grows on HTTP/2, where more requests cost no more connections.
    pub fn new(cap: Option<usize>) -> Self {
        let min_size = cap.unwrap_or(DEFAULT_SIZE);
        Self {
            size: min_size,
            min_size,
            max_size: cap.unwrap_or(MAX_STREAMS),
            probe: Probe::Due,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn closed_until(&self) -> Option<Instant> {
        match self.probe {
            Probe::Sent(at) => Some(at + MAX_PROBE_WAIT),
            Probe::Due | Probe::Done => None,
        }
    }

    /// Notes a request, and says whether it is the probe.
    pub fn send(&mut self, now: Instant) -> bool {
        let is_probe = self.probe == Probe::Due;
        self.probe = if is_probe {
            Probe::Sent(now)
        } else {
            Probe::Done
        };
        is_probe
    }

    pub fn end_probe(&mut self) {
        if self.probe != Probe::Due {
            self.probe = Probe::Done;
        }
    }

    pub fn served(&mut self, took: Duration, is_multiplexed: bool) {
        let size = match is_multiplexed {
            true if took < SLOW => self.size.saturating_add(GROWTH),
            true => self.size - 1,
            false => self.min_size,
        };
        self.size = size.clamp(self.min_size, self.max_size);
    }

    pub fn shrink(&mut self) {
        self.size = (self.size / 2).max(self.min_size);
    }

    pub fn start_over(&mut self) {
        self.size = self.min_size;
        self.probe = Probe::Due;
    }
}
