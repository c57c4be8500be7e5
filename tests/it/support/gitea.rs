//! Gitea on a free loopback port: a forge, a git server and a registry.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::http::Request;
use super::process::Process;
use super::project::Project;
use super::registry::{PASSWORD, Registry, Remote, USER};
use super::tools::tool;

/// [`USER`] owns the public organisation `acme`, and the private one `hidden`. Stops when dropped.
pub struct Gitea {
    pub registry: Registry,
    pub(crate) api: Remote,
}

impl Gitea {
    pub fn start() -> Option<Self> {
        let program = tool("gitea")?;
        // Another test may take the port between our look and Gitea's bind.
        let launched = Self::launch(&program).or_else(|_| Self::launch(&program));
        Some(launched.unwrap_or_else(|log| panic!("gitea does not start: {log}")))
    }

    fn launch(program: &Path) -> Result<Self, String> {
        let folder = TempDir::new().unwrap();
        let root = folder.path().to_owned();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let url = format!("http://{address}");
        // By default Gitea takes in a push later, and until then a new repository has no `pulls` route.
        let config = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nRUN_MODE = prod\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = {url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
             [api]\nMAX_RESPONSE_ITEMS = 2\n\
             [queue.push_update]\nTYPE = immediate\n\
             [cron.update_checker]\nENABLED = false\n\
             [log]\nLEVEL = Info\nlogger.router.MODE =\nlogger.access.MODE = console\n",
            address.port()
        );
        fs::write(root.join("app.ini"), config).unwrap();
        let command = |arguments: &str| {
            let mut command = Command::new(program);
            command
                .env_clear()
                .env("PATH", std::env::var_os("PATH").unwrap())
                .env("HOME", &root);
            command
                .arg("--work-path")
                .arg(&root)
                .arg("--config")
                .arg(root.join("app.ini"));
            command.args(arguments.split(' '));
            command
        };
        let user = format!(
            "admin user create --username {USER} --password {PASSWORD} --email robot@example.com --must-change-password=false"
        );
        for arguments in ["migrate", &user] {
            let output = command(arguments).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        let api = Remote::new(&url);
        let mut process = Process::start(&mut command("web"), folder);
        let is_up = process.comes_up(|_| api.call(Method::GET, "/api/v1/user", "", b"").is_ok());
        if !is_up {
            return Err(process.log("stdout"));
        }
        let marker = Remote::new(&url);
        let gitea = Self {
            registry: Registry::external(url, None, move || requests(&process, &marker)),
            api,
        };
        for (name, visibility) in [("acme", "public"), ("hidden", "private")] {
            gitea.call(
                "POST orgs",
                json!({"username": name, "visibility": visibility}),
            );
        }
        Ok(gitea)
    }

    /// Makes `repository` under `acme` the origin of `project`, and returns a token that may release there.
    pub fn host(&self, project: &Project, repository: Value) -> String {
        let name = repository["name"].as_str().unwrap().to_owned();
        self.call("POST orgs/acme/repos", repository);
        let scopes = json!({"name": "release", "scopes": ["write:repository", "write:issue"]});
        let answer = self.call(&format!("POST users/{USER}/tokens"), scopes);
        let token = answer["sha1"].as_str().unwrap();
        project.git_over_http(&format!(
            "remote add origin http://{USER}:{token}@{}/acme/{name}.git",
            self.registry.host()
        ));
        project.git_over_http("push -q origin main");
        project.git_over_http("push -q origin --all");
        token.to_owned()
    }

    /// `request` is a method and a route, such as `GET user`.
    #[track_caller]
    pub fn call(&self, request: &str, fields: Value) -> Value {
        let (method, route) = request.split_once(' ').unwrap();
        let (path, body) = (format!("/api/v1/{route}"), fields.to_string());
        let answer = self.api.call(
            method.parse().unwrap(),
            &path,
            "application/json",
            body.as_bytes(),
        );
        serde_json::from_slice(&answer.unwrap()).unwrap_or_default()
    }
}

/// Gitea writes its log a little later, so this waits until a request of its own shows there.
fn requests(process: &Process, api: &Remote) -> Vec<Request> {
    let marker = format!("/api/v1/version?marker={}", fastrand::u64(..));
    api.call(Method::GET, &marker, "", b"").unwrap();
    for _ in 0..3000 {
        let requests = process.requests();
        if requests.iter().any(|request| request.target == marker) {
            return requests;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("gitea logs no requests");
}
