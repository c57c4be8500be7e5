//! Listing the project's git tags, from the remote too where the clone lacks them.

use std::collections::BTreeMap;

use super::Checkout;
use crate::config::Component;
use crate::git::GitError;
use crate::history::Release;
use crate::image::{Exact, Line};

/// Why the last releases could not be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("what the last releases moved, and what they left, was not learned: {0}")]
pub struct Unlearned(String);

impl Unlearned {
    pub const REMEDY: &str =
        "fetch the release tags with their files, as `git fetch --unshallow --tags` does";

    pub fn cause(&self) -> &str {
        &self.0
    }

    pub fn note(&self) -> String {
        format!("{self}\nso structure alone decided; {}", Self::REMEDY)
    }
}

impl From<GitError> for Unlearned {
    fn from(error: GitError) -> Self {
        Self(error.to_string())
    }
}

/// The project's git tags, with their commits.
pub struct GitTags {
    commits: BTreeMap<String, String>,
    /// Why some may be missing.
    pub gap: Option<Unlearned>,
    /// Whether the clone may be given the files of a release. No ref moves for that.
    pub may_fetch: bool,
}

impl GitTags {
    /// Those of this clone, for a command that fetches nothing.
    pub fn local(checkout: &Checkout) -> Self {
        let listed = checkout.git.as_ref().map(|git| git.tag_commits(None));
        let (commits, gap) = match listed.transpose() {
            Ok(commits) => (commits.unwrap_or_default(), None),
            Err(error) => (BTreeMap::new(), Some(error.into())),
        };
        Self {
            commits,
            gap,
            may_fetch: false,
        }
    }

    /// With the remote's, if the clone was made without them.
    pub fn all(checkout: &Checkout) -> Self {
        let mut tags = Self {
            may_fetch: true,
            ..Self::local(checkout)
        };
        let remote = checkout.remote();
        match checkout
            .git
            .as_ref()
            .filter(|git| git.may_lack_tags(remote))
        {
            None => {}
            Some(git) if git.remote_url(remote).is_none() => {
                tags.gap = Some(Unlearned(format!(
                    "this clone is shallow, and has no remote `{remote}`"
                )));
            }
            Some(git) => match git.tag_commits(Some(remote)) {
                Ok(commits) => tags.commits.extend(commits),
                Err(error) => tags.gap = Some(error.into()),
            },
        }
        tags
    }

    pub fn is_empty(&self) -> bool {
        self.commits.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.commits.keys().cloned().collect()
    }

    /// The name and commit of the newest release of each supported line that is not withdrawn.
    pub fn newest_of_lines(&self, component: &Component) -> BTreeMap<Line, (Exact, &str, &str)> {
        let mut releases = Vec::new();
        for (tag, commit) in &self.commits {
            if let Some(version) = component.version_of_git_tag(tag)
                && version.is_stable()
                && component.supports(version.line())
                && !component.withdraws(version.version, "")
            {
                releases.push((version, tag.as_str(), commit.as_str()));
            }
        }
        releases.sort();
        releases
            .into_iter()
            .map(|release| (release.0.line(), release))
            .collect()
    }

    pub fn releases(&self, component: &Component) -> Vec<Release> {
        let release = |(tag, commit): (&String, &String)| {
            Some(Release {
                version: component.version_of_git_tag(tag)?,
                commit: commit.clone(),
            })
        };
        self.commits.iter().filter_map(release).collect()
    }
}
