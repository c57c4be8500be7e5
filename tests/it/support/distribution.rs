//! CNCF distribution (`docker-registry`) on a free loopback port.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::process::Process;
use super::registry::{PASSWORD, Registry, USER};
use super::tls::Identity;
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
    let Identity {
        authority,
        certificate,
        key,
    } = Identity::new();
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
    Some((registry, authority))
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
        let mut command = Command::new(program);
        command
            .arg("serve")
            .arg(file)
            .env_clear()
            .env("OTEL_TRACES_EXPORTER", "none");
        let mut process = Process::start(&mut command, folder);
        if process.comes_up(|process| process.log("stderr").contains("listening on")) {
            return Registry::external(format!("{scheme}://{address}"), Some(root), move || {
                process.requests()
            });
        }
        complaint = process.log("stderr");
    }
    panic!("docker-registry does not start: {complaint}");
}
