//! All the edits to one tree's references, planned together and confirmed with everything that they touch.

pub mod carry;
mod change;
mod conflicts;
mod draft;
mod planner;
mod prepare;
mod skip;
mod spell;
mod target;

use crate::plan::treatment::Reason;

pub use change::{Change, Left, Subject, merged_edits};
pub use skip::SkipReason;
pub use target::{is_ahead, written_tag};

use super::catalog::Catalog;
use super::treatment::Treatment;
use super::versions::Bump;
use super::{Goal, Inventory, Snapshot};
use crate::config::{Policy, Style};
use crate::extract::Occurrence;
use crate::finding::Finding;
use crate::image::{ImageRef, without_v};
use crate::source::{Mark, TreePath};
use draft::Draft;
use planner::Planner;

pub struct Request<'a> {
    /// Every reference of the project, since an edit can reach any of them.
    pub inventory: &'a Inventory,
    /// The files and folders that the user asked for.
    pub selection: &'a [TreePath],
    pub may_edit_workflows: bool,
    /// Floating tags that this run failed to put right.
    pub unconfirmed: &'a [ImageRef],
    /// With `--to`, in place of the branch's line.
    pub preparation: Option<&'a Preparation>,
}

/// A release to write, whether or not it is pushed yet.
pub struct Preparation {
    pub goal: Goal,
    /// What gives way to it, the surest first.
    pub bumps: Vec<Bump>,
}

impl Request<'_> {
    pub fn selects(&self, file: &TreePath) -> bool {
        self.selection.iter().any(|start| file.is_within(start))
    }

    pub fn may_edit(&self, file: &TreePath) -> bool {
        self.may_edit_workflows || !file.as_str().starts_with(".github/workflows/")
    }
}

#[derive(Default)]
pub struct Plan {
    /// No two have the same edits, but two may share one.
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    /// The versions that the changes move from and to, which other text is to follow.
    pub bumps: Vec<Bump>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

pub fn plan(request: &Request, policy: &Policy, snapshot: &Snapshot) -> Plan {
    let planner = Planner {
        request,
        policy,
        catalog: Catalog::new(snapshot),
    };
    let occurrences = &request.inventory.occurrences;
    let treatments = Treatment::of_all(occurrences, policy);
    let mut draft = Draft::new(request, &treatments, policy, snapshot);

    let mut versioned = Vec::new();
    for (found, treatment) in occurrences.iter().zip(&treatments) {
        if !request.selects(&found.place.path) {
            continue;
        }
        let is_versioned =
            found.mark == Some(Mark::Version) || policy.version_files.matches(&found.place.path);
        let is_dated = treatment.reason == Some(Reason::Dated) && found.mark.is_none();
        if is_versioned && treatment.is_guessed() && !is_dated {
            versioned.push((found, *treatment));
        } else {
            draft.add(found, planner.change(found, *treatment));
        }
    }
    draft.settle();

    // These are not live, so they move only if they name the version that the live ones leave.
    let bumps = draft.bumps();
    for (found, treatment) in versioned {
        match bump_of(found, &bumps, policy) {
            Some(bump) => draft.add(found, planner.follow(found, &bump.new)),
            None => draft.add(found, planner.change(found, treatment)),
        }
    }
    draft.settle();
    let mut plan = draft.finish(bumps);
    plan.notes
        .extend(unpinned_note(request, &treatments, policy));
    plan
}

fn unpinned_note(request: &Request, treatments: &[Treatment], policy: &Policy) -> Option<String> {
    let mut treated = request.inventory.occurrences.iter().zip(treatments);
    let (found, _) = treated.find(|(found, treatment)| {
        let own = found
            .image()
            .and_then(|image| policy.own(&image.repository));
        treatment.is_live()
            && request.selects(&found.place.path)
            && own.is_some_and(|own| own.style == Style::Digest)
            && planner::takes_no_digest(found)
    })?;
    Some(format!(
        "a tag whose variable also makes a name, a label or a URL gets no digest, as in {}; give the digest a setting of its own",
        found.place.path
    ))
}

fn bump_of<'a>(found: &Occurrence, bumps: &'a [Bump], policy: &Policy) -> Option<&'a Bump> {
    let image = found.image()?;
    let own = policy.own_or_promoted(&image.repository)?;
    let base = own
        .component
        .split_variant(image.tag.as_ref()?.as_str())
        .base;
    let mut shared = bumps
        .iter()
        .filter(|bump| bump.is_everywhere() && bump.concerns(own.component));
    let surest = shared.clone().find(|bump| !bump.is_of_development());
    shared.find(|bump| {
        bump.old == without_v(base) && (bump.is_of_development() || Some(*bump) == surest)
    })
}
