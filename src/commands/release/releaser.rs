//! The state that the steps of `release` share, and the report rows that they fill.

use super::proposal::{Coverage, head_branch};
use crate::commands::Context;
use crate::commands::branches::{Branch, Branches};
use crate::commands::git_tags::GitTags;
use crate::commands::scanner::{Scanned, Scanner};
use crate::forge::{Forge, ForgeError, PullRequest};
use crate::git::{CommitTree, Git, GitError, ObjectReader};
use crate::image::{ImageRef, Line};
use crate::plan::{Goal, Inventory};
use crate::report::{Action, BranchRow, PullRequestRow};
use crate::source::TreePath;
use crate::worktree::GeneratorError;

/// The state that the work on all base branches shares, after publishing.
#[derive(Clone, Copy)]
pub struct Releaser<'a> {
    pub context: Context<'a>,
    pub git: &'a Git,
    pub forge: Option<&'a Forge>,
    pub branches: &'a Branches,
    pub objects: &'a ObjectReader,
    pub tags: &'a GitTags,
    pub scanner: &'a Scanner,
    /// Floating tags that exist, and that this run failed to move to their release.
    pub unconfirmed: &'a [ImageRef],
}

#[derive(Debug, thiserror::Error)]
pub enum DeliveryError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Generator(#[from] GeneratorError),
    #[error("the command of --run undid the edits to {0}")]
    Undone(TreePath),
    #[error("someone else changed it during this run")]
    LostRace,
}

/// A base branch as this run read it.
pub struct BaseBranch<'a> {
    pub branch: &'a Branch,
    pub tree: &'a CommitTree<'a>,
    pub inventory: Inventory,
    /// The branch's release line, if all own images are on the same one.
    pub line: Option<Line>,
    /// The exact release that all its edits lead to, if there is one.
    pub release: Option<Goal>,
    pub scanned: Scanned,
    pub coverage: Coverage,
}

impl Releaser<'_> {
    /// The report's row for a pull request, or `None` without `--pr`.
    pub fn pull_row(
        &self,
        base: &Branch,
        pull: Option<&PullRequest>,
        action: Action,
    ) -> Option<PullRequestRow> {
        if !self.context.options.pr {
            return None;
        }
        Some(PullRequestRow {
            base: base.name.to_string(),
            head: head_branch(&base.name),
            url: pull.map(|pull| pull.url.clone()),
            action,
        })
    }
}

pub fn branch_row(base: &Branch, commit: Option<String>, action: Action) -> BranchRow {
    BranchRow {
        base: base.name.to_string(),
        head: head_branch(&base.name),
        commit,
        action,
    }
}
