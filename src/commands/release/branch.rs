//! One base branch, from its plan to its pull request.

use super::earlier::{self, EarlierProposal, KeptEdits};
use super::generate;
use super::head::HeadUpdate;
use super::proposal::{Coverage, Proposal, head_branch};
use super::pull::PullUpdate;
use super::releaser::{BaseBranch, DeliveryError, Releaser, branch_row};
use crate::commands::Context;
use crate::commands::branches::Branch;
use crate::commands::edits::{NewFiles, locate_sites, new_files};
use crate::commands::history::Present;
use crate::commands::repairs::Repairs;
use crate::commands::scanner::Scanner;
use crate::commands::versions::Versions;
use crate::finding::{Finding, Rule};
use crate::forge::ForgeError;
use crate::git::{CommitTree, GitError};
use crate::plan::rewrite::{Request, merged_edits};
use crate::plan::tags::lines_on;
use crate::plan::{Inventory, Snapshot};
use crate::report::{Action, Delivered, Diagnostics, Rewritten};
use crate::source::TreePath;
use crate::text::counted;
use crate::worktree::GeneratorError;

impl Releaser<'_> {
    /// `trees` are those of its branches.
    pub async fn release_each(
        &self,
        trees: &[CommitTree<'_>],
        snapshot: &mut Snapshot,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Delivered> {
        let mut delivered = Vec::new();
        for (branch, tree) in self.branches.list.iter().zip(trees) {
            delivered.extend(self.release(branch, tree, snapshot, diagnostics).await);
        }
        delivered
    }

    /// Plans and delivers the edits of one base branch. Returns `None` if `--line` leaves it out.
    async fn release(
        &self,
        branch: &Branch,
        tree: &CommitTree<'_>,
        snapshot: &mut Snapshot,
        diagnostics: &mut Diagnostics,
    ) -> Option<Delivered> {
        let Context {
            policy, fetcher, ..
        } = self.context;
        let lines = fetcher
            .settle(snapshot, |snapshot| {
                lines_on(&branch.revision, policy, snapshot)
            })
            .await;
        if !self.context.options.line_choice().covers(&lines) {
            return None;
        }

        let policy = &*policy.on_line(branch.revision.release_line(policy));
        let everything = [TreePath::root()];
        let mut scanned = self.scanner.commit(tree, &everything, &policy.exclude);
        let mut inventory = Inventory {
            branch: Some(branch.name.clone()),
            revision: branch.revision.clone(),
            pins: std::mem::take(&mut scanned.pins),
        };
        let repairs = Repairs {
            context: Context {
                policy,
                ..self.context
            },
            scanner: self.scanner,
            store: tree,
            paths: &scanned.paths,
        };
        let rescan = |scanner: &Scanner| scanner.commit(tree, &everything, &policy.exclude);
        let unanswered = repairs.prepare(&mut inventory.pins, snapshot, rescan).await;
        let present = Present {
            checkout: self.context.checkout,
            policy,
            tags: self.tags,
            store: tree,
            paths: &scanned.paths,
            commit: Some(&branch.commit),
        };
        let past = present.before_next(&mut inventory, fetcher, snapshot).await;
        if let Some(gap) = &past.gap {
            diagnostics.note(gap.note());
        }
        let request = Request {
            inventory: &inventory,
            selection: &everything,
            may_edit_workflows: policy.pull_request.workflows,
            is_proposal: true,
            unconfirmed: self.unconfirmed,
            preparation: None,
        };
        let versions = Versions {
            checkout: self.context.checkout,
            policy,
            scanned: &scanned,
            tree,
            past: &past,
        };
        let mut plan = versions.plan(&request, fetcher, snapshot).await;
        for note in plan.notes {
            diagnostics.note(format!("on {}: {note}", branch.name));
        }
        for note in repairs.notes(&plan.changes) {
            diagnostics.note(note);
        }
        let NewFiles {
            mut files,
            findings,
        } = new_files(plan.changes.iter(), &scanned.fingerprints, tree);
        if !findings.is_empty() {
            // Without the edits to one file, the others would be half a release.
            files.clear();
        }
        locate_sites(&mut plan.changes, &files);

        let findings = [
            scanned.take_reading_problems(),
            unanswered,
            plan.findings,
            findings,
        ]
        .concat();
        let is_partial =
            policy.is_narrowed() || plan.is_blocked || findings.iter().any(Finding::holds_back);
        diagnostics.extend_on(Some(&branch.name), findings);

        let mut base = BaseBranch {
            branch,
            tree,
            inventory,
            line: if lines.len() == 1 {
                lines.first().copied()
            } else {
                None
            },
            release: plan.release,
            scanned,
            coverage: if is_partial {
                Coverage::Partial
            } else {
                Coverage::Whole
            },
        };
        let mut delivered = Delivered {
            rewritten: Rewritten {
                branch: Some(branch.name.clone()),
                old_version: None,
                changes: plan.changes,
                left: plan.left,
                files,
            },
            branch: None,
            pull_request: None,
        };
        if self.context.options.dry_run {
            if !delivered.rewritten.files.is_empty() {
                delivered.branch = Some(branch_row(branch, None, Action::Planned));
                delivered.pull_request = self.pull_row(branch, None, Action::Planned);
            }
        } else if let Err(error) = self
            .deliver(&mut base, &mut delivered, snapshot, diagnostics)
            .await
        {
            diagnostics.add(unfinished(branch, &error));
        }
        Some(delivered)
    }

    /// Commits, pushes and opens the pull request. `delivered` is updated after each step, so that
    /// the report is right even if a later step fails.
    async fn deliver(
        &self,
        base: &mut BaseBranch<'_>,
        delivered: &mut Delivered,
        snapshot: &mut Snapshot,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), DeliveryError> {
        let branch = base.branch;
        let rewritten = &mut delivered.rewritten;
        let Some(earlier) =
            EarlierProposal::find(self, branch, !rewritten.files.is_empty()).await?
        else {
            return Ok(());
        };
        let mut carried = match base.coverage {
            Coverage::Whole => earlier::carried(self, base, &earlier, snapshot).await?,
            // A partial run never replaces the earlier commit, so it need not keep any of its edits.
            Coverage::Partial => KeptEdits::default(),
        };
        if rewritten.files.is_empty() && carried.is_whole_commit {
            return Ok(());
        }

        let mut changes = rewritten.changes.clone();
        let edits = merged_edits(changes.iter());
        carried.changes.retain(|change| {
            !change
                .edits
                .iter()
                .any(|old| edits.iter().any(|new| new.spot.overlaps(&old.spot)))
        });
        let mut with_carried = None;
        if !carried.changes.is_empty() {
            diagnostics.note(format!(
                "{} keeps {} that an earlier run made for other images",
                head_branch(&branch.name),
                counted(carried.changes.len(), "edit")
            ));
            (base.line, base.release) = (None, None);
            base.scanned.fingerprints.extend(carried.fingerprints);
            changes.extend(carried.changes);
            changes.sort_by(|a, b| a.place.cmp(&b.place));
            let NewFiles { files, findings } =
                new_files(changes.iter(), &base.scanned.fingerprints, base.tree);
            diagnostics.extend_on(Some(&branch.name), findings);
            locate_sites(&mut changes, &files);
            with_carried = Some(files);
        }
        let files = with_carried.as_ref().unwrap_or(&rewritten.files);

        let config = &self.context.policy.pull_request;
        let mut proposal = Proposal::new(
            &branch.name,
            base.line,
            base.release.as_ref(),
            &changes,
            base.coverage,
            config,
        );
        let pull = |proposal| PullUpdate {
            releaser: self,
            branch,
            earlier: &earlier,
            proposal,
        };
        if files.is_empty() {
            return Ok(pull(&proposal)
                .withdraw(&mut delivered.pull_request)
                .await?);
        }
        if let Some(declined) = proposal.declined(&earlier.pulls) {
            diagnostics.note(format!(
                "{} was closed, so its change to {} is not proposed again",
                declined.url, branch.name
            ));
            delivered.pull_request = self.pull_row(branch, Some(declined), Action::Skipped);
            return Ok(());
        }

        let contents = files.iter().map(|file| (&file.path, &file.after[..]));
        let mut tree = self.git.write_tree(base.tree, contents)?;
        if let Some(command) = &self.context.options.run {
            let generated;
            (tree, generated) = generate::run(self, base, &earlier, command, &tree).await?;
            proposal.add(generated);
        }
        let head = HeadUpdate {
            releaser: self,
            base,
            earlier: &earlier,
            proposal: &proposal,
        };
        let row = head.apply(&tree, diagnostics)?;
        let action = row.action;
        for file in &mut rewritten.files {
            file.is_written = action.is_write();
        }
        delivered.branch = Some(row);
        Ok(pull(&proposal)
            .propose(action, &mut delivered.pull_request)
            .await?)
    }
}

fn unfinished(base: &Branch, error: &DeliveryError) -> Finding {
    let remedy = match error {
        DeliveryError::Forge(ForgeError::Invalid(_)) => Some("check [pull-request] in the config"),
        DeliveryError::Forge(ForgeError::Denied { remedy, .. }) => Some(*remedy),
        DeliveryError::Generator(GeneratorError::TimedOut(_)) => {
            Some("nothing was proposed; give it longer with --run-timeout")
        }
        DeliveryError::Generator(_) => {
            Some("nothing was proposed; mend the command, and run again")
        }
        DeliveryError::Undone(_) => Some(
            "nothing was proposed; list the file that it takes the version from in `version-files`",
        ),
        DeliveryError::Git(GitError::PushRejected(_) | GitError::CheckedOut(_)) => {
            Some("settle that, and run the command again")
        }
        _ => None,
    };
    let rule = if remedy.is_some() {
        Rule::RefusedChange
    } else {
        Rule::Unverified
    };
    let output = match error {
        DeliveryError::Generator(GeneratorError::Failed { output, .. }) => output,
        _ => "",
    };
    let help = remedy.unwrap_or("run the command again; it carries on where this run stopped");
    Finding::new(
        rule,
        format!("{} was not finished: {error}", head_branch(&base.name)),
    )
    .with_help(format!("{help}{output}"))
    .on(Some(&base.name))
    .refusing()
}
