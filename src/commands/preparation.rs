//! `rewrite --to`: what gives way to the release, and what its maintainer should know.

use std::collections::BTreeSet;

use super::history::Past;
use super::versions::Versions;
use super::{Cause, Context, usage};
use crate::config::{Policy, Style};
use crate::history::Chore;
use crate::image::Exact;
use crate::plan::rewrite::{
    AmbiguousVersion, Bump, Change, Confidence, CurrentVersions, OldVersion, Preparation,
};
use crate::plan::{Goal, Inventory, Revision};
use crate::report::Diagnostics;
use crate::worktree::Worktree;

/// A release branch takes only the releases of its line, so any other is a slip of the finger.
pub fn require_line(goal: &Goal, revision: &Revision, policy: &Policy) -> Result<(), Cause> {
    match (revision, revision.any_line(policy.components())) {
        (Revision::Branch { name, .. }, Ok(line)) if !line.fits(goal.version.line()) => {
            Err(usage(format!(
                "{goal} is not on the line of the branch `{name}`; check --to, or name the branch that this is for with --branch"
            )))
        }
        _ => Ok(()),
    }
}

/// Works out what gives way to `goal`, unless `--from` says.
pub fn of(
    goal: Goal,
    context: Context,
    inventory: &Inventory,
    versions: &Versions<Worktree>,
    diagnostics: &mut Diagnostics,
) -> Result<(Preparation, Option<OldVersion>), Cause> {
    let (policy, options) = (versions.policy, context.options);
    if !policy.has_own_images()
        && policy.version_files.is_empty()
        && versions.past.histories.is_empty()
    {
        return Err(Cause::NoOwnImage);
    }
    let step = |text: &String| {
        text.parse().map_err(|()| {
            usage(format!(
                "--chart-version takes patch, minor, major or a version such as 1.4.0, not `{text}`"
            ))
        })
    };
    let chart_version = options.chart_version.as_ref().map(step).transpose()?;
    let charts = versions.identity(&inventory.pins, policy).charts;
    let named = CurrentVersions::of(&inventory.pins, &charts, policy);
    let (bumps, old_version) = match &options.from {
        Some(text) => {
            let from = context.release("--from", text)?.goal.version;
            if from == goal.version {
                return Err(usage("--from and --to name the same version"));
            }
            let bump = Bump::new(from.as_str(), &goal, Confidence::Certain);
            let old_version = OldVersion::of(&bump, "--from names it");
            (
                [bump]
                    .into_iter()
                    .chain(named.development_bumps(&goal))
                    .collect(),
                Some(old_version),
            )
        }
        None => {
            let tagged: BTreeSet<Exact> = policy
                .components()
                .iter()
                .flat_map(|component| component.tagged.clone())
                .collect();
            let bumps = named.bumps(&goal, &tagged).map_err(needs_from)?;
            let old_version = named.old_version(&bumps, &tagged);
            (bumps, old_version)
        }
    };
    if bumps.is_empty() && !named.exact.contains(&goal.version) {
        let unknown = format!("neither the files nor the git tags name a version before {goal}");
        let is_marked = || {
            versions
                .holding("tagbuoy:")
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
    Ok((
        Preparation {
            goal,
            bumps,
            chart_version,
        },
        old_version,
    ))
}

fn needs_from(AmbiguousVersion(versions): AmbiguousVersion) -> Cause {
    let versions: Vec<&str> = versions.iter().map(Exact::as_str).collect();
    usage(format!(
        "the files name {}, and no git tag says which is the last release; name it with --from VERSION",
        versions.join(", ")
    ))
}

/// What is left to do after `changes`.
pub fn notes(goal: &Goal, changes: &[Change], policy: &Policy, past: &Past) -> Vec<String> {
    let chores = past.histories.iter().flat_map(|history| &history.chores);
    let note = |chore: &Chore| match chore {
        Chore::Add { path, like } => {
            format!("the last release added {like}, and there is no {path} yet")
        }
        Chore::Extend(file) => {
            format!("the last release added its version to {file}, which does not name {goal} yet")
        }
    };
    chores
        .map(note)
        .chain(pending_note(goal, changes, policy))
        .collect()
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
