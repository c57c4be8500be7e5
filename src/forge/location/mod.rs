//! Which forge, API, repository and token to use.
//!
//! A token goes only to a server that the CI or the user names for that kind of forge, or to its
//! public one. A remote's host alone could be anyone's.

mod remote;

use reqwest::Url;

use super::ForgeKind;
use crate::net;
use remote::RemoteUrl;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LocationError {
    #[error("--pr needs a token: set {0}")]
    Token(&'static str),
    #[error(
        "GitLab's job token cannot open merge requests: set GITLAB_TOKEN to an access token with the scope `api`, or use --push"
    )]
    JobToken,
    #[error("the repository on {0} is not known: {1}")]
    Repository(ForgeKind, &'static str),
    #[error(
        "the remote is on {0}; pass --forge gitlab or --forge gitea, or for a GitHub Enterprise Server set GITHUB_SERVER_URL"
    )]
    OtherHost(String),
    #[error("{0} is not an https:// URL, or holds a login")]
    Url(&'static str),
}

/// `OWNER/NAME`, with any groups, of a remote that is on a server.
pub fn hosted_path(url: &str) -> Option<String> {
    Some(RemoteUrl::parse(url)?.path.to_owned())
}

pub struct Location {
    pub(super) kind: ForgeKind,
    pub(super) api: Url,
    /// `OWNER/NAME`; on GitLab with any groups, or the project's number.
    pub repository: String,
    pub(super) token: Option<String>,
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Location {
    /// Finds the forge on which to open pull requests. `kind` is the value of `--forge`.
    pub fn find(
        kind: Option<ForgeKind>,
        remote_url: Option<&str>,
        variable: Variables,
    ) -> Result<Self, LocationError> {
        let remote = remote_url.and_then(RemoteUrl::parse);
        match kind.unwrap_or_else(|| likely_kind(remote, variable)) {
            ForgeKind::GitLab => gitlab(remote, variable),
            ForgeKind::Gitea => gitea(remote, variable),
            ForgeKind::GitHub => {
                if kind.is_none()
                    && let Some(remote) = remote
                    && is_on_another_server(remote, variable)
                {
                    return Err(LocationError::OtherHost(remote.host.into()));
                }
                let location = Self::on_github(remote_url, variable);
                let is_elsewhere = matches!(location, Err(LocationError::OtherHost(_)));
                if !is_elsewhere && token(&GITHUB_TOKENS, variable).is_none() {
                    return Err(LocationError::Token("GITHUB_TOKEN"));
                }
                location
            }
        }
    }

    /// Finds the repository on GitHub. The token is optional, since public releases need none.
    pub fn on_github(remote_url: Option<&str>, variable: Variables) -> Result<Self, LocationError> {
        let remote = remote_url.and_then(RemoteUrl::parse);
        let server = variable("GITHUB_SERVER_URL").map(|url| url.trim_end_matches('/').to_owned());
        let server = server.filter(|url| url != GITHUB);
        let named_api =
            variable("GITHUB_API_URL").or(server.as_ref().map(|server| format!("{server}/api/v3")));
        let named = variable("GITHUB_REPOSITORY");
        if named_api.is_none()
            && named.is_none()
            && let Some(remote) =
                remote.filter(|remote| remote.public_forge() != Some(ForgeKind::GitHub))
        {
            return Err(LocationError::OtherHost(remote.host.into()));
        }
        // A workflow can check out another repository than its own, and the branches go where the remote is.
        let on_server = remote.filter(|remote| remote.is_on(server.as_deref().unwrap_or(GITHUB)));
        let repository = on_server.and_then(|remote| owner_and_name(remote.path));
        let repository = repository
            .or_else(|| owner_and_name(named.as_deref().or(remote.map(|remote| remote.path))?));
        Ok(Self {
            kind: ForgeKind::GitHub,
            repository: repository.ok_or(LocationError::Repository(
                ForgeKind::GitHub,
                "set GITHUB_REPOSITORY to OWNER/NAME",
            ))?,
            api: secure_url(
                named_api.as_deref().unwrap_or("https://api.github.com"),
                "GITHUB_API_URL or GITHUB_SERVER_URL",
            )?,
            token: token(&GITHUB_TOKENS, variable),
        })
    }

    pub(super) fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    /// The variables that the user should check when the forge refuses the token.
    pub fn settings(&self) -> &'static str {
        match self.kind {
            ForgeKind::GitHub => "GITHUB_TOKEN and GITHUB_REPOSITORY",
            ForgeKind::GitLab => "GITLAB_TOKEN",
            ForgeKind::Gitea => "GITEA_TOKEN",
        }
    }
}

const GITHUB: &str = "https://github.com";
const GITHUB_TOKENS: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];
const ADD_REMOTE: &str = "the remote's URL must name it";

