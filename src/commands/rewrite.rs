//! `rewrite`: the working tree's references, put on its branch's line.

use std::path::PathBuf;

use super::edits::{NewFiles, locate_sites, new_files, not_written};
use super::scanner::{Purpose, Scanner};
use super::{Cause, Context, usage};
use crate::config::Policy;
use crate::finding::{Finding, Rule};
use crate::plan::Inventory;
use crate::plan::rewrite::{self, Change, Request};
use crate::report::{Diagnostics, Outcome, Rewritten};
use crate::source::TreePath;

pub struct RewriteOptions<'a> {
    pub paths: &'a [PathBuf],
    /// Treat the working tree as this branch.
    pub branch: Option<&'a str>,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    DryRun,
    /// Write nothing, and fail if there are edits to make.
    Check,
}

pub async fn run(
    context: Context<'_>,
    options: &RewriteOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let Context {
        checkout, policy, ..
    } = context;
    let selection = checkout.starts(options.paths)?;
    if let Some(start) = selection
        .iter()
        .find(|start| start.is_stdin() || start.is_outside())
    {
        return Err(usage(format!(
            "`rewrite` changes files of this project only, and {start} is not one; use -C to run elsewhere"
        )));
    }

    // The whole project, whatever is selected: an edit can reach an overlay anywhere.
    let mut everything = vec![TreePath::root()];
    everything.extend(selection.iter().filter(|start| !start.is_root()).cloned());
    let mut scanned =
        Scanner::new(policy, Purpose::Editing)?.worktree(checkout, &everything, diagnostics);
    let problems = scanned.take_reading_problems();
    diagnostics.extend(
        problems
            .into_iter()
            .filter(|finding| is_within(finding, &selection)),
    );
    let inventory = Inventory {
        branch: None,
        revision: checkout.revision(options.branch, policy)?,
        occurrences: scanned.occurrences,
    };
    require_work(&inventory, policy)?;

    let request = Request {
        inventory: &inventory,
        selection: &selection,
        may_edit_workflows: true,
        unconfirmed: &[],
    };
    let mut plan = context
        .fetcher
        .run(|snapshot| rewrite::plan(&request, policy, snapshot))
        .await;
    diagnostics.extend(plan.findings);
    let NewFiles {
        mut files,
        findings,
    } = new_files(
        plan.changes.iter(),
        &scanned.fingerprints,
        &checkout.worktree,
    );
    diagnostics.extend(findings);
    locate_sites(&mut plan.changes, &files);

    match options.mode {
        Mode::DryRun => {}
        Mode::Check => diagnostics.extend(plan.changes.iter().map(pending_edit)),
        Mode::Write => {
            for file in &mut files {
                match checkout
                    .worktree
                    .replace(&file.path, &file.before, &file.after)
                {
                    Ok(()) => file.is_written = true,
                    Err(error) => diagnostics.add(not_written(&file.path, &error)),
                }
            }
        }
    }
    let rewritten = Rewritten {
        branch: None,
        changes: plan.changes,
        left: plan.left,
        files,
    };
    Ok(Outcome::Rewritten {
        rewritten,
        dry_run: options.mode != Mode::Write,
    })
}

fn is_within(finding: &Finding, selection: &[TreePath]) -> bool {
    let Some(place) = &finding.place else {
        return true;
    };
    selection.iter().any(|start| place.path.is_within(start))
}

/// There must be own images and a line to put them on, or else a registry that has moved.
fn require_work(inventory: &Inventory, policy: &Policy) -> Result<(), Cause> {
    if policy.has_own_images() {
        return match inventory.revision.any_line(policy.components()) {
            Ok(_) => Ok(()),
            Err(reason) => Err(usage(format!(
                "{reason}, so it has no line; name one with --branch"
            ))),
        };
    }
    let mut images = inventory
        .occurrences
        .iter()
        .filter_map(|found| found.image());
    if policy.moves.is_configured
        || images.any(|image| policy.moves.destination(&image.repository).is_some())
    {
        return Ok(());
    }
    Err(Cause::NoOwnImage)
}

fn pending_edit(change: &Change) -> Finding {
    Finding::new(Rule::PendingEdit, format!("this should be `{}`", change.to))
        .at(&change.place)
        .with_help("run `tagbuoy rewrite`")
        .refusing()
}
