//! A stand-in for GitHub's pull request API, over a real bare repository.

mod pulls;
mod remote;

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;

use super::{Project, Request, Response, Run, Server};
pub use pulls::Pull;
use pulls::Pulls;
pub use remote::Remote;

pub const OWNER: &str = "acme";
pub const REPOSITORY: &str = "acme/cloud";
pub const GITHUB_TOKEN: &str = "ghs_github-token-never-shown";
/// Small, so that a client that does not follow `Link` is caught.
const PAGE_SIZE: usize = 2;

/// An error in GitHub's form.
pub fn refusal(status: u16, message: &str) -> Response {
    Response::json(
        status,
        &json!({"message": message, "status": status.to_string()}),
    )
}

/// Gets each request, and a function that serves it as usual.
type Hook = Arc<dyn Fn(&Request, &dyn Fn() -> Response) -> Response + Send + Sync>;

/// Dereferences to its [`Remote`]. Stops when dropped.
pub struct GitHub {
    server: Server,
    state: Arc<State>,
}

struct State {
    prefix: &'static str,
    remote: Remote,
    pulls: Mutex<Pulls>,
    log: Mutex<Vec<Request>>,
    hook: Mutex<Hook>,
}

impl GitHub {
    /// Hosts `project`, and becomes its `origin`.
    pub fn hosting(project: &Project) -> Self {
        Self::under("", project)
    }

    /// Enterprise Server, whose API is under `/api/v3`.
    pub fn enterprise(project: &Project) -> Self {
        Self::under("/api/v3", project)
    }

    fn under(prefix: &'static str, project: &Project) -> Self {
        let (remote, hook): (_, Hook) = (Remote::of(project), Arc::new(|_, serve| serve()));
        let state = Arc::new(State {
            prefix,
            remote,
            pulls: Mutex::default(),
            log: Mutex::default(),
            hook: hook.into(),
        });
        let shared = state.clone();
        let server = Server::start(move |request| {
            shared.log.lock().unwrap().push(request.clone());
            let hook = shared.hook.lock().unwrap().clone();
            hook(request, &|| shared.answer(request))
        });
        Self { server, state }
    }

    /// The variables with which a runner names the server and the repository.
    pub fn variables(&self) -> [(&'static str, String); 3] {
        [
            ("GITHUB_SERVER_URL", self.server.url()),
            ("GITHUB_API_URL", self.server.url() + self.state.prefix),
            ("GITHUB_REPOSITORY", REPOSITORY.into()),
        ]
    }

    /// Every pull request, oldest first.
    pub fn pulls(&self) -> Vec<Pull> {
        self.state.pulls().all.clone()
    }

    /// The one open pull request from this repository into `base`.
    #[track_caller]
    pub fn open_pull(&self, base: &str) -> Pull {
        let mut open = self.pulls();
        open.retain(|pull| pull.open && pull.base == base && pull.head_owner == OWNER);
        assert_eq!(open.len(), 1, "into {base}: {open:#?}");
        open.remove(0)
    }

    /// Somebody else opens a pull request.
    pub fn add_pull(&self, pull: Pull) {
        self.state.pulls().add(pull);
    }

    /// A person changes a pull request on its web page.
    pub fn edit(&self, number: usize, change: impl FnOnce(&mut Pull)) {
        change(&mut self.state.pulls().all[number - 1]);
    }

    /// A person squashes the pull request into its base, and leaves its branch.
    pub fn merge(&self, pull: &Pull) {
        self.edit(pull.number, |pull| (pull.open, pull.merged) = (false, true));
        self.person(&pull.base, |clone| {
            clone.git(&["merge", "-q", "--squash", &pull.commit]);
            clone.commit(&pull.title);
        });
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.log.lock().unwrap().clone()
    }

    /// How many API writes were tried and how many branch updates were accepted.
    pub fn writes(&self) -> (usize, usize) {
        (
            self.requests()
                .iter()
                .filter(|request| request.method != "GET")
                .count(),
            self.pushes().len(),
        )
    }

    /// Replaces any earlier hook.
    pub fn intercept(
        &self,
        hook: impl Fn(&Request, &dyn Fn() -> Response) -> Response + Send + Sync + 'static,
    ) {
        *self.state.hook.lock().unwrap() = Arc::new(hook);
    }

    /// Answers the first `times` requests that have `method`, and `part` in their target, with `response`.
    pub fn fail(&self, method: &'static str, part: &'static str, times: usize, response: Response) {
        let seen = AtomicUsize::new(0);
        self.intercept(move |request, serve| {
            if request.is(method, part) && seen.fetch_add(1, SeqCst) < times {
                response.clone()
            } else {
                serve()
            }
        });
    }

    pub fn heal(&self) {
        self.intercept(|_, serve| serve());
    }
}

impl Deref for GitHub {
    type Target = Remote;

    fn deref(&self) -> &Remote {
        &self.state.remote
    }
}

impl State {
    fn pulls(&self) -> MutexGuard<'_, Pulls> {
        let mut pulls = self.pulls.lock().unwrap();
        pulls.follow_pushes(&self.remote);
        pulls
    }

    fn answer(&self, request: &Request) -> Response {
        if request.header("user-agent").is_none() {
            return refusal(403, "Please make sure your request has a User-Agent header");
        }
        if request
            .header("authorization")
            .and_then(|value| value.split(' ').nth(1))
            != Some(GITHUB_TOKEN)
        {
            return refusal(401, "Bad credentials");
        }
        let route = request
            .path
            .strip_prefix(&format!("{}/repos/{REPOSITORY}/", self.prefix))
            .unwrap_or_default();
        let fields = serde_json::from_slice(&request.body).unwrap_or_default();
        match (
            request.method.as_str(),
            &route.split('/').collect::<Vec<_>>()[..],
        ) {
            ("GET", ["pulls"]) => self.pulls().list(request, PAGE_SIZE),
            ("POST", ["pulls"]) => self.pulls().create(request, &fields, &self.remote),
            ("PATCH", ["pulls", number]) => {
                self.pulls().update(request, number, &fields, &self.remote)
            }
            ("POST", ["issues", number, "labels"]) => self.pulls().label(number, &fields),
            _ => refusal(404, "Not Found"),
        }
    }
}

impl Run {
    /// Gives the run `github`'s address, repository and token.
    pub fn on(self, github: &GitHub) -> Self {
        let run = github
            .variables()
            .into_iter()
            .fold(self, |run, (name, value)| run.env(name, value));
        run.env("GITHUB_TOKEN", GITHUB_TOKEN)
    }
}
