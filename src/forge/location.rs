//! Which API, repository and token to use.

use reqwest::Url;

use crate::image::is_loopback;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LocationError {
    #[error("--pr needs a token: set GITHUB_TOKEN")]
    Token,
    #[error("the repository on GitHub is not known: set GITHUB_REPOSITORY to OWNER/NAME")]
    Repository,
    #[error(
        "the remote is on {0}; if that is a GitHub Enterprise Server, set GITHUB_SERVER_URL, and otherwise use --push"
    )]
    OtherHost(String),
    #[error("GITHUB_API_URL or GITHUB_SERVER_URL is not an https:// URL")]
    Url,
}

/// `OWNER/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepositoryName {
    pub owner: String,
    pub name: String,
}

impl RepositoryName {
    fn parse(path: &str) -> Option<Self> {
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let path = path.trim_matches('/');
        let (owner, name) = path.strip_suffix(".git").unwrap_or(path).split_once('/')?;
        if !is_name(owner) || !is_name(name) {
            return None;
        }
        Some(Self {
            owner: owner.into(),
            name: name.into(),
        })
    }
}

impl std::fmt::Display for RepositoryName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// `OWNER/NAME`, with any groups, of a remote that is on a server.
pub fn hosted_path(url: &str) -> Option<String> {
    let path = Remote::parse(url)?.path.trim_matches('/');
    Some(path.strip_suffix(".git").unwrap_or(path).to_owned())
}

#[derive(Clone, Copy)]
struct Remote<'a> {
    host: &'a str,
    path: &'a str,
}

impl<'a> Remote<'a> {
    /// From `scheme://user@host/path` or `user@host:path`.
    fn parse(url: &'a str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        if host.is_empty() {
            return None;
        }
        Some(Self { host, path })
    }
}

pub struct Location {
    pub(super) api: Url,
    pub(super) repository: RepositoryName,
    pub(super) token: Option<String>,
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Location {
    pub fn find(remote_url: Option<&str>, variable: Variables) -> Result<Self, LocationError> {
        token(variable).ok_or(LocationError::Token)?;
        Self::for_reading(remote_url, variable)
    }

    /// A public repository's releases need no token.
    pub fn for_reading(
        remote_url: Option<&str>,
        variable: Variables,
    ) -> Result<Self, LocationError> {
        let remote = remote_url.and_then(Remote::parse);
        Ok(Self {
            token: token(variable),
            repository: repository(remote, variable).ok_or(LocationError::Repository)?,
            api: api(remote, variable)?,
        })
    }
}

fn token(variable: Variables) -> Option<String> {
    let token = variable("GITHUB_TOKEN").or(variable("GH_TOKEN"))?;
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    Some(token.to_owned())
}

fn enterprise_server(variable: Variables) -> Option<String> {
    let url = variable("GITHUB_SERVER_URL")?
        .trim_end_matches('/')
        .to_owned();
    Some(url).filter(|url| url != "https://github.com")
}

/// A workflow can check out another repository than its own, and the branches go where the remote is.
fn repository(remote: Option<Remote>, variable: Variables) -> Option<RepositoryName> {
    let server = enterprise_server(variable).unwrap_or("https://github.com".into());
    if let Some(remote) = remote
        && Url::parse(&server).is_ok_and(|server| server.host_str() == Some(remote.host))
        && let Some(name) = RepositoryName::parse(remote.path)
    {
        return Some(name);
    }
    match variable("GITHUB_REPOSITORY") {
        Some(named) => RepositoryName::parse(&named),
        None => RepositoryName::parse(remote?.path),
    }
}

/// The API is never guessed from the remote, which would hand the token to any host.
fn api(remote: Option<Remote>, variable: Variables) -> Result<Url, LocationError> {
    let named =
        variable("GITHUB_API_URL").or(enterprise_server(variable).map(|server| server + "/api/v3"));
    if named.is_none()
        && variable("GITHUB_REPOSITORY").is_none()
        && let Some(Remote { host, .. }) = remote
        && !matches!(host, "github.com" | "ssh.github.com")
    {
        return Err(LocationError::OtherHost(host.into()));
    }
    let url = Url::parse(named.as_deref().unwrap_or("https://api.github.com"))
        .map_err(|_| LocationError::Url)?;
    let is_private =
        url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url.authority()));
    if url.password().is_some() || !is_private {
        return Err(LocationError::Url);
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_goes_only_to_a_named_or_the_public_api() {
        let api = |remote: &str, server: Option<&str>| {
            let variable = |name: &str| match name {
                "GITHUB_TOKEN" => Some("t".to_owned()),
                "GITHUB_SERVER_URL" => server.map(str::to_owned),
                _ => None,
            };
            Location::find(Some(remote), &variable)
                .map(|found| format!("{} {}", found.api, found.repository))
        };
        assert_eq!(
            api("git@github.com:acme/ccm.git", None).unwrap(),
            "https://api.github.com/ acme/ccm"
        );
        assert_eq!(
            api(
                "https://u:p@git.example.com/acme/ccm",
                Some("https://git.example.com")
            )
            .unwrap(),
            "https://git.example.com/api/v3 acme/ccm"
        );
        assert_eq!(
            api("https://git.example.com/acme/ccm", None),
            Err(LocationError::OtherHost("git.example.com".into()))
        );
        assert_eq!(api("/srv/ccm.git", None), Err(LocationError::Repository));
    }

    #[test]
    fn pull_requests_go_to_the_repository_that_gets_the_branches() {
        let variable = |name: &str| match name {
            "GITHUB_TOKEN" => Some("t".to_owned()),
            "GITHUB_REPOSITORY" => Some("acme/workflows".to_owned()),
            _ => None,
        };
        let name = |remote| {
            Location::find(Some(remote), &variable)
                .unwrap()
                .repository
                .name
        };
        assert_eq!(name("https://github.com/acme/ccm"), "ccm");
        assert_eq!(name("ssh-alias:acme/ccm"), "workflows");
    }
}
