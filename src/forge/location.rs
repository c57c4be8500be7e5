//! Which API, repository and token to use.

use reqwest::Url;

use crate::image::is_loopback;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LocationError {
    #[error("--pr needs a token: set GITHUB_TOKEN")]
    Token,
    #[error("--pr needs to know the repository: set GITHUB_REPOSITORY to OWNER/NAME")]
    Repository,
    #[error(
        "the remote is on {0}; if that is a GitHub Enterprise Server, set GITHUB_SERVER_URL, and otherwise use --push"
    )]
    OtherHost(String),
    #[error("GITHUB_API_URL or GITHUB_SERVER_URL is not an https:// URL")]
    Url,
}

pub struct Location {
    pub(super) api: Url,
    pub(super) owner: String,
    pub(super) name: String,
    pub(super) token: String,
}

impl Location {
    /// The API is never guessed from the remote, which would hand the token to any host.
    pub fn find(
        remote_url: Option<&str>,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, LocationError> {
        let token = variable("GITHUB_TOKEN")
            .or(variable("GH_TOKEN"))
            .map(|token| token.trim().to_owned());
        let token = token
            .filter(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()))
            .ok_or(LocationError::Token)?;
        let remote = remote_url.and_then(host_and_path);
        let named = variable("GITHUB_REPOSITORY");
        let server = variable("GITHUB_SERVER_URL")
            .map(|url| url.trim_end_matches('/').to_owned())
            .filter(|url| url != "https://github.com");
        // A workflow can check out another repository than its own, and the branches go where the remote is.
        let server_host = server.as_deref().map_or(Some("github.com".into()), |url| {
            Some(Url::parse(url).ok()?.host_str()?.to_owned())
        });
        let on_server = remote
            .filter(|(host, _)| Some(*host) == server_host.as_deref())
            .and_then(|(_, path)| split_path(path));
        let (owner, name) = on_server
            .or(named
                .as_deref()
                .or(remote.map(|(_, path)| path))
                .and_then(split_path))
            .ok_or(LocationError::Repository)?;
        let api = match (
            variable("GITHUB_API_URL").or(server.map(|server| server + "/api/v3")),
            remote,
        ) {
            (Some(api), _) => api,
            (None, Some((host, _)))
                if !matches!(host, "github.com" | "ssh.github.com") && named.is_none() =>
            {
                return Err(LocationError::OtherHost(host.into()));
            }
            (None, _) => "https://api.github.com".to_owned(),
        };
        let is_safe = |url: &Url| {
            url.password().is_none()
                && (url.scheme() == "https"
                    || (url.scheme() == "http" && is_loopback(url.authority())))
        };
        let api = Url::parse(&api)
            .ok()
            .filter(is_safe)
            .ok_or(LocationError::Url)?;
        Ok(Self {
            api,
            owner: owner.into(),
            name: name.into(),
            token,
        })
    }
}

pub fn owner_and_name(remote_url: &str) -> Option<(&str, &str)> {
    split_path(host_and_path(remote_url)?.1)
}

/// From `scheme://user@host/path` or `user@host:path`.
fn host_and_path(remote_url: &str) -> Option<(&str, &str)> {
    let (authority, path) = remote_url
        .split_once("://")
        .map_or(remote_url.split_once(':'), |(_, rest)| rest.split_once('/'))?;
    Some((
        authority
            .rsplit('@')
            .next()?
            .split(':')
            .next()
            .filter(|host| !host.is_empty())?,
        path,
    ))
}

fn split_path(path: &str) -> Option<(&str, &str)> {
    let path = path.trim_matches('/');
    let is_name = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    path.strip_suffix(".git")
        .unwrap_or(path)
        .split_once('/')
        .filter(|(owner, name)| is_name(owner) && is_name(name))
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
                .map(|found| format!("{} {}/{}", found.api, found.owner, found.name))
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
        let name = |remote| Location::find(Some(remote), &variable).unwrap().name;
        assert_eq!(name("https://github.com/acme/ccm"), "ccm");
        assert_eq!(name("ssh-alias:acme/ccm"), "workflows");
    }
}
