//! `rewrite`: the working tree's references, put on its branch's line or on a new release.

use std::path::PathBuf;

use super::edits::{NewFiles, locate_sites, new_files, not_written};
use super::git_tags::GitTags;
use super::history::Present;
use super::preparation;
use super::repairs::{self, Repairs};
use super::scanner::{Purpose, Scanner};
use super::versions::Versions;
use super::{Cause, Context, usage};
use crate::config::Policy;
use crate::finding::{Finding, Rule};
use crate::plan::rewrite::{Change, Request};
use crate::plan::{Inventory, Snapshot};
use crate::report::{Diagnostics, Outcome, Rewritten};
use crate::source::TreePath;

pub async fn run(
    context: Context<'_>,
    paths: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let (checkout, options) = (context.checkout, context.options);
    if options.all_branches {
        let why = "`rewrite` works on the working tree; `tagbuoy release` does every branch";
        return Err(usage(why));
    }
    // A project that only follows moves has no releases to ask.
    let tags = if context.policy.has_own_images() || options.to.is_some() {
        GitTags::all(checkout)
    } else {
        GitTags::local(checkout)
    };
    let mut policy = context.policy.with_git_tags(&tags.names());
    let mut goal = None;
    if let Some(text) = &options.to {
        let release = context.target("--to", text)?;
        policy.keep_components(|component| release.covers(component));
        goal = Some(release.goal);
    }
    let context = Context {
        policy: &policy,
        ..context
    };
    if goal.is_none() && (options.from.is_some() || options.chart_version.is_some()) {
        return Err(usage(
            "--from and --chart-version need --to, which names the release",
        ));
    }
    let selection = checkout.starts(paths)?;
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
    let revision = checkout.revision(options.branch.as_deref(), context.policy)?;
    if let Some(goal) = &goal {
        preparation::require_line(goal, &revision, context.policy)?;
    }
    let line = match &goal {
        Some(goal) => Some(goal.version.line()),
        None => revision.release_line(context.policy),
    };
    let policy = &*context.policy.on_line(line);
    let scanner = Scanner::new(policy, Purpose::Editing)?;
    let mut scanned = scanner.worktree(checkout, &everything, &policy.exclude, diagnostics);
    let problems = scanned.take_reading_problems();
    diagnostics.extend(
        problems
            .into_iter()
            .filter(|finding| is_within(finding, &selection)),
    );
    let mut inventory = Inventory {
        branch: None,
        revision,
        pins: std::mem::take(&mut scanned.pins),
    };
    let present = Present {
        checkout,
        policy,
        tags: &tags,
        store: &checkout.worktree,
        paths: &scanned.paths,
        commit: None,
    };
    let repairs = Repairs {
        context: Context { policy, ..context },
        scanner: &scanner,
        store: &checkout.worktree,
        paths: &scanned.paths,
    };
    let mut snapshot = Snapshot::default();
    let past = match &goal {
        Some(goal) => present.before(&goal.version, &mut inventory.pins),
        None => {
            require_line(&inventory, policy, diagnostics)?;
            let rescan = |scanner: &Scanner| {
                scanner.worktree(
                    checkout,
                    &everything,
                    &policy.exclude,
                    &mut Diagnostics::default(),
                )
            };
            let unanswered = repairs
                .prepare(&mut inventory.pins, &mut snapshot, rescan)
                .await;
            diagnostics.extend(
                unanswered
                    .into_iter()
                    .filter(|finding| is_within(finding, &selection)),
            );
            present
                .before_next(&mut inventory, context.fetcher, &mut snapshot)
                .await
        }
    };
    if let Some(gap) = &past.gap {
        diagnostics.note(gap.note());
    }
    let versions = Versions {
        checkout,
        policy,
        scanned: &scanned,
        tree: &checkout.worktree,
        past: &past,
    };
    let prepare = |goal| preparation::of(goal, context, &inventory, &versions, diagnostics);
    let (preparation, old_version) = goal.map(prepare).transpose()?.unzip();
    let old_version = old_version.flatten();

    let request = Request {
        inventory: &inventory,
        selection: &selection,
        may_edit_workflows: true,
        is_proposal: false,
        unconfirmed: &[],
        preparation: preparation.as_ref(),
    };
    let mut plan = versions
        .plan(&request, context.fetcher, &mut snapshot)
        .await;
    if let Some(preparation) = &preparation {
        plan.notes.extend(preparation::notes(
            &preparation.goal,
            &plan.changes,
            policy,
            &past,
        ));
    }
    diagnostics.extend(plan.findings);
    for note in plan.notes.into_iter().chain(repairs.notes(&plan.changes)) {
        diagnostics.note(note);
    }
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

    if options.check {
        diagnostics.extend(plan.changes.iter().map(pending_edit));
    } else if !options.dry_run {
        let tree = &checkout.worktree;
        for file in &mut files {
            match tree.replace(&file.path, &file.before, &file.after) {
                Ok(()) => file.is_written = true,
                Err(error) => diagnostics.add(not_written(&file.path, &error)),
            }
        }
    }
    let rewritten = Rewritten {
        branch: None,
        old_version,
        changes: plan.changes,
        left: plan.left,
        files,
    };
    Ok(Outcome::Rewritten {
        rewritten,
        dry_run: options.check || options.dry_run,
    })
}

fn is_within(finding: &Finding, selection: &[TreePath]) -> bool {
    let Some(place) = &finding.place else {
        return true;
    };
    selection.iter().any(|start| place.path.is_within(start))
}

/// Own images need a line to be put on.
fn require_line(
    inventory: &Inventory,
    policy: &Policy,
    diagnostics: &mut Diagnostics,
) -> Result<(), Cause> {
    if !policy.has_own_images() {
        diagnostics.note(repairs::NO_OWN_IMAGE);
    } else if let Err(reason) = inventory.revision.any_line(policy.components()) {
        return Err(usage(format!(
            "{reason}, so it has no line; name one with --branch"
        )));
    }
    Ok(())
}

fn pending_edit(change: &Change) -> Finding {
    Finding::new(Rule::PendingEdit, format!("this should be `{}`", change.to))
        .at(&change.place)
        .with_help("run `tagbuoy rewrite`")
        .refusing()
}
