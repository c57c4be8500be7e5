//! `--since`: the merge base, whose findings a change is not blamed for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::scanner::Scanner;
use super::trees::{Origin, ScannedTree, take_named_archives_as_published};
use super::{Cause, Context, ci, usage};
use crate::extract::{self, Files};
use crate::finding::Finding;
use crate::git::{CommitTree, Git, ObjectReader};
use crate::plan::Revision;
use crate::plan::baseline::{self, Trees};
use crate::report::Diagnostics;
use crate::source::TreePath;

pub(super) struct MergeBase<'a> {
    git: &'a Git,
    commit: String,
}

impl<'a> MergeBase<'a> {
    /// `None` without `--since`, and for `auto` outside a pull request.
    pub fn find(context: Context<'a>, paths: &[PathBuf]) -> Result<Option<Self>, Cause> {
        let options = context.options;
        let name = match options.since.as_deref() {
            Some("auto") => ci::pull_request_base(),
            given => given.map(str::to_owned),
        };
        let Some(name) = name else { return Ok(None) };
        if options.all_branches
            || options.render
            || paths.iter().any(|path| path.as_os_str() == "-")
        {
            return Err(usage(
                "--since compares the working tree with a commit, so it takes none of --all-branches, --render and `-`",
            ));
        }
        let checkout = context.checkout;
        let git = checkout.require_git("--since")?;
        let remote = checkout.remote_url().map(|_| checkout.remote());
        let mut spellings = [
            name.clone(),
            format!("refs/remotes/{}/{name}", checkout.remote()),
        ];
        if options.since.as_deref() == Some("auto") {
            // A CI names the remote's branch, whatever this clone calls by that name.
            spellings.reverse();
        }
        let mut target = spellings.iter().find_map(|name| git.commit_named(name));
        if target.is_none()
            && let Some(remote) = remote
        {
            target = git
                .fetch_named(remote, checkout.plain_name(&name))
                .map_err(checkout.unreachable())?;
        }
        let target = target.ok_or_else(|| {
            usage(format!(
                "there is no branch, tag or commit `{name}`; check --since"
            ))
        })?;
        let commit = git
            .merge_base(remote, &target)
            .map_err(checkout.unreachable())?;
        let commit = commit.ok_or_else(|| {
            usage(format!(
                "`{name}` shares no history with HEAD; check --since"
            ))
        })?;
        checkout.fetch(git, &[&commit])?;
        Ok(Some(Self { git, commit }))
    }

    /// Marks those of the findings so far that `judge` makes of the base too.
    pub fn mark_old(
        &self,
        context: Context,
        scanner: &Scanner,
        head: &Head,
        diagnostics: &mut Diagnostics,
        judge: impl FnOnce(ScannedTree, &mut Diagnostics),
    ) -> Result<(), Cause> {
        if diagnostics.findings().is_empty() {
            return Ok(());
        }
        let objects = ObjectReader::open(self.git)?;
        let tree = CommitTree::open(self.git, &objects, &self.commit)?;
        let changed: BTreeSet<TreePath> =
            self.git.changed_since(&self.commit)?.into_iter().collect();
        let policy = context
            .policy
            .on_line(head.revision.release_line(context.policy));

        // A file that is unchanged and has no finding now can only matter for what it does to others.
        let flagged: BTreeSet<TreePath> =
            diagnostics.findings().iter().flat_map(files_of).collect();
        let is_in_scope = |file: &TreePath| head.starts.iter().any(|start| file.is_within(start));
        let is_gone = |file: &TreePath| !context.checkout.worktree.exists(file);
        let everywhere = [&head.starts[..], &[TreePath::root()]].concat();
        let mut paths = tree.files(&everywhere);
        paths.extend(
            tree.links(&head.starts)
                .filter_map(|link| tree.target_of(link)),
        );
        paths.retain(|file| {
            let is_changed = changed.contains(file);
            let matters = is_in_scope(file) && (is_changed || extract::acts_on_others(file));
            (flagged.contains(file) || matters || (is_changed && is_gone(file)))
                && !policy.exclude.matches(file)
        });
        paths.sort();
        paths.dedup();
        let scanner = scanner.on(context.kubernetes(&head.revision));
        let mut scanned = scanner.named_files(&tree, &paths, &head.starts);
        scanned
            .linked
            .inherited
            .retain(|found| flagged.contains(&found.place.path));
        scanner.add_inherited(&mut scanned, &[], &policy.exclude);
        take_named_archives_as_published(&mut scanned, &head.starts);
        let base = ScannedTree {
            branch: None,
            commit: None,
            revision: head.revision.clone(),
            starts: head.starts.clone(),
            origin: Origin::Repository,
            scanned,
        };
        let mut earlier = Diagnostics::default();
        judge(base, &mut earlier);
        let trees = Trees {
            is_gone: &is_gone,
            is_added: &|file| !tree.exists(file),
            changed: &changed,
        };
        baseline::mark_old(diagnostics.findings_mut(), earlier.findings(), &trees);
        Ok(())
    }
}

/// What the base is read as, so that the two are judged alike.
pub(super) struct Head {
    revision: Revision,
    starts: Vec<TreePath>,
}

impl Head {
    pub fn of(tree: &ScannedTree) -> Self {
        Self {
            revision: tree.revision.clone(),
            starts: tree.starts.clone(),
        }
    }
}

/// An archive stands for what is in it.
fn files_of(finding: &Finding) -> impl Iterator<Item = TreePath> {
    let related = finding.related.iter().map(|related| &related.place);
    let places = finding.place.iter().chain(related);
    let files = places.map(|place| &place.path).chain(&finding.uses);
    files.map(TreePath::stored_as)
}