/// Guesses the forge, from the remote first and then from the CI. The CI alone can mislead: Gitea's
/// runners set GitHub's variables too, and a GitLab pipeline may work on a repository elsewhere.
fn likely_kind(remote: Option<RemoteUrl>, variable: Variables) -> ForgeKind {
    let is_on_enterprise = remote
        .zip(variable("GITHUB_SERVER_URL"))
        .is_some_and(|(remote, server)| remote.is_on(&server));
    match remote.and_then(RemoteUrl::public_forge) {
        Some(kind) => kind,
        None if is_gitea_runner(variable) => ForgeKind::Gitea,
        None if variable("GITLAB_CI").is_some() && !is_on_enterprise => ForgeKind::GitLab,
        None => ForgeKind::GitHub,
    }
}

/// Whether the branches would go to another server than the one that GitHub's variables name.
fn is_on_another_server(remote: RemoteUrl, variable: Variables) -> bool {
    if remote.public_forge() == Some(ForgeKind::GitHub) {
        return is_gitea_runner(variable);
    }
    let mut named = ["GITHUB_SERVER_URL", "GITHUB_API_URL"]
        .into_iter()
        .filter_map(variable);
    // For SSH, the host may be an alias.
    remote.is_web() && !named.any(|server| remote.is_on(&server))
}

fn is_gitea_runner(variable: Variables) -> bool {
    variable("GITEA_ACTIONS")
        .or(variable("FORGEJO_ACTIONS"))
        .is_some()
}

/// The API that the CI names, unless the remote is on another, public forge.
fn ci_api_for_remote(api: Option<String>, remote: Option<RemoteUrl>) -> Option<String> {
    api.filter(|api| {
        remote.is_none_or(|remote| remote.public_forge().is_none() || remote.is_on(api))
    })
}

fn gitea(remote: Option<RemoteUrl>, variable: Variables) -> Result<Location, LocationError> {
    let unknown = || LocationError::Repository(ForgeKind::Gitea, ADD_REMOTE);
    let of_runner = |name: &str| variable(name).filter(|_| is_gitea_runner(variable));
    let named_api = of_runner("GITHUB_SERVER_URL")
        .map(|server| format!("{}/api/v1", server.trim_end_matches('/')));
    let named_api = ci_api_for_remote(named_api.or(of_runner("GITHUB_API_URL")), remote);
    // On a Gitea runner, GITHUB_TOKEN holds Gitea's token.
    let of_job = named_api
        .as_ref()
        .and_then(|_| token(&["GITHUB_TOKEN"], variable));
    let token = token(&["GITEA_TOKEN", "FORGEJO_TOKEN"], variable).or(of_job);

    // Gitea may be served under a path prefix, which is everything before `OWNER/NAME`.
    let path = remote
        .map(|remote| remote.path.to_owned())
        .or(of_runner("GITHUB_REPOSITORY"))
        .ok_or_else(unknown)?;
    let (folder, repository) =
        path.split_at(path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1));
    let api = named_api.or(remote.map(|remote| format!("{}/{folder}api/v1", remote.server())));
    Ok(Location {
        kind: ForgeKind::Gitea,
        token: Some(token.ok_or(LocationError::Token("GITEA_TOKEN"))?),
        api: secure_url(&api.ok_or_else(unknown)?, "Gitea's address")?,
        repository: owner_and_name(repository).ok_or_else(unknown)?,
    })
}

fn gitlab(remote: Option<RemoteUrl>, variable: Variables) -> Result<Location, LocationError> {
    let job_token = token(&["CI_JOB_TOKEN"], variable);
    let token = match token(&["GITLAB_TOKEN"], variable) {
        token if token == job_token && token.is_some() => return Err(LocationError::JobToken),
        None if job_token.is_some() => return Err(LocationError::JobToken),
        token => token.ok_or(LocationError::Token("GITLAB_TOKEN"))?,
    };
    let unknown = || LocationError::Repository(ForgeKind::GitLab, ADD_REMOTE);
    let named_api = ci_api_for_remote(variable("CI_API_V4_URL"), remote);
    let own_path = named_api.as_ref().and_then(|_| variable("CI_PROJECT_PATH"));
    // GitLab may be served under a path prefix.
    let folder = named_api.as_ref().and_then(|api| {
        api.splitn(4, '/')
            .nth(3)?
            .trim_end_matches('/')
            .strip_suffix("api/v4")
    });
    let path = remote.map(|remote| {
        remote
            .path
            .strip_prefix(folder.unwrap_or_default())
            .unwrap_or(remote.path)
    });
    let repository = match path {
        Some(path) if Some(path) != own_path.as_deref() => Some(path.to_owned()),
        // The project's id is preferred, since it survives a rename or a transfer.
        _ => variable("CI_PROJECT_ID").or(own_path.clone()),
    };
    let api = named_api.or(remote.map(|remote| format!("{}/api/v4", remote.server())));
    Ok(Location {
        kind: ForgeKind::GitLab,
        api: secure_url(&api.ok_or_else(unknown)?, "GitLab's address")?,
        repository: repository
            .filter(|path| is_path(path))
            .ok_or_else(unknown)?,
        token: Some(token),
    })
}

fn token(names: &[&str], variable: Variables) -> Option<String> {
    let token = names.iter().find_map(|name| variable(name))?;
    let token = token.trim();
    let is_valid = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    is_valid.then(|| token.to_owned())
}

