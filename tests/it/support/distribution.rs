//! CNCF distribution (`docker-registry`) on a free loopback port.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::http::Request;
use super::registry::{PASSWORD, Registry, USER};
use super::tools::tool;

/// Runs `test` against the embedded registry, then against the real one.
pub fn on_both(test: impl Fn(&Registry)) {
    eprintln!("against the embedded registry");
    test(&Registry::start());
    if let Some(registry) = distribution() {
        eprintln!("against distribution");
        test(&registry);
    }
}

/// Open to all, over plain HTTP.
pub fn distribution() -> Option<Registry> {
    Some(launch(&tool("docker-registry")?, "http", |_| json!({})))
}

/// With TLS and htpasswd. Also returns the certificate of its authority, as PEM.
pub fn secured_distribution() -> Option<(Registry, String)> {
    let (program, htpasswd) = (tool("docker-registry")?, tool("htpasswd")?);
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(rcgen::DnType::CommonName, "test authority");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    let users = Command::new(htpasswd)
        .args(["-nbB", "-C", "4", USER, PASSWORD])
        .output()
        .unwrap()
        .stdout;
    let registry = launch(&program, "https", |folder| {
        let file = |name: &str, bytes: &[u8]| {
            fs::write(folder.join(name), bytes)
                .map(|()| folder.join(name))
                .unwrap()
        };
        json!({
            "auth": {"htpasswd": {"realm": "test", "path": file("htpasswd", &users)}},
            "http": {"tls": {
                "certificate": file("certificate.pem", certificate.pem().as_bytes()),
                "key": file("key.pem", key.serialize_pem().as_bytes()),
            }},
        })
    });
    Some((registry, authority.pem()))
}

struct Process {
    child: Child,
    folder: TempDir,
}

impl Process {
    fn log(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// False if it exits first.
    fn comes_up(&mut self) -> bool {
        let started = Instant::now();
        while !self.log("stderr").contains("listening on") {
            if self.child.try_wait().unwrap().is_some() {
                return false;
            }
            assert!(
                started.elapsed() < Duration::from_secs(60),
                "docker-registry hangs: {}",
                self.log("stderr")
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }

    fn requests(&self) -> Vec<Request> {
        let request = |line: &str| {
            let mut words = line.split('"').nth(1)?.split(' ');
            let request = Request::new(words.next()?, words.next()?);
            Some(Request {
                version: words.next()?.into(),
                ..request
            })
        };
        self.log("stdout").lines().filter_map(request).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn launch(program: &Path, scheme: &str, settings: impl Fn(&Path) -> Value) -> Registry {
    let mut complaint = String::new();
    // Another test may take the port between our look and the registry's bind.
    for _ in 0..5 {
        let folder = TempDir::new().unwrap();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let (root, file) = (folder.path().join("data"), folder.path().join("config.yml"));
        let mut config = settings(folder.path());
        config["version"] = json!("0.1");
        config["http"]["addr"] = json!(address.to_string());
        config["storage"] = json!({"filesystem": {"rootdirectory": root}});
        fs::write(&file, config.to_string()).unwrap();
        let log = |name| File::create(folder.path().join(name)).unwrap();
        let mut command = Command::new(program);
        command
            .arg("serve")
            .arg(file)
            .env_clear()
            .env("OTEL_TRACES_EXPORTER", "none");
        let mut process = Process {
            child: command
                .stdout(log("stdout"))
                .stderr(log("stderr"))
                .spawn()
                .unwrap(),
            folder,
        };
        if process.comes_up() {
            return Registry::external(format!("{scheme}://{address}"), root, move || {
                process.requests()
            });
        }
        complaint = process.log("stderr");
    }
    panic!("docker-registry does not start: {complaint}");
}
