//! Helm's `repositories.yaml`: the chart repositories that the user has added, and their logins.

use reqwest::Url;

use super::credential::Credential;
use super::file::helm_file;
use crate::source::{Document, TreePath};
use crate::yaml::{Node, Tree};

#[derive(Default)]
pub struct Repositories(Vec<Added>);

struct Added {
    name: String,
    url: Url,
    login: Option<Credential>,
    /// The login also goes to archives on other hosts.
    passes_login: bool,
}

impl Repositories {
    /// Empty if there is no such file. What needs it then says so.
    pub fn read() -> Self {
        let read = || {
            let bytes =
                std::fs::read(helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml")?).ok()?;
            let document = Document::new(&TreePath::stdin(), &bytes)?;
            let tree = Tree::parse_first(&document.text)?;
            Some(Self(
                tree.root()?
                    .list("repositories")
                    .filter_map(Added::read)
                    .collect(),
            ))
        };
        read().unwrap_or_default()
    }

    pub fn url_of(&self, alias: &str) -> Option<&str> {
        Some(
            self.0
                .iter()
                .find(|added| added.name == alias)?
                .url
                .as_str(),
        )
    }

    /// The login that Helm would send to `url`, which is the index or an archive of `repository`.
    pub fn login(&self, repository: &Url, url: &Url) -> Option<&Credential> {
        let is_it = |added: &&Added| {
            added.url.as_str().trim_end_matches('/') == repository.as_str().trim_end_matches('/')
        };
        let added = self.0.iter().find(is_it)?;
        added
            .login
            .as_ref()
            .filter(|_| added.passes_login || url.origin() == repository.origin())
    }
}

impl Added {
    fn read(entry: Node) -> Option<Self> {
        let filled = |key| {
            entry
                .text(key)
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        let login = filled("username").zip(filled("password"));
        Some(Self {
            name: filled("name")?,
            url: entry.text("url")?.parse().ok()?,
            login: login.map(|(user, password)| Credential::Password { user, password }),
            passes_login: entry.get("pass_credentials_all").and_then(Node::boolean) == Some(true),
        })
    }
}
