//! Docker's `config.json` and Podman's `auth.json`.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use super::{Credential, host_of};
use crate::variable;

pub(super) fn files() -> Vec<PathBuf> {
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

pub(super) fn entry<'a>(table: &'a Value, host: &str) -> Option<&'a Value> {
    let table = table.as_object()?;
    table.get(host).or_else(|| {
        table
            .iter()
            .find(|(key, _)| host_of(key) == host)
            .map(|(_, value)| value)
    })
}

pub(super) fn from_entry(entry: &Value) -> Option<Credential> {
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
