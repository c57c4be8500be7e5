//! The OCI distribution API, in layers: `api` and `tags` on `auth`, on `transport`, on `throttle`.

mod api;
mod auth;
mod challenge;
mod credentials;
mod endpoints;
mod error;
mod grant;
mod request;
mod response;
mod secrets;
mod tags;
mod throttle;
mod token;
mod transport;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use api::PutError;
pub use endpoints::{CaFileError, Endpoints};
pub use error::LookupError;

use crate::image::Repository;
use crate::locked;
use auth::Session;

pub type Log = Arc<dyn Fn(&str) + Send + Sync>;

pub struct Settings {
    pub endpoints: Endpoints,
    pub anonymous: bool,
    pub concurrency: usize,
    pub timeout: Duration,
    pub log: Log,
}

pub struct Client {
    settings: Settings,
    /// By the address contacted and the certificates trusted, so hosts behind one mirror share its limits.
    sessions: Mutex<HashMap<endpoints::Route, Result<Arc<Session>, LookupError>>>,
    notes: Arc<Mutex<BTreeSet<String>>>,
}

impl Client {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            sessions: Mutex::default(),
            notes: Arc::default(),
        }
    }

    /// What the user should hear of, such as stale credentials and a registry's own warnings.
    pub fn notes(&self) -> Vec<String> {
        locked(&self.notes).iter().cloned().collect()
    }

    /// Forgets tokens and dead hosts, before another try at a later time.
    pub fn reset(&self) {
        locked(&self.sessions).clear();
    }

    /// Gives another chance to each host that served some requests before it was given up.
    pub fn revive(&self) {
        locked(&self.sessions)
            .values()
            .flatten()
            .for_each(|session| session.transport.throttle.revive());
    }

    fn session(&self, repository: &Repository) -> Result<Arc<Session>, LookupError> {
        let route = self.settings.endpoints.route(repository.host())?;
        let open = |route: &endpoints::Route| {
            Session::new(route, &self.settings, self.notes.clone()).map(Arc::new)
        };
        locked(&self.sessions)
            .entry(route)
            .or_insert_with_key(open)
            .clone()
    }
}
