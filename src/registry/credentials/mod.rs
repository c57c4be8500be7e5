//! Credentials as Docker and Podman keep them, looked up for the host that is really contacted.

mod credential;
mod file;
mod helper;
mod repositories;

use std::time::Duration;

use reqwest::Url;

pub use credential::Credential;
pub use repositories::Repositories;

use super::notes::Notes;
use crate::image::canonical_host;
use crate::variable;
use credential::host_of;

/// One host's logins, in order of precedence. Each has its namespace, which is empty for the whole host.
#[derive(Default)]
pub struct Logins(Vec<(String, Credential)>);

impl Logins {
    /// The login for `repository`, or else the first, since another namespace may have the same account.
    pub fn get(&self, repository: &str) -> Option<&Credential> {
        let covers = |namespace: &str| {
            namespace.is_empty() || format!("{repository}/").starts_with(&format!("{namespace}/"))
        };
        let login = self.0.iter().find(|(namespace, _)| covers(namespace));
        login.or(self.0.first()).map(|(_, credential)| credential)
    }

    pub fn all(&self) -> impl Iterator<Item = &Credential> {
        self.0.iter().map(|(_, credential)| credential)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn with_host_login(mut self, for_whole_host: Option<Credential>) -> Self {
        self.0
            .extend(for_whole_host.map(|credential| (String::new(), credential)));
        self
    }
}

/// The logins for `api`'s host. A store that is damaged is reported in `notes` and skipped.
pub async fn find(api: &Url, timeout: Duration, notes: &Notes) -> Logins {
    let host = canonical_host(api.authority());
    let mut logins = Logins::default();
    let own = [
        "TAGBUOY_REGISTRY_HOST",
        "TAGBUOY_REGISTRY_USERNAME",
        "TAGBUOY_REGISTRY_PASSWORD",
    ];
    if let Some(credential) = from_variables(own, &host) {
        return logins.with_host_login(Some(credential));
    }
    for config in file::configs(notes) {
        logins.0.extend(file::namespace_logins(&config, &host));
        if let Some(name) = file::helper_name(&config, &host) {
            match helper::get(name, &host, timeout).await {
                Ok(Some(credential)) => return logins.with_host_login(Some(credential)),
                Ok(None) => {}
                Err(error) => notes.add(format!(
                    "the credential helper docker-credential-{name} {error}, so it was not used"
                )),
            }
        }
        if let Some(credential) = file::stored_credential(&config, &host) {
            return logins.with_host_login(Some(credential));
        }
    }
    let of_gitlab = from_variables(
        ["CI_REGISTRY", "CI_REGISTRY_USER", "CI_REGISTRY_PASSWORD"],
        &host,
    );
    logins.with_host_login(of_gitlab.or_else(|| from_github(api, &variable)))
}

/// The login in three variables, if the first names `host`.
fn from_variables([of_host, user, password]: [&str; 3], host: &str) -> Option<Credential> {
    if host_of(&variable(of_host)?) != host {
        return None;
    }
    Some(Credential::Password {
        user: variable(user)?,
        password: variable(password)?,
    })
}

/// `GITHUB_TOKEN` as a login, if `api` is ghcr.io or, on an Enterprise Server, that server's registry.
fn from_github(api: &Url, variable: &dyn Fn(&str) -> Option<String>) -> Option<Credential> {
    let server = variable("GITHUB_SERVER_URL")
        .or_else(|| variable("GITHUB_API_URL"))
        .map(|url| host_of(&url));
    let registry = match server.as_deref() {
        None | Some("github.com" | "api.github.com") => "ghcr.io".to_owned(),
        Some(server) => format!("containers.{server}"),
    };
    if api.scheme() != "https" || api.authority() != registry {
        return None;
    }
    Some(Credential::Password {
        user: variable("GITHUB_ACTOR").unwrap_or_else(|| "x-access-token".into()),
        password: variable("GITHUB_TOKEN")?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_github_token_goes_to_githubs_registry_alone() {
        let gets_token = |api: &str, server: Option<&str>| {
            let variable = |name: &str| {
                if name.ends_with("_URL") {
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
