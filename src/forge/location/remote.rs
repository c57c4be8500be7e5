//! What a git remote's URL says of its server.

use crate::forge::ForgeKind;

#[derive(Clone, Copy)]
pub struct RemoteUrl<'a> {
    url: &'a str,
    /// The host with its port.
    authority: &'a str,
    pub host: &'a str,
    /// `OWNER/NAME`, with any groups or the server's own folder before it.
    pub path: &'a str,
}

impl<'a> RemoteUrl<'a> {
    /// Parses `scheme://user@host/path` or `user@host:path`.
    pub fn parse(url: &'a str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':')?,
        };
        let authority = authority.rsplit('@').next()?;
        let host = authority
            .split(':')
            .next()
            .filter(|host| !host.is_empty())?;
        // A query may hold a token.
        let path = path.split('?').next()?.trim_matches('/');
        Some(Self {
            url,
            authority,
            host,
            path: path.strip_suffix(".git").unwrap_or(path),
        })
    }

    /// The kind of forge, if the host is a well-known public one.
    pub fn public_forge(self) -> Option<ForgeKind> {
        match self.host {
            "github.com" | "ssh.github.com" => Some(ForgeKind::GitHub),
            "gitlab.com" => Some(ForgeKind::GitLab),
            "codeberg.org" | "gitea.com" => Some(ForgeKind::Gitea),
            _ => None,
        }
    }

    pub fn is_on(self, server: &str) -> bool {
        reqwest::Url::parse(server).is_ok_and(|server| server.host_str() == Some(self.host))
    }

    pub fn is_web(self) -> bool {
        self.url.starts_with("http://") || self.url.starts_with("https://")
    }

    /// The base URL of the forge's web server. The port of an SSH remote is left out.
    pub fn server(self) -> String {
        match self.url.split_once("://") {
            Some((scheme @ ("http" | "https"), _)) => format!("{scheme}://{}", self.authority),
            _ => format!("https://{}", self.host),
        }
    }
}
