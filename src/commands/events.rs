//! What happens during a run, for a progress display.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    LookupsStarted(usize),
    LookupDone,
    Request(&'a str),
    /// A host's limit will keep its requests waiting for about this long.
    HeldBack(&'a str, Duration),
    /// A write or a wait, which is told at once in case the run is cut short.
    Step(&'a str),
}

type Observer = dyn Fn(Event) + Send + Sync;

/// Where events go; by default nowhere.
#[derive(Clone, Default)]
pub struct Events(Option<Arc<Observer>>);

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}

impl Events {
    pub fn to(observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(observer)))
    }

    pub fn send(&self, event: Event) {
        if let Some(observer) = &self.0 {
            observer(event);
        }
    }
}
