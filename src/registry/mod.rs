//! The OCI distribution API, in layers: `api` and `tags` on `auth`, on `transport`, on `throttle`.

mod api;
mod auth;
mod challenge;
mod credentials;
mod download;
mod endpoints;
mod error;
mod grant;
mod notes;
mod probe;
mod request;
mod response;
mod secrets;
mod tags;
mod throttle;
mod token;
mod transport;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use api::PutError;
pub use endpoints::{CaFileError, Endpoints};
pub use error::LookupError;

use crate::image::Repository;
use crate::locked;
use auth::Session;
use endpoints::Route;
use notes::Notes;

/// Takes one line for each request. A line holds no header and no query.
pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// How a [`Client`] reaches registries.
#[derive(Clone)]
pub struct Settings {
    pub endpoints: Endpoints,
    /// Use no stored credentials.
    pub anonymous: bool,
    /// Requests in flight to one host.
    pub concurrency: usize,
    /// For one request with all of its retries. Time spent in the queue does not count.
    pub timeout: Duration,
    pub log: Log,
}

/// Talks to any number of registries.
///
/// Calls may run concurrently: those to one host share its tokens and its pacing. Results are not
/// cached, but a host that was given up stays so until [`Client::revive`] or [`Client::reset`].
pub struct Client {
    settings: Settings,
    /// By the address contacted and the certificates trusted, so hosts behind one mirror share its limits.
    sessions: Mutex<HashMap<Route, Result<Arc<Session>, LookupError>>>,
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
        for session in locked(&self.sessions).values().flatten() {
            session.transport.throttle.revive();
        }
    }

    fn session(&self, repository: &Repository) -> Result<Arc<Session>, LookupError> {
        let route = self.settings.endpoints.route(repository.host())?;
        locked(&self.sessions)
            .entry(route)
            .or_insert_with_key(|route| {
                Session::new(route, &self.settings, self.notes.clone()).map(Arc::new)
            })
            .clone()
    }
}
