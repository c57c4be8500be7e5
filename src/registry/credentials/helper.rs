//! The `docker-credential-*` programs.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tokio::io::AsyncWriteExt;

use super::Credential;

pub(super) const HUB_SERVER: &str = "https://index.docker.io/v1/";

pub(super) async fn ask_helper(
    name: &str,
    host: &str,
    timeout: Duration,
) -> Result<Option<Credential>, &'static str> {
    let mut command = tokio::process::Command::new(format!("docker-credential-{name}"));
    command
        .arg("get")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    let mut child = command.spawn().map_err(|_| "could not be started")?;
    let run = async {
        if let Some(mut stdin) = child.stdin.take() {
            // A helper may answer without reading.
            let _ = stdin
                .write_all(
                    if host == "docker.io" {
                        HUB_SERVER
                    } else {
                        host
                    }
                    .as_bytes(),
                )
                .await;
        }
        child.wait_with_output().await
    };
    let output = tokio::time::timeout(timeout, run)
        .await
        .map_err(|_| "timed out")?
        .map_err(|_| "failed")?;
    if !output.status.success() {
        return if String::from_utf8_lossy(&output.stdout).contains("credentials not found") {
            Ok(None)
        } else {
            Err("failed")
        };
    }
    let answer: Value =
        serde_json::from_slice(&output.stdout).map_err(|_| "gave an answer that is not JSON")?;
    Ok(
        match (answer["Username"].as_str(), answer["Secret"].as_str()) {
            (_, None | Some("")) => None,
            (Some("<token>"), Some(token)) => Some(Credential::IdentityToken(token.into())),
            (user, Some(password)) => Some(Credential::Password {
                user: user.unwrap_or_default().into(),
                password: password.into(),
            }),
        },
    )
}
