//! The OCI distribution API, in layers: `api` and `tags` on `auth`, on `transport`, on
//! `scheduler` and `wire`.

mod api;
mod auth;
mod challenge;
mod credentials;
mod download;
mod endpoints;
mod error;
mod grant;
mod limits;
mod notes;
mod request;
mod response;
mod scheduler;
mod secrets;
#[cfg(test)]
mod simulation;
mod tags;
mod token;
mod transport;
mod wire;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use api::PutError;
pub use endpoints::{CaFileError, Endpoints};
pub use error::LookupError;
pub use scheduler::DEFAULT_CONCURRENCY;
pub use wire::Http;

use crate::image::Repository;
use crate::locked;
use auth::Session;
use endpoints::Route;
use notes::Notes;
use wire::Wire;

/// Takes one line for each request. A line holds no header and no query.
pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// Takes a host, and about how long its limit will hold the waiting requests back.
pub type HeldBack = Arc<dyn Fn(&str, Duration) + Send + Sync>;

pub type Connect = Arc<dyn Fn(&Route) -> Box<dyn Wire> + Send + Sync>;

/// How a [`Client`] reaches registries.
#[derive(Clone)]
pub struct Settings {
    pub endpoints: Endpoints,
    /// Use no stored credentials.
    pub anonymous: bool,
    /// Requests in flight to one host, in place of what it is known or found to take.
    pub concurrency: Option<usize>,
    /// For one request with all of its retries. Time spent in the queue does not count.
    pub timeout: Duration,
    pub log: Log,
    pub held_back: HeldBack,
    pub connect: Connect,
}

/// Talks to any number of registries.
///
/// Calls may run concurrently: those to one host share its tokens and its pacing. Results are not
/// cached, but a host that was given up stays so until [`Client::revive`] or [`Client::reset`].
pub struct Client {
    settings: Settings,
    /// By the address contacted and the certificates trusted, so hosts behind one mirror share its limits.
    sessions: Mutex<HashMap<Route, Arc<Session>>>,
    notes: Arc<Notes>,
}

impl Client {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            sessions: Mutex::default(),
            notes: Arc::default(),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What the user should hear of, such as stale credentials and a registry's own warnings.
    pub fn notes(&self) -> Vec<String> {
        self.notes.to_vec()
    }

    /// Forgets tokens and dead hosts, before another try at a later time.
    pub fn reset(&self) {
        locked(&self.sessions).clear();
    }

    /// Gives another chance to each host that served some requests before it was given up.
    pub fn revive(&self) {
        for session in locked(&self.sessions).values() {
            session.transport.scheduler.revive();
        }
    }

    pub fn close_connections(&self, repository: &Repository) {
        if let Ok(session) = self.session(repository) {
            session.transport.close_connections();
        }
    }

    fn session(&self, repository: &Repository) -> Result<Arc<Session>, LookupError> {
        let route = self.settings.endpoints.route(repository.host())?;
        let open =
            |route: &Route| Arc::new(Session::new(route, &self.settings, self.notes.clone()));
        Ok(locked(&self.sessions)
            .entry(route)
            .or_insert_with_key(open)
            .clone())
    }
}
