//! One base branch, from its plan to its pull request.

use super::earlier::{self, Carried, Earlier};
use super::head::HeadUpdate;
use super::proposal::{Extent, Proposal, head_of};
use super::pull::PullUpdate;
use super::{Destination, ReleaseOptions};
use crate::commands::Context;
use crate::commands::branches::{Branch, Branches};
use crate::commands::edits::{NewFiles, locate_sites, new_files};
use crate::commands::scanner::{Scanned, Scanner};
use crate::commands::versions::Versions;
use crate::finding::{Finding, Rule};
use crate::forge::{Forge, ForgeError, PullRequest};
use crate::git::{CommitTree, Git, GitError, ObjectReader};
use crate::image::{ImageRef, Line};
use crate::plan::rewrite::{Request, merged_edits};
use crate::plan::tags::lines_on;
use crate::plan::{Inventory, Snapshot};
use crate::report::{Action, BranchRow, Delivered, Diagnostics, PullRequestRow, Rewritten};
use crate::source::TreePath;
use crate::text::counted;

/// What the work on every branch shares, once publishing is over.
pub struct Releaser<'a> {
    pub context: Context<'a>,
    pub options: &'a ReleaseOptions<'a>,
    pub git: &'a Git,
    pub forge: Option<&'a Forge>,
    pub branches: &'a Branches,
    pub objects: &'a ObjectReader,
    pub scanner: Scanner,
    /// Floating tags that this run failed to put right.
    pub unconfirmed: Vec<ImageRef>,
}

#[derive(Debug, thiserror::Error)]
pub enum DeliveryError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error("someone else changed it during this run")]
    LostRace,
}

/// A base branch as this run read it.
pub struct Base<'a> {
    pub branch: &'a Branch,
    pub tree: &'a CommitTree<'a>,
    pub inventory: Inventory,
    /// Its line, if all own images have the same.
    line: Option<Line>,
    scanned: Scanned,
    extent: Extent,
}

impl Releaser<'_> {
    /// `None` for a branch that `--line` leaves out.
    pub async fn release(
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
        if !self.options.publish.lines.choice.covers(&lines) {
            return None;
        }

        let policy = &*policy.on_line(branch.revision.release_line(policy));
        let everything = [TreePath::root()];
        let mut scanned = self.scanner.commit(tree, &everything, &policy.exclude);
        let inventory = Inventory {
            branch: Some(branch.name.clone()),
            revision: branch.revision.clone(),
            pins: std::mem::take(&mut scanned.pins),
        };
        let request = Request {
            inventory: &inventory,
            selection: &everything,
            may_edit_workflows: policy.pull_request.workflows,
            unconfirmed: &self.unconfirmed,
            preparation: None,
        };
        let versions = Versions {
            checkout: self.context.checkout,
            policy,
            scanner: &self.scanner,
            scanned: &scanned,
            tree,
        };
        let mut plan = versions.plan(&request, fetcher, snapshot).await;
        for note in plan.notes {
            diagnostics.note(format!("on {}: {note}", branch.name));
        }
        let NewFiles { files, findings } =
            new_files(plan.changes.iter(), &scanned.fingerprints, tree);
        locate_sites(&mut plan.changes, &files);

        let findings = [scanned.take_reading_problems(), plan.findings, findings].concat();
        let is_partial = policy.is_narrowed() || findings.iter().any(Finding::holds_back);
        diagnostics.extend_on(Some(&branch.name), findings);

        let mut base = Base {
            branch,
            tree,
            inventory,
            line: if lines.len() == 1 {
                lines.first().copied()
            } else {
                None
            },
            scanned,
            extent: if is_partial {
                Extent::Partial
            } else {
                Extent::Whole
            },
        };
        let mut delivered = Delivered {
            rewritten: Rewritten {
                branch: Some(branch.name.clone()),
                changes: plan.changes,
                left: plan.left,
                files,
            },
            branch: None,
            pull_request: None,
        };
        if self.options.publish.dry_run {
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

    /// Fills in `delivered` step by step, so that it is true even if a later step fails.
    async fn deliver(
        &self,
        base: &mut Base<'_>,
        delivered: &mut Delivered,
        snapshot: &mut Snapshot,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), DeliveryError> {
        let branch = base.branch;
        let rewritten = &mut delivered.rewritten;
        let Some(earlier) = Earlier::find(self, branch, !rewritten.files.is_empty()).await? else {
            return Ok(());
        };
        let mut carried = match base.extent {
            Extent::Whole => earlier::carried(self, base, &earlier, snapshot).await?,
            // Such a run replaces nothing.
            Extent::Partial => Carried::default(),
        };
        if rewritten.files.is_empty() && carried.is_all {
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
                head_of(&branch.name),
                counted(carried.changes.len(), "edit")
            ));
            base.line = None;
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

        let proposal = Proposal::new(
            &branch.name,
            base.line,
            &changes,
            base.extent,
            &self.context.policy.pull_request,
        );
        let pull = PullUpdate {
            releaser: self,
            branch,
            earlier: &earlier,
            proposal: &proposal,
        };
        if files.is_empty() {
            return Ok(pull.withdraw(&mut delivered.pull_request).await?);
        }
        if let Some(declined) = proposal.declined(&earlier.pulls) {
            diagnostics.note(format!(
                "{} was closed, so its change to {} is not proposed again",
                declined.url, branch.name
            ));
            delivered.pull_request = self.pull_row(branch, Some(declined), Action::Skipped);
            return Ok(());
        }

        let head = HeadUpdate {
            releaser: self,
            base,
            earlier: &earlier,
            proposal: &proposal,
        };
        let row = head.apply(files, diagnostics)?;
        let action = row.action;
        for file in &mut rewritten.files {
            file.is_written = action.is_write();
        }
        delivered.branch = Some(row);
        Ok(pull.propose(action, &mut delivered.pull_request).await?)
    }

    /// `None` without `--pr`.
    pub fn pull_row(
        &self,
        base: &Branch,
        pull: Option<&PullRequest>,
        action: Action,
    ) -> Option<PullRequestRow> {
        if self.options.destination != Destination::PullRequests {
            return None;
        }
        Some(PullRequestRow {
            base: base.name.to_string(),
            head: head_of(&base.name),
            url: pull.map(|pull| pull.url.clone()),
            action,
        })
    }
}

pub fn branch_row(base: &Branch, commit: Option<String>, action: Action) -> BranchRow {
    BranchRow {
        base: base.name.to_string(),
        head: head_of(&base.name),
        commit,
        action,
    }
}

fn unfinished(base: &Branch, error: &DeliveryError) -> Finding {
    let remedy = match error {
        DeliveryError::Forge(ForgeError::Invalid(_)) => Some("check [pull-request] in the config"),
        DeliveryError::Forge(ForgeError::Denied { remedy, .. }) => Some(*remedy),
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
    Finding::new(
        rule,
        format!("{} was not finished: {error}", head_of(&base.name)),
    )
    .with_help(remedy.unwrap_or("run the command again; it carries on where this run stopped"))
    .on(Some(&base.name))
    .refusing()
}
