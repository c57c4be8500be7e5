//! The client, which keeps one session for each host.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::auth::Session;
use super::endpoints::Route;
use super::notes::Notes;
use super::{Failure, Settings};
use crate::image::Repository;
use crate::locked;

/// Talks to any number of registries.
///
/// Calls may run concurrently: those to one host share its tokens and its pacing. Results are not
/// cached, but a host that was given up stays so until [`Client::revive`] or [`Client::reset`].
pub struct Client {
    settings: Settings,
    /// Sessions are keyed by route, not by host, so that the hosts behind one mirror share its limits.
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

    pub(super) fn session(&self, repository: &Repository) -> Result<Arc<Session>, Failure> {
        Ok(self.session_on(self.settings.endpoints.route(repository.host())?))
    }

    pub(super) fn session_on(&self, route: Route) -> Arc<Session> {
        let open =
            |route: &Route| Arc::new(Session::new(route, &self.settings, self.notes.clone()));
        locked(&self.sessions)
            .entry(route)
            .or_insert_with_key(open)
            .clone()
    }
}
