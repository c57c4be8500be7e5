//! Credentials as Docker and Podman keep them, looked up for the host that is really contacted.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use reqwest::Url;
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use crate::image::canonical_host;
use crate::variable;

const HELPER_TIMEOUT: Duration = Duration::from_secs(10);
const HUB_SERVER: &str = "https://index.docker.io/v1/";

/// Has no `Debug`, so that it cannot slip into a message.
#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    Password { user: String, password: String },
    IdentityToken(String),
}

impl Credential {
    pub fn secret(&self) -> &str {
        match self {
            Self::Password {
                password: secret, ..
            }
            | Self::IdentityToken(secret) => secret,
        }
    }

    pub fn basic(&self) -> String {
        let user = if let Self::Password { user, .. } = self {
            user
        } else {
            "<token>"
        };
        BASE64_STANDARD.encode(format!("{user}:{}", self.secret()))
    }
}

/// The credential for `api`'s host. A store that cannot be read is reported through `note` and skipped.
pub async fn find(
    api: &Url,
    timeout: Duration,
    note: &(dyn Fn(String) + Sync),
) -> Option<Credential> {
    let host = canonical_host(api.authority());
    if let Some(credential) = from_variables(&host, &variable) {
        return Some(credential);
    }
    for file in files() {
        let Ok(bytes) = std::fs::read(&file) else {
            continue;
        };
        let Some(config) = crate::source::decode(&bytes)
            .and_then(|text| serde_json::from_str::<Value>(&text).ok())
        else {
            note(format!(
                "{} is not JSON, so its credentials were not used",
                file.display()
            ));
            continue;
        };
        let helper = entry(&config["credHelpers"], &host)
            .unwrap_or(&config["credsStore"])
            .as_str()
            .filter(|name| !name.is_empty());
        if let Some(name) = helper {
            match ask_helper(name, &host, timeout.min(HELPER_TIMEOUT)).await {
                Ok(Some(credential)) => return Some(credential),
                Ok(None) => {}
                Err(problem) => note(format!(
                    "the credential helper docker-credential-{name} {problem}, so it was not used"
                )),
            }
        }
        if let Some(credential) = entry(&config["auths"], &host).and_then(from_entry) {
            return Some(credential);
        }
    }
    from_github(api, &variable)
}

fn from_variables(host: &str, variable: &dyn Fn(&str) -> Option<String>) -> Option<Credential> {
    variable("TAGBUOY_REGISTRY_HOST").filter(|named| host_of(named) == host)?;
    Some(Credential::Password {
        user: variable("TAGBUOY_REGISTRY_USERNAME")?,
        password: variable("TAGBUOY_REGISTRY_PASSWORD")?,
    })
}

/// A token from an Enterprise Server is for that server's registry, not for ghcr.io.
fn from_github(api: &Url, variable: &dyn Fn(&str) -> Option<String>) -> Option<Credential> {
    let server = variable("GITHUB_SERVER_URL")
        .map(|url| host_of(&url))
        .filter(|host| host != "github.com");
    let registry = server.map_or("ghcr.io".to_owned(), |server| {
        format!("containers.{server}")
    });
    let password = variable("GITHUB_TOKEN")
        .filter(|_| api.scheme() == "https" && api.authority() == registry)?;
    Some(Credential::Password {
        user: variable("GITHUB_ACTOR").unwrap_or_else(|| "x-access-token".into()),
        password,
    })
}

fn files() -> Vec<PathBuf> {
    let under =
        |name: &str, rest: &str| variable(name).map(|folder| PathBuf::from(folder).join(rest));
    let home = |rest: &str| under("HOME", rest).or(under("USERPROFILE", rest));
    let files = [
        variable("REGISTRY_AUTH_FILE").map(PathBuf::from),
        under("DOCKER_CONFIG", "config.json").or(home(".docker/config.json")),
        under("XDG_RUNTIME_DIR", "containers/auth.json"),
        under("XDG_CONFIG_HOME", "containers/auth.json").or(home(".config/containers/auth.json")),
    ];
    files.into_iter().flatten().collect()
}

/// Keys are hosts or URLs.
fn host_of(key: &str) -> String {
    let rest = key.split_once("://").map_or(key, |(_, rest)| rest);
    canonical_host(rest.split('/').next().unwrap_or(rest))
}

fn entry<'a>(table: &'a Value, host: &str) -> Option<&'a Value> {
    let table = table.as_object()?;
    table.get(host).or_else(|| {
        table
            .iter()
            .find(|(key, _)| host_of(key) == host)
            .map(|(_, value)| value)
    })
}

fn from_entry(entry: &Value) -> Option<Credential> {
    let field = |name: &str| {
        entry[name]
            .as_str()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    };
    let decoded = field("auth").and_then(|auth| {
        String::from_utf8(
            BASE64_STANDARD_NO_PAD
                .decode(auth.trim().trim_end_matches('='))
                .ok()?,
        )
        .ok()
    });
    let pair = decoded
        .as_deref()
        .and_then(|pair| pair.split_once(':'))
        .map(|(user, password)| (user.to_owned(), password.to_owned()));
    let password = pair
        .or(field("username").zip(field("password")))
        .map(|(user, password)| Credential::Password { user, password });
    field("identitytoken")
        .map(Credential::IdentityToken)
        .or(password)
}

async fn ask_helper(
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_github_token_goes_to_githubs_registry_alone() {
        let gets_token = |api: &str, server: Option<&str>| {
            let variable = |name: &str| {
                if name == "GITHUB_SERVER_URL" {
                    server.map(str::to_owned)
                } else {
                    Some("t".to_owned())
                }
            };
            from_github(&Url::parse(api).unwrap(), &variable).is_some()
        };
        assert!(gets_token("https://ghcr.io/v2/", None));
        assert!(gets_token(
            "https://containers.git.example.com/v2/",
            Some("https://git.example.com")
        ));
        assert!(!gets_token(
            "https://ghcr.io/v2/",
            Some("https://git.example.com")
        ));
        assert!(
            !gets_token("http://ghcr.io/v2/", None)
                && !gets_token("https://ghcr.io.example.com/v2/", None)
        );
    }

    #[test]
    fn docker_hub_is_found_under_each_alias() {
        for key in [HUB_SERVER, "docker.io", "registry-1.docker.io"] {
            let auths = serde_json::json!({key: {"auth": "dTpwOnE="}});
            assert_eq!(
                entry(&auths, "docker.io")
                    .and_then(from_entry)
                    .unwrap()
                    .secret(),
                "p:q"
            );
        }
    }
}
