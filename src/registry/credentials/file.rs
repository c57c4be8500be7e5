//! Docker's `config.json`, and the files of Podman and Helm in its format.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use super::credential::{Credential, host_of};
use crate::registry::notes::Notes;
use crate::variable;

/// The credential stores, in order of precedence. Each is untyped JSON, so that one malformed entry
/// does not hide the others.
pub(super) fn configs(notes: &Notes) -> impl Iterator<Item = Value> {
    const VARIABLE: &str = "DOCKER_AUTH_CONFIG";
    let given = variable(VARIABLE).and_then(|text| parse(VARIABLE, text.as_bytes(), notes));
    given.into_iter().chain(
        search_paths()
            .into_iter()
            .filter_map(|path| read(&path, notes)),
    )
}

fn search_paths() -> Vec<PathBuf> {
    let paths = [
        variable("REGISTRY_AUTH_FILE").map(PathBuf::from),
        under("DOCKER_CONFIG", "config.json").or(under_home(".docker/config.json")),
        under("XDG_RUNTIME_DIR", "containers/auth.json"),
        under("XDG_CONFIG_HOME", "containers/auth.json")
            .or(under_home(".config/containers/auth.json")),
        helm_file("HELM_REGISTRY_CONFIG", "registry/config.json"),
    ];
    paths.into_iter().flatten().collect()
}

/// The file that `named_by` gives, or else the one at `relative` in Helm's config folder.
pub(super) fn helm_file(named_by: &str, relative: &str) -> Option<PathBuf> {
    let usual = if cfg!(windows) {
        under("APPDATA", "helm")
    } else if cfg!(target_os = "macos") {
        under_home("Library/Preferences/helm")
    } else {
        under_home(".config/helm")
    };
    let folder = variable("HELM_CONFIG_HOME")
        .map(PathBuf::from)
        .or(under("XDG_CONFIG_HOME", "helm"));
    let in_folder = folder.or(usual).map(|folder| folder.join(relative));
    variable(named_by).map(PathBuf::from).or(in_folder)
}

fn under(folder_variable: &str, relative: &str) -> Option<PathBuf> {
    Some(PathBuf::from(variable(folder_variable)?).join(relative))
}

fn under_home(relative: &str) -> Option<PathBuf> {
    under("HOME", relative).or(under("USERPROFILE", relative))
}

fn read(path: &Path, notes: &Notes) -> Option<Value> {
    let name = path.display().to_string();
    match std::fs::read(path) {
        Ok(bytes) => parse(&name, &bytes, notes),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            None
        }
        Err(error) => {
            notes.add(format!(
                "{name} cannot be read, so its credentials were not used: {error}"
            ));
            None
        }
    }
}

fn parse(name: &str, bytes: &[u8], notes: &Notes) -> Option<Value> {
    let config = serde_json::from_slice(bytes).ok();
    if config.is_none() {
        notes.add(format!(
            "{name} is not JSON, so its credentials were not used"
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

/// Podman's logins for parts of `host`, the narrowest first.
pub(super) fn namespace_logins(config: &Value, host: &str) -> Vec<(String, Credential)> {
    let entries = config["auths"].as_object().into_iter().flatten();
    let mut logins: Vec<_> = entries
        .filter(|(key, _)| host_of(key) == host)
        .filter_map(|(key, entry)| Some((namespace_of(key)?.to_owned(), from_entry(entry)?)))
        .collect();
    logins.sort_by_key(|(namespace, _)| Reverse(namespace.len()));
    logins
}

/// The namespace in a key such as `quay.io/acme`. The path of a URL, such as `/v1/`, is none.
fn namespace_of(key: &str) -> Option<&str> {
    let (_, path) = key.trim_end_matches('/').split_once('/')?;
    (!key.contains("://") && !matches!(path, "v1" | "v2")).then_some(path)
}

/// The entry for `host` in a table whose keys are hosts or URLs. An exact key wins.
fn entry<'a>(table: &'a Value, host: &str) -> Option<&'a Value> {
    let table = table.as_object()?;
    if let Some(value) = table.get(host) {
        return Some(value);
    }
    table
        .iter()
        .find(|(key, _)| host_of(key) == host && namespace_of(key).is_none())
        .map(|(_, value)| value)
}

fn from_entry(entry: &Value) -> Option<Credential> {
    if let Some(token) = non_empty(&entry["registrytoken"]) {
        return Some(Credential::RegistryToken(token.to_owned()));
    }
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
