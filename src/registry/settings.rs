//! The options and callbacks of a registry client.

use std::sync::Arc;
use std::time::Duration;

use super::endpoints::{Endpoints, Route};
use super::wire::Wire;

/// Takes one line for each request. A line holds no header and no query.
pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// Takes a host, and about how long its limit will hold the waiting requests back.
pub type HeldBack = Arc<dyn Fn(&str, Duration) + Send + Sync>;

pub type Connect = Arc<dyn Fn(&Route) -> Box<dyn Wire> + Send + Sync>;

/// How a [`Client`](super::Client) reaches registries.
#[derive(Clone)]
pub struct Settings {
    pub endpoints: Endpoints,
    /// Use no stored credentials.
    pub anonymous: bool,
    /// Requests in flight to one host, in place of what it is known or found to take.
    pub concurrency: Option<usize>,
    /// The deadline for one request with all of its retries. Time spent in the queue does not count.
    pub timeout: Duration,
    pub log: Log,
    pub held_back: HeldBack,
    pub connect: Connect,
}
