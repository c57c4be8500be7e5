//! Runs the real binary so that it can reach only servers that the tests started.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use super::http::{Response, Server};
use super::outcome::Outcome;
use super::project::Project;
use super::registry::{PASSWORD, Registry, USER};

/// Stands in for every registry and for GitHub until a test names its own.
static NOWHERE: LazyLock<Server> = LazyLock::new(|| Server::start(|_| Response::new(400)));

impl Project {
    /// `tagbuoy ARGS` in the working tree. `args` is split at spaces; [`Run::arg`] adds one that has some.
    pub fn tagbuoy(&self, args: &str) -> Run {
        let mut command = self.command(env!("CARGO_BIN_EXE_tagbuoy"));
        command.env("GITHUB_API_URL", NOWHERE.url());
        Run {
            command,
            args: args.split_whitespace().map(Into::into).collect(),
            endpoint: Some(NOWHERE.url()),
            stdin: Vec::new(),
        }
    }
}

#[must_use]
pub struct Run {
    command: Command,
    args: Vec<std::ffi::OsString>,
    endpoint: Option<String>,
    stdin: Vec<u8>,
}

impl Run {
    /// Reaches every host at `registry`.
    pub fn against(self, registry: &Registry) -> Self {
        self.endpoint(registry.url())
    }

    /// Reaches every host at a loopback URL.
    pub fn endpoint(self, url: &str) -> Self {
        assert_loopback(url);
        Self {
            endpoint: Some(url.into()),
            ..self
        }
    }

    /// Passes no `*` endpoint. Only for a test whose every reference names, or is mapped to, its own server.
    pub fn naming_only_loopback_hosts(self) -> Self {
        Self {
            endpoint: None,
            ..self
        }
    }

    /// Gives the test login for `registry` through the environment.
    pub fn logged_in(self, registry: &Registry) -> Self {
        self.env("TAGBUOY_REGISTRY_HOST", registry.host())
            .env("TAGBUOY_REGISTRY_USERNAME", USER)
            .env("TAGBUOY_REGISTRY_PASSWORD", PASSWORD)
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        if name == "GITHUB_API_URL" {
            assert_loopback(&value.as_ref().to_string_lossy());
        }
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        assert_ne!(
            name, "GITHUB_API_URL",
            "without it the binary would reach GitHub"
        );
        self.command.env_remove(name);
        self
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            stdin: bytes.into(),
            ..self
        }
    }

    /// Starts it with its output piped; `Outcome::of` waits for it.
    pub fn spawn(mut self) -> Child {
        self.command
            .args(self.endpoint.map(|url| format!("--endpoint=*={url}")))
            .args(self.args);
        let mut child = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::spawn(move || stdin.write_all(&self.stdin));
        child
    }

    pub fn run(self) -> Outcome {
        Outcome::of(self.spawn())
    }

    /// Runs it with `--format json`.
    pub fn json(self) -> Outcome {
        self.arg("--format=json").run()
    }
}

fn assert_loopback(url: &str) {
    assert_eq!(
        reqwest::Url::parse(url).unwrap().host_str(),
        Some("127.0.0.1"),
        "tests stay on loopback"
    );
}
