//! The trees that `list`, `check` and `preflight` read: the working tree, or every branch.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::branches::{AskRemote, Branches};
use super::render::render;
use super::scanner::{Purpose, Scanned, Scanner};
use super::{Cause, Context, usage};
use crate::git::ObjectReader;
use crate::plan::{Inventory, Revision};
use crate::report::Diagnostics;
use crate::source::TreePath;

pub struct TreeOptions<'a> {
    pub paths: &'a [PathBuf],
    pub all_branches: bool,
    /// Treat the working tree as this branch.
    pub branch: Option<&'a str>,
    /// Also run helm and kustomize.
    pub render: bool,
    /// Findings that the merge base with this has too do not fail the run.
    pub since: Option<&'a str>,
}

pub(super) struct ScannedTree {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub revision: Revision,
    /// What was asked for.
    pub starts: Vec<TreePath>,
    pub scanned: Scanned,
}

impl ScannedTree {
    pub fn into_inventory(self, diagnostics: &mut Diagnostics) -> Inventory {
        diagnostics.extend_on(self.branch.as_ref(), self.scanned.findings);
        Inventory {
            branch: self.branch,
            revision: self.revision,
            occurrences: self.scanned.occurrences,
        }
    }
}

impl TreeOptions<'_> {
    /// The working tree's revision is left unknown, since finding it takes git.
    pub(super) fn scan(
        &self,
        context: Context,
        purpose: Purpose,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<ScannedTree>, Cause> {
        let scanner = Scanner::new(context.policy, purpose)?;
        if self.all_branches {
            return self.scan_branches(context, &scanner, diagnostics);
        }
        let starts = context.checkout.starts(self.paths)?;
        let mut policy = Cow::Borrowed(context.policy);
        if policy.exclude.depends_on_line() {
            let revision = context.checkout.revision(self.branch, context.policy)?;
            policy = context
                .policy
                .on_line(revision.release_line(context.policy));
        }
        let mut scanned = scanner.worktree(context.checkout, &starts, &policy.exclude, diagnostics);
        if self.render {
            render(&mut scanned, context, purpose);
        }
        Ok(vec![ScannedTree {
            branch: None,
            revision: Revision::Unknown,
            starts,
            scanned,
        }])
    }

    /// Fills in the working tree's revision.
    pub(super) fn find_revision(
        &self,
        context: Context,
        trees: &mut [ScannedTree],
    ) -> Result<(), Cause> {
        for tree in trees.iter_mut().filter(|tree| tree.branch.is_none()) {
            tree.revision = context.checkout.revision(self.branch, context.policy)?;
        }
        Ok(())
    }

    fn scan_branches(
        &self,
        context: Context,
        scanner: &Scanner,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<ScannedTree>, Cause> {
        let checkout = context.checkout;
        let git = checkout.require_git("--all-branches")?;
        if self.render || self.paths.iter().any(|path| path == Path::new("-")) {
            return Err(usage(
                "--all-branches reads from git, so it takes neither --render nor `-`",
            ));
        }
        let branches = Branches::find(context, AskRemote::IfNeeded)?;
        if branches.list.is_empty() {
            return Err(usage(
                "there is no release branch and no default branch; check `branches` in the config, or leave out --all-branches",
            ));
        }
        diagnostics.extend(branches.unmatched_patterns(context.policy));
        let tips: Vec<&str> = branches
            .list
            .iter()
            .map(|branch| branch.commit.as_str())
            .collect();
        checkout.fetch(git, &tips)?;
        let objects = ObjectReader::open(git)?;
        let trees = branches.trees(git, &objects)?;

        // A path need not exist in the working tree.
        let locate = |path: &PathBuf| checkout.worktree.locate(&checkout.here().join(path));
        let mut starts: Vec<TreePath> = self.paths.iter().map(locate).collect();
        if starts.is_empty() {
            starts.push(checkout.folder.clone());
        }
        for start in starts.iter().filter(|start| !start.is_root()) {
            if trees
                .iter()
                .all(|tree| tree.files(std::slice::from_ref(start)).is_empty())
            {
                return Err(usage(format!("no branch has the path {start}; check it")));
            }
        }

        let scans = branches.list.into_iter().zip(&trees).map(|(branch, tree)| {
            let policy = context
                .policy
                .on_line(branch.revision.release_line(context.policy));
            ScannedTree {
                branch: Some(branch.name),
                revision: branch.revision,
                starts: starts.clone(),
                scanned: scanner.commit(tree, &starts, &policy.exclude),
            }
        });
        Ok(scans.collect())
    }
}
