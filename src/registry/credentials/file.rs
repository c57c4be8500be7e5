//! Docker's `config.json` and Podman's `auth.json`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use super::{Credential, host_of};
use crate::registry::notes::Notes;
use crate::variable;

/// The files that may hold credentials, the one that wins first.
pub(super) fn search_paths() -> Vec<PathBuf> {
    let paths = [
        variable("REGISTRY_AUTH_FILE").map(PathBuf::from),
        under("DOCKER_CONFIG", "config.json").or(under_home(".docker/config.json")),
        under("XDG_RUNTIME_DIR", "containers/auth.json"),
        under("XDG_CONFIG_HOME", "containers/auth.json")
            .or(under_home(".config/containers/auth.json")),
    ];
    paths.into_iter().flatten().collect()
}

fn under(folder_variable: &str, relative: &str) -> Option<PathBuf> {
    Some(PathBuf::from(variable(folder_variable)?).join(relative))
}

fn under_home(relative: &str) -> Option<PathBuf> {
    under("HOME", relative).or(under("USERPROFILE", relative))
}

/// The file's JSON, as a loose value: one odd entry must not spoil the others.
pub(super) fn read(path: &Path, notes: &Notes) -> Option<Value> {
    let config = match std::fs::read_to_string(path) {
        Ok(text) => serde_json::from_str(&text).ok(),
        // What is not UTF-8 is not JSON.
        Err(error) if error.kind() == ErrorKind::InvalidData => None,
        Err(_) => return None,
    };
    if config.is_none() {
        notes.add(format!(
            "{} is not JSON, so its credentials were not used",
            path.display()
        ));
    }
    config
}

/// The helper for `host`. An empty name in `credHelpers` turns `credsStore` off for it.
pub(super) fn helper_name<'a>(config: &'a Value, host: &str) -> Option<&'a str> {
    let name = entry(&config["credHelpers"], host).unwrap_or(&config["credsStore"]);
    non_empty(name)
}

pub(super) fn stored_credential(config: &Value, host: &str) -> Option<Credential> {
    from_entry(entry(&config["auths"], host)?)
}

/// Keys are hosts or URLs, and an exact one wins.
fn entry<'a>(table: &'a Value, host: &str) -> Option<&'a Value> {
    let table = table.as_object()?;
    if let Some(value) = table.get(host) {
        return Some(value);
    }
    table
        .iter()
        .find(|(key, _)| host_of(key) == host)
        .map(|(_, value)| value)
}

fn from_entry(entry: &Value) -> Option<Credential> {
    if let Some(token) = non_empty(&entry["identitytoken"]) {
        return Some(Credential::IdentityToken(token.to_owned()));
    }
    if let Some(credential) = non_empty(&entry["auth"]).and_then(decode_auth) {
        return Some(credential);
    }
    Some(Credential::Password {
        user: non_empty(&entry["username"])?.to_owned(),
        password: non_empty(&entry["password"])?.to_owned(),
    })
}

/// `user:password` in base64, padded or not.
fn decode_auth(auth: &str) -> Option<Credential> {
    let unpadded = auth.trim().trim_end_matches('=');
    let bytes = BASE64_STANDARD_NO_PAD.decode(unpadded).ok()?;
    let (user, password) = str::from_utf8(&bytes).ok()?.split_once(':')?;
    Some(Credential::Password {
        user: user.to_owned(),
        password: password.to_owned(),
    })
}

fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::super::helper::HUB_SERVER;
    use super::*;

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
