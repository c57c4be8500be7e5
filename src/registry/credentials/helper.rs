//! The `docker-credential-*` programs.

use std::process::{Output, Stdio};
use std::time::Duration;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::credential::{Credential, IDENTITY_TOKEN_USER};

const MAX_HELPER_TIME: Duration = Duration::from_secs(10);
/// The name under which `docker login` stores Docker Hub.
pub(super) const HUB_SERVER: &str = "https://index.docker.io/v1/";

/// Why a helper gave no login. No message quotes its output, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub(super) enum HelperError {
    #[error("could not be started")]
    NotStarted,
    #[error("timed out")]
    TimedOut,
    #[error("failed")]
    Failed,
    #[error("gave an answer that is not JSON")]
    NotJson,
}

/// What the helper `name` has stored for `host`, if anything.
pub(super) async fn get(
    name: &str,
    host: &str,
    timeout: Duration,
) -> Result<Option<Credential>, HelperError> {
    let child = Command::new(format!("docker-credential-{name}"))
        .arg("get")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .map_err(|_| HelperError::NotStarted)?;
    let server = if host == "docker.io" {
        HUB_SERVER
    } else {
        host
    };
    let output = tokio::time::timeout(timeout.min(MAX_HELPER_TIME), communicate(child, server))
        .await
        .map_err(|_| HelperError::TimedOut)?
        .map_err(|_| HelperError::Failed)?;
    parse_output(&output)
}

async fn communicate(mut child: Child, input: &str) -> std::io::Result<Output> {
    if let Some(mut stdin) = child.stdin.take() {
        // A helper may answer without reading.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    child.wait_with_output().await
}

fn parse_output(output: &Output) -> Result<Option<Credential>, HelperError> {
    if !output.status.success() {
        // The protocol has no other sign for a host with no login.
        if String::from_utf8_lossy(&output.stdout).contains("credentials not found") {
            return Ok(None);
        }
        return Err(HelperError::Failed);
    }
    let json: Value = serde_json::from_slice(&output.stdout).map_err(|_| HelperError::NotJson)?;
    let user = json["Username"].as_str().unwrap_or_default();
    let secret = json["Secret"].as_str().unwrap_or_default();
    if secret.is_empty() {
        return Ok(None);
    }
    if user == IDENTITY_TOKEN_USER {
        return Ok(Some(Credential::IdentityToken(secret.to_owned())));
    }
    Ok(Some(Credential::Password {
        user: user.to_owned(),
        password: secret.to_owned(),
    }))
}
