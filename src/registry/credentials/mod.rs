//! Credentials as Docker and Podman keep them, looked up for the host that is really contacted.

mod file;
mod helper;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Url;
use serde_json::Value;

use crate::image::canonical_host;
use crate::variable;
use file::{entry, files, from_entry};
use helper::ask_helper;

const HELPER_TIMEOUT: Duration = Duration::from_secs(10);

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

/// Keys are hosts or URLs.
fn host_of(key: &str) -> String {
    let rest = key.split_once("://").map_or(key, |(_, rest)| rest);
    canonical_host(rest.split('/').next().unwrap_or(rest))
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
}
