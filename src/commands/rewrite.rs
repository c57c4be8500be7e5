//! `rewrite`: the working tree's references, put on its branch's line or on a new release.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::edits::{NewFiles, locate_sites, new_files, not_written};
use super::scanner::{Purpose, Scanner};
use super::versions::Versions;
use super::{Cause, Context, usage};
use crate::config::{Policy, Style};
use crate::finding::{Finding, Rule};
use crate::image::Exact;
use crate::plan::rewrite::{
    AmbiguousVersion, Bump, Change, Confidence, CurrentVersions, Preparation, Request,
};
use crate::plan::{Goal, Inventory, Snapshot};
use crate::report::{Diagnostics, Outcome, Rewritten};
use crate::source::TreePath;
use crate::worktree::Worktree;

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
    let mut policy = context.policy_with_git_tags()?;
    let mut goal = None;
    if let Some(text) = &options.to {
        let release = context.release("--to", text)?;
        policy.keep_components(|component| release.covers(component));
        goal = Some(release.goal);
    }
    let context = Context {
        policy: &policy,
        ..context
    };
    let from = options
        .from
        .as_ref()
        .map(|text| context.release("--from", text))
        .transpose()?;
    let from = from.map(|release| release.goal);
    if from.is_some() && goal.is_none() {
        return Err(usage("--from needs --to, to say what that version becomes"));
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
    let inventory = Inventory {
        branch: None,
        revision,
        pins: std::mem::take(&mut scanned.pins),
    };
    let versions = Versions {
        checkout,
        policy,
        scanner: &scanner,
        scanned: &scanned,
        tree: &checkout.worktree,
    };
    let preparation = match goal {
        Some(goal) => Some(preparation(goal, from, &inventory, &versions, diagnostics)?),
        None => {
            require_work(&inventory, policy)?;
            None
        }
    };

    let request = Request {
        inventory: &inventory,
        selection: &selection,
        may_edit_workflows: true,
        unconfirmed: &[],
        preparation: preparation.as_ref(),
    };
    let mut plan = versions
        .plan(&request, context.fetcher, &mut Snapshot::default())
        .await;
    if let Some(preparation) = &preparation {
        plan.notes
            .extend(pending_note(&preparation.goal, &plan.changes, policy));
    }
    diagnostics.extend(plan.findings);
    for note in plan.notes {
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
        changes: plan.changes,
        left: plan.left,
        files,
    };
    Ok(Outcome::Rewritten {
        rewritten,
        dry_run: options.check || options.dry_run,
    })
}

/// Works out what gives way to `goal`, unless `from` says.
fn preparation(
    goal: Goal,
    from: Option<Goal>,
    inventory: &Inventory,
    versions: &Versions<Worktree>,
    diagnostics: &mut Diagnostics,
) -> Result<Preparation, Cause> {
    let policy = versions.policy;
    if !policy.has_own_images() && policy.version_files.is_empty() {
        return Err(Cause::NoOwnImage);
    }
    let charts = versions.identity(&inventory.pins).charts;
    let named = CurrentVersions::of(&inventory.pins, &charts, policy);
    let tagged: BTreeSet<Exact> = policy
        .components()
        .iter()
        .flat_map(|component| component.tagged.clone())
        .collect();
    let bumps = match from {
        Some(from) if from.version == goal.version => {
            return Err(usage("--from and --to name the same version"));
        }
        Some(from) => {
            let mut bumps = vec![Bump::new(from.version.as_str(), &goal, Confidence::Certain)];
            bumps.extend(named.development_bumps(&goal));
            bumps
        }
        None => named.bumps(&goal, &tagged).map_err(needs_from)?,
    };
    if bumps.is_empty() && !named.exact.contains(&goal.version) {
        let unknown = format!("neither the files nor the git tags name a version before {goal}");
        let is_marked = || {
            versions
                .holding(&["tagbuoy:"].into())
                .iter()
                .any(|document| document.has_version_mark())
        };
        if !policy.version_files.is_empty() || is_marked() {
            return Err(usage(format!("{unknown}; name it with --from VERSION")));
        }
        diagnostics.note(format!(
            "{unknown}, so only images move; --from VERSION names it"
        ));
    }
    Ok(Preparation { goal, bumps })
}

fn needs_from(AmbiguousVersion(versions): AmbiguousVersion) -> Cause {
    let versions: Vec<&str> = versions.iter().map(Exact::as_str).collect();
    usage(format!(
        "the files name {}, and no git tag says which is the last release; name it with --from VERSION",
        versions.join(", ")
    ))
}

fn pending_note(goal: &Goal, changes: &[Change], policy: &Policy) -> Option<String> {
    if !changes.iter().any(|change| change.is_pending) {
        return None;
    }
    let mut note = format!(
        "the registry has not confirmed {goal}, so its edits are pending; `tagbuoy check --pending {goal}` accepts them"
    );
    if policy.images().any(|image| image.style == Style::Digest) {
        note += "\na digest cannot be written before the push, so run this command again after it";
    }
    Some(note)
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
    let mut images = inventory.pins.iter().filter_map(|found| found.image());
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
