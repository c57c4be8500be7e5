//! The release branches and the default branch, from this clone and, where needed, its remote.

use std::sync::Arc;

use super::{Cause, Context, usage};
use crate::config::Policy;
use crate::finding::{Finding, Rule};
use crate::git::{CommitTree, Git, GitError, KnownRefs, ObjectReader, Refs};
use crate::plan::{BranchLine, Revision};

/// A branch that has a line.
pub struct Branch {
    pub name: Arc<str>,
    pub commit: String,
    pub revision: Revision,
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
    /// There are none outside a repository.
    pub fn find(context: Context, ask: AskRemote) -> Result<Self, Cause> {
        let Context {
            checkout, policy, ..
        } = context;
        let Some(git) = &checkout.git else {
            return Ok(Self::default());
        };
        let known = checkout.known_refs()?;
        let has_remote = checkout.remote_url().is_some();
        if let Some(remote) = &checkout.named_remote
            && !has_remote
            && known.tracked.branches.is_empty()
        {
            return Err(usage(format!(
                "there is no remote `{remote}`; `git remote` lists them"
            )));
        }
        let must_ask = match ask {
            AskRemote::Never => false,
            AskRemote::IfNeeded => {
                !shows_release_branch(&known, policy) || git.is_partial(checkout.remote())
            }
            AskRemote::Always => true,
        };
        let upstream = if has_remote && must_ask {
            git.remote_refs(checkout.remote())
                .map_err(checkout.unreachable())?
        } else {
            known.tracked.clone()
        };
        let default = checkout.default_branch(&[&upstream, &known.tracked, &known.local]);

        // The remote's tip counts where there is one.
        let mut tips = known.local.branches.clone();
        tips.extend(upstream.branches.clone());
        let mut list = Vec::new();
        for (name, commit) in tips {
            let revision = Revision::branch(&name, default.as_deref());
            if let Ok(line) = revision.any_line(policy.components()) {
                let is_on_remote = has_remote && upstream.branches.contains_key(&name);
                list.push(Branch {
                    name: name.into(),
                    commit,
                    revision,
                    line,
                    is_on_remote,
                });
            }
        }
        list.sort_by_key(|branch| branch.line);

        if let Some(name) = &checkout.named_default_branch
            && list.iter().all(|branch| *branch.name != **name)
        {
            return Err(usage(format!(
                "there is no branch `{name}`; check --default-branch"
            )));
        }
        Ok(Self {
            list,
            local: known.local,
            remote: has_remote.then_some(upstream),
        })
    }

    /// The files of each branch, in the order of `list`.
    pub fn trees<'a>(
        &self,
        git: &Git,
        objects: &'a ObjectReader,
    ) -> Result<Vec<CommitTree<'a>>, GitError> {
        self.list
            .iter()
            .map(|branch| CommitTree::open(git, objects, &branch.commit))
            .collect()
    }

    /// A project need have no release branch, but a pattern that matches none is likely a slip.
    pub fn unmatched_patterns(&self, policy: &Policy) -> Vec<Finding> {
        let mut findings = Vec::new();
        for component in policy
            .components()
            .iter()
            .filter(|component| component.has_branch_pattern())
        {
            let is_its_own = |branch: &Branch| {
                branch
                    .revision
                    .line(component)
                    .is_ok_and(|line| line != BranchLine::Default)
            };
            if self.list.iter().any(is_its_own) {
                continue;
            }
            let whose = match component.name.as_str() {
                "" => String::new(),
                name => format!(" of `{name}`"),
            };
            let message =
                format!("no release branch{whose} was found, so only the default branch counts");
            let help =
                "check `branches` and `lines` in the config; if there are none, remove `branches`";
            findings.push(Finding::new(Rule::NoReleaseBranch, message).with_help(help));
        }
        findings
    }

    /// The tags here and on the remote.
    pub fn git_tags(&self) -> Vec<String> {
        let on_remote = self.remote.iter().flat_map(|refs| &refs.tags);
        self.local.tags.iter().chain(on_remote).cloned().collect()
    }
}

fn shows_release_branch(known: &KnownRefs, policy: &Policy) -> bool {
    let mut names = known
        .local
        .branches
        .keys()
        .chain(known.tracked.branches.keys());
    names.any(|name| {
        policy
            .components()
            .iter()
            .any(|component| component.line_of_branch(name).is_some())
    })
}
