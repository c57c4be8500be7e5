//! The release branches and the default branch, from this clone and, where needed, its remote.

use std::sync::Arc;

use super::Project;
use super::error::{Cause, usage};
use crate::git::{Git, GitError, GitTree, Objects, Refs};
use crate::image::Release;
use crate::plan::{BranchLine, Checkout, LineChoice, Lines};

pub struct Branch {
    pub name: Arc<str>,
    pub commit: String,
    pub line: BranchLine,
    pub is_on_remote: bool,
}

#[derive(Default)]
pub struct Branches {
    /// The supported release branches by line, then the default branch.
    pub list: Vec<Branch>,
    pub local: Refs,
    /// `None` where there is no remote.
    pub remote: Option<Refs>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AskRemote {
    Never,
    /// Only when the clone is shallow or single-branch, or shows no release branch.
    IfNeeded,
    Always,
}

impl Branches {
    /// The files of each branch, in the order of `list`.
    pub fn trees<'a>(&self, git: &Git, objects: &'a Objects) -> Result<Vec<GitTree<'a>>, GitError> {
        self.list
            .iter()
            .map(|branch| GitTree::open(git, objects, &branch.commit))
            .collect()
    }

    pub fn release_count(&self) -> usize {
        self.list
            .iter()
            .filter(|branch| branch.line != BranchLine::Default)
            .count()
    }
}

impl Project {
    pub(super) fn remote(&self) -> &str {
        self.options.remote.as_deref().unwrap_or("origin")
    }

    pub(super) fn require_git(&self, what: &str) -> Result<&Git, Cause> {
        self.git.as_ref().ok_or_else(|| {
            usage(format!(
                "{what} needs a git repository; run it in one, or pass -C DIR"
            ))
        })
    }

    pub(super) fn branches(&self, git: &Git, ask: AskRemote) -> Result<Branches, Cause> {
        let remote = self.remote();
        let (local, tracked) = git.known_refs(remote)?;
        let has_remote = git.remote_url(remote).is_some();
        if !has_remote && self.options.remote.is_some() && tracked.branches.is_empty() {
            return Err(usage(format!(
                "there is no remote `{remote}`; `git remote` lists them"
            )));
        }
        let sees_releases = local
            .branches
            .keys()
            .chain(tracked.branches.keys())
            .any(|name| self.policy.file.branches.line_of(name).is_some());
        let upstream = match has_remote
            && ask != AskRemote::Never
            && (ask == AskRemote::Always || !sees_releases || git.is_partial(remote))
        {
            true => git.remote_refs(remote).map_err(|source| Cause::Remote {
                remote: remote.into(),
                source,
            })?,
            false => tracked.clone(),
        };
        let default = self.default_branch(&[&upstream, &tracked, &local]);
        let local_only = local
            .branches
            .iter()
            .filter(|(name, _)| !upstream.branches.contains_key(*name))
            .map(|entry| (entry, false));
        let mut list: Vec<Branch> = (upstream
            .branches
            .iter()
            .map(|entry| (entry, has_remote))
            .chain(local_only))
        .map(|((name, commit), is_on_remote)| {
            let line = BranchLine::of_branch(name, default.as_deref(), &self.policy);
            Branch {
                name: name.as_str().into(),
                commit: commit.clone(),
                line,
                is_on_remote,
            }
        })
        .filter(|branch| !matches!(branch.line, BranchLine::None(_)))
        .collect();
        if let Some(name) = self
            .options
            .default_branch
            .as_ref()
            .filter(|name| !list.iter().any(|branch| *branch.name == ***name))
        {
            return Err(usage(format!(
                "there is no branch `{name}`; check --default-branch"
            )));
        }
        list.sort_by_key(|branch| {
            if let BranchLine::Release(line) = branch.line {
                (false, Some(line))
            } else {
                (true, None)
            }
        });
        Ok(Branches {
            list,
            local,
            remote: has_remote.then_some(upstream),
        })
    }

    /// Makes sure that these branches' commits are in this clone.
    pub(super) fn fetch_tips<'a>(
        &self,
        git: &Git,
        commits: impl Iterator<Item = &'a str>,
    ) -> Result<(), Cause> {
        git.fetch(self.remote(), &commits.collect::<Vec<_>>())
            .map_err(|source| Cause::Remote {
                remote: self.remote().into(),
                source,
            })
    }

    fn default_branch(&self, known: &[&Refs]) -> Option<String> {
        let exists = |name: &str| known.iter().any(|refs| refs.branches.contains_key(name));
        let of_remote = || {
            known
                .iter()
                .find_map(|refs| refs.default_branch.clone())
                .filter(|name| exists(name))
        };
        let usual = || {
            ["main", "master"]
                .into_iter()
                .find(|name| exists(name))
                .map(str::to_owned)
        };
        self.options
            .default_branch
            .clone()
            .or_else(of_remote)
            .or_else(usual)
    }

    /// The line of the working tree.
    pub(super) fn current_line(&self) -> Result<BranchLine, Cause> {
        let known = self
            .git
            .as_ref()
            .map(|git| git.known_refs(self.remote()))
            .transpose()?
            .unwrap_or_default();
        let checkout = match (&self.options.branch, &self.git) {
            (Some(name), _) => {
                let name = name
                    .strip_prefix("refs/heads/")
                    .or(name.strip_prefix(&format!("{}/", self.remote())))
                    .unwrap_or(name);
                Checkout::Branch(name.to_owned())
            }
            (None, Some(git)) => git.checkout(),
            (None, None) => Checkout::NoRepository,
        };
        Ok(BranchLine::of_checkout(
            &checkout,
            self.default_branch(&[&known.1, &known.0]).as_deref(),
            &self.policy,
        ))
    }

    pub(super) fn lines(&self, branches: &Branches) -> Lines {
        let choice = match &self.options.lines[..] {
            [] if self.options.all_lines => LineChoice::All,
            [] => LineChoice::OfBranches,
            given => LineChoice::Given(given.to_vec()),
        };
        let tags = branches
            .local
            .tags
            .iter()
            .chain(branches.remote.iter().flat_map(|refs| &refs.tags));
        Lines {
            choice,
            branches: branches
                .list
                .iter()
                .map(|branch| (branch.name.clone(), branch.line.clone()))
                .collect(),
            git_tags: tags.filter_map(|tag| Release::parse(tag, "")).collect(),
        }
    }
}