fn is_path(path: &str) -> bool {
    path.split('/').all(|step| {
        !step.trim_matches('.').is_empty()
            && step
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    })
}

fn owner_and_name(path: &str) -> Option<String> {
    let path = path.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    (is_path(path) && path.matches('/').count() == 1).then(|| path.to_owned())
}

/// Parses an API's address, which must be HTTPS or loopback. `source` names it in the error.
fn secure_url(address: &str, source: &'static str) -> Result<Url, LocationError> {
    net::secure_url(address).ok_or(LocationError::Url(source))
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
            Location::find(None, Some(remote), &variable)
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
        assert!(matches!(
            api("/srv/ccm.git", None),
            Err(LocationError::Repository(..))
        ));
    }

    #[test]
    fn pull_requests_go_to_the_repository_that_gets_the_branches() {
        let variable = |name: &str| match name {
            "GITHUB_TOKEN" => Some("t".to_owned()),
            "GITHUB_REPOSITORY" => Some("acme/workflows".to_owned()),
            _ => None,
        };
        let name = |remote| {
            Location::find(None, Some(remote), &variable)
                .unwrap()
                .repository
        };
        assert_eq!(name("https://github.com/acme/ccm"), "acme/ccm");
        assert_eq!(name("ssh-alias:acme/ccm"), "acme/workflows");
    }

    #[test]
    fn each_token_goes_to_its_own_kind_of_forge() {
        let find = |kind, remote: &str, variables: &str| {
            let variable = |name: &str| {
                variables
                    .split(' ')
                    .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            let found = Location::find(kind, Some(remote), &variable)?;
            Ok(format!(
                "{} {} {}",
                found.api,
                found.repository,
                found.token.unwrap()
            ))
        };
        let all = "GITHUB_TOKEN=hub GITLAB_TOKEN=lab GITEA_TOKEN=tea";
        let runner = "GITEA_ACTIONS=true GITHUB_SERVER_URL=https://a.example GITHUB_TOKEN=job";
        let pipeline = "GITLAB_CI=true CI_API_V4_URL=https://a.example/api/v4 CI_PROJECT_ID=7 CI_PROJECT_PATH=a/b CI_JOB_TOKEN=job";
        let gitea = Some(ForgeKind::Gitea);
        for (kind, remote, variables, expected) in [
            (
                None,
                "git@gitlab.com:a/b/c.git",
                all,
                Ok("https://gitlab.com/api/v4 a/b/c lab"),
            ),
            (
                None,
                "https://codeberg.org/a/b",
                all,
                Ok("https://codeberg.org/api/v1 a/b tea"),
            ),
            (
                None,
                "https://gitlab.example/a/b",
                all,
                Err(LocationError::OtherHost("gitlab.example".into())),
            ),
            (
                gitea,
                "https://a.example:8443/git/a/b.git",
                all,
                Ok("https://a.example:8443/git/api/v1 a/b tea"),
            ),
            (
                gitea,
                "ssh://git@a.example:2222/a/b",
                all,
                Ok("https://a.example/api/v1 a/b tea"),
            ),
            (
                gitea,
                "https://a.example/a/b",
                "GITHUB_TOKEN=hub",
                Err(LocationError::Token("GITEA_TOKEN")),
            ),
            (
                gitea,
                "http://a.example/a/b",
                all,
                Err(LocationError::Url("Gitea's address")),
            ),
            (
                None,
                "https://a.example/a/b",
                runner,
                Ok("https://a.example/api/v1 a/b job"),
            ),
            (
                None,
                "https://codeberg.org/a/b",
                runner,
                Err(LocationError::Token("GITEA_TOKEN")),
            ),
            (
                None,
                "https://a.example/a/b",
                pipeline,
                Err(LocationError::JobToken),
            ),
            (
                None,
                "https://a.example/a/b",
                &format!("{pipeline} GITLAB_TOKEN=job"),
                Err(LocationError::JobToken),
            ),
            (
                None,
                "https://a.example/a/b",
                &format!("{pipeline} {all}"),
                Ok("https://a.example/api/v4 7 lab"),
            ),
            (
                None,
                "https://a.example/a/c",
                &format!("{pipeline} {all}"),
                Ok("https://a.example/api/v4 a/c lab"),
            ),
            (
                None,
                "https://a.example/x/a/b",
                &format!("{pipeline} {all}"),
                Ok("https://a.example/api/v4 x/a/b lab"),
            ),
            (
                None,
                "https://a.example/a/b",
                "GITHUB_REPOSITORY=a/b GITHUB_TOKEN=hub",
                Err(LocationError::OtherHost("a.example".into())),
            ),
            (
                None,
                "https://github.com/a/b",
                runner,
                Err(LocationError::OtherHost("github.com".into())),
            ),
            (
                None,
                "https://github.com/a/b",
                &format!("{pipeline} {all}"),
                Ok("https://api.github.com/ a/b hub"),
            ),
        ] {
            assert_eq!(
                find(kind, remote, variables),
                expected.map(str::to_owned),
                "{remote} {variables}"
            );
        }
    }
}
