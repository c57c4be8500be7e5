//! A registry to test against: the embedded one, or a real one behind the same handle.
//!
//! The demo and the benchmarks borrow this module, which needs only `http` beside it.

mod api;
mod auth;
mod behaviour;
mod image;
mod paging;
mod remote;
mod store;

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::http::{Request, Response, Server};
pub use auth::encoded_login;
pub use behaviour::*;
pub use image::*;
pub use remote::{Remote, plain_client};
pub use store::Store;

/// An error in the distribution spec's form.
pub fn error(status: u16, code: &str, message: &str) -> Response {
    Response::json(
        status,
        &serde_json::json!({"errors": [{"code": code, "message": message}]}),
    )
}

/// Seeded and read through the [`Store`] that it dereferences to. Stops when dropped.
pub struct Registry {
    url: String,
    store: Arc<Store>,
    backend: Backend,
    forgotten: AtomicUsize,
}

enum Backend {
    Embedded(Server, Arc<State>),
    External(Box<dyn Fn() -> Vec<Request> + Send + Sync>),
}

type Hook = Arc<dyn Fn(&Request, &Store) -> Option<Response> + Send + Sync>;

#[derive(Default)]
struct State {
    tokens: auth::Tokens,
    log: Mutex<Vec<Request>>,
    hook: Mutex<Option<Hook>>,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

impl Registry {
    /// An embedded registry that is open to all.
    pub fn start() -> Self {
        Self::with(Behaviour::default())
    }

    pub fn with(behaviour: Behaviour) -> Self {
        let (store, state) = (Arc::new(Store::in_memory()), Arc::new(State::default()));
        let server = Server::with_handshake(behaviour.connection_latency, {
            let (store, state) = (store.clone(), state.clone());
            move |request| {
                state.log.lock().unwrap().push(request.clone());
                state
                    .most_in_flight
                    .fetch_max(state.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
                std::thread::sleep(behaviour.request_latency);
                let hook = state.hook.lock().unwrap().clone();
                let api = api::Api {
                    behaviour: &behaviour,
                    tokens: &state.tokens,
                    store: &store,
                };
                let response = hook
                    .and_then(|hook| hook(request, &store))
                    .unwrap_or_else(|| api.answer(request));
                state.in_flight.fetch_sub(1, SeqCst);
                response
            }
        });
        Self {
            url: server.url(),
            store,
            backend: Backend::Embedded(server, state),
            forgotten: AtomicUsize::new(0),
        }
    }

    /// A real registry that keeps its files under `root`, or else is seeded through its API; `log` reads the requests that it has had.
    pub fn external(
        url: String,
        root: Option<PathBuf>,
        log: impl Fn() -> Vec<Request> + Send + Sync + 'static,
    ) -> Self {
        let (store, backend) = (
            Arc::new(root.map_or_else(|| Store::at(&url), Store::on_disk)),
            Backend::External(Box::new(log)),
        );
        Self {
            url,
            store,
            backend,
            forgotten: AtomicUsize::new(0),
        }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// `127.0.0.1:PORT`
    pub fn host(&self) -> &str {
        self.url.rsplit('/').next().unwrap()
    }

    /// A real registry's log has only request lines.
    pub fn requests(&self) -> Vec<Request> {
        let mut all = match &self.backend {
            Backend::Embedded(_, state) => state.log.lock().unwrap().clone(),
            Backend::External(log) => log(),
        };
        all.split_off(self.forgotten.load(SeqCst))
    }

    /// How many requests had `method`, and `part` in their target.
    pub fn count(&self, method: &str, part: &str) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.is(method, part))
            .count()
    }

    pub fn forget_requests(&self) {
        self.forgotten.fetch_add(self.requests().len(), SeqCst);
    }

    /// Runs `hook` before each request, in place of any earlier hook. Its answer, if it has one, is sent.
    pub fn intercept(
        &self,
        hook: impl Fn(&Request, &Store) -> Option<Response> + Send + Sync + 'static,
    ) {
        *self.embedded().1.hook.lock().unwrap() = Some(Arc::new(hook));
    }

    /// Answers the first `times` requests that have `method`, and `part` in their target, with `response`.
    pub fn fail(&self, method: &'static str, part: &'static str, times: usize, response: Response) {
        let seen = AtomicUsize::new(0);
        self.intercept(move |request, _| {
            (request.is(method, part) && seen.fetch_add(1, SeqCst) < times)
                .then(|| response.clone())
        });
    }

    /// Removes the hook.
    pub fn heal(&self) {
        self.intercept(|_, _| None);
    }

    /// A function that makes every token issued so far invalid.
    pub fn revoker(&self) -> impl Fn() + Send + Sync + use<> {
        let state = self.embedded().1.clone();
        move || state.tokens.revoke_all()
    }

    pub fn connections(&self) -> usize {
        self.embedded().0.connections()
    }

    /// The most requests that were ever being served at once.
    pub fn most_in_flight(&self) -> usize {
        self.embedded().1.most_in_flight.load(SeqCst)
    }

    fn embedded(&self) -> (&Server, &Arc<State>) {
        match &self.backend {
            Backend::Embedded(server, state) => (server, state),
            Backend::External(_) => panic!("only the embedded registry can do this"),
        }
    }
}

impl Deref for Registry {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}
