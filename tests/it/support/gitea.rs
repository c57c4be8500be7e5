//! Gitea on a free loopback port: a forge, a git server and a registry.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::process::Process;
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
        let folder = TempDir::new().unwrap();
        let root = folder.path().to_owned();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let url = format!("http://{address}");
        let config = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nRUN_MODE = prod\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = {url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
             [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
             [api]\nMAX_RESPONSE_ITEMS = 2\n\
             [cron.update_checker]\nENABLED = false\n\
             [log]\nLEVEL = Info\nlogger.router.MODE =\nlogger.access.MODE = console\n",
            address.port()
        );
        fs::write(root.join("app.ini"), config).unwrap();
        let command = |arguments: &str| {
            let mut command = Command::new(&program);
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
        assert!(is_up, "gitea does not start: {}", process.log("stdout"));
        let gitea = Self {
            registry: Registry::external(url, None, move || process.requests()),
            api,
        };
        for (name, visibility) in [("acme", "public"), ("hidden", "private")] {
            gitea.call(
                "POST orgs",
                json!({"username": name, "visibility": visibility}),
            );
        }
        Some(gitea)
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
