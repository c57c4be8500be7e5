//! Whether a fresh cluster would accept and schedule the workloads in a set of files.

mod bootstrap;
mod constraints;
mod fit;
mod mend;
mod origin;
mod profile;
mod purpose;
mod read;
mod removed;
mod rendered;
mod template;
#[cfg(test)]
mod tests;
mod unschedulable;
mod workload;

pub use profile::{Profile, ProfileError, profiles};
pub use read::read;
pub use rendered::{from_chart, from_kustomization};

use std::collections::HashSet;

use crate::config::PreflightConfig;
use crate::finding::{Finding, Severity};
use crate::image::Line;
use crate::source::TreePath;
use crate::source::{Document, Place};
use workload::Workload;

/// How far a new cluster has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Fresh,
    Cni,
    Ready,
}

impl Stage {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Cni => "cni",
            Self::Ready => "ready",
        }
    }
}

/// Whether a workload fits any node of one profile at one stage.
#[derive(Clone, Debug)]
pub struct Placement {
    pub workload: String,
    pub path: TreePath,
    pub line: usize,
    pub branch: Option<std::sync::Arc<str>>,
    pub profile: String,
    pub stage: Stage,
    pub schedulable: bool,
}

const STAGES: [Stage; 3] = [Stage::Fresh, Stage::Cni, Stage::Ready];

/// The Kubernetes objects that preflight has something to say about.
#[derive(Clone, Debug, Default)]
pub struct Objects(Vec<Object>);

#[derive(Clone, Debug)]
struct Object {
    kind: String,
    name: String,
    /// Its `kind` line.
    place: Place,
    /// When its API version goes, and the line that names that version.
    removal: Option<(&'static removed::Removal, Place)>,
    workload: Option<Workload>,
    /// What was wrong with it on reading, whatever the cluster.
    faults: Vec<Finding>,
    /// Lines that a `tagbuoy: ignore` comment covers.
    ignored: Vec<Place>,
    /// A kustomization that was not rendered may change where it is scheduled.
    is_patched: bool,
}

impl Object {
    fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    fn ignores(&self, finding: &Finding) -> bool {
        self.ignored
            .iter()
            .any(|place| finding.location() == Some((&place.path, place.line)))
    }

    /// Every place that a finding may point at.
    fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let faults = self
            .faults
            .iter_mut()
            .filter_map(|fault| fault.place.as_mut());
        let version = self.removal.iter_mut().map(|(_, place)| place);
        faults
            .chain(version)
            .chain(self.workload.iter_mut().flat_map(Workload::places_mut))
    }
}

impl Objects {
    pub fn extend(&mut self, other: Objects) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes and returns the objects of the files that `is_wanted`.
    pub fn take_files(&mut self, is_wanted: impl Fn(&str) -> bool) -> Objects {
        Objects(
            self.0
                .extract_if(.., |object| is_wanted(&object.place.path))
                .collect(),
        )
    }

    /// Notes the objects of `files` whose scheduling one of `patches` may change.
    pub fn mark_patched(&mut self, files: &[&str], patches: &[Document]) {
        let texts = || patches.iter().map(|patch| patch.text.as_str());
        // A `target` can select by label or pattern, so the patch need not name its object.
        let has_target = texts().any(|text| text.contains("target:"));
        let fields = ["tolerations", "nodeSelector", "affinity"];
        let scheduling: Vec<&str> = texts()
            .filter(|text| fields.iter().any(|field| text.contains(field)))
            .collect();
        for object in self
            .0
            .iter_mut()
            .filter(|object| files.contains(&&*object.place.path))
        {
            object.is_patched |= scheduling
                .iter()
                .any(|text| has_target || text.contains(&object.name));
        }
    }
}

pub struct Settings<'a> {
    pub profiles: &'a [Profile],
    /// `None` is the newest version that the table of removed APIs has verified.
    pub kubernetes: Option<Line>,
    pub config: &'a PreflightConfig,
}

/// The findings, and the plain verdicts in the order workload, profile, stage.
pub fn judge(objects: &Objects, settings: &Settings) -> (Vec<Finding>, Vec<Placement>) {
    let (mut findings, mut placements) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    let mut waiting = bootstrap::Waiting::default();
    let mut ordered: Vec<&Object> = objects.0.iter().collect();
    ordered.sort_by_key(|object| &object.place);
    for object in ordered {
        let title = object.title();
        let removed = object
            .removal
            .as_ref()
            .and_then(|(removal, place)| removal.finding(&title, place, settings.kubernetes));
        let is_served = removed.is_none();
        let mut own: Vec<Finding> = object.faults.iter().cloned().chain(removed).collect();
        if let Some(workload) = &object.workload {
            let is_accepted = is_served && !workload.is_refused;
            let purpose = workload
                .purpose
                .overridden(&object.name, &title, settings.config);
            placements.extend(place(object, workload, is_accepted, settings.profiles));
            waiting.note_purpose(purpose);
            if is_accepted {
                let misfits = unschedulable::findings(&title, workload, purpose, settings.profiles)
                    .into_iter();
                own.extend(misfits.map(|finding| {
                    if object.is_patched {
                        unless_patched(finding)
                    } else {
                        finding
                    }
                }));
                waiting.note_workload(&title, workload, purpose, settings.profiles);
            }
        }
        // A base's fault comes again, under another name, from each overlay that builds on it.
        let is_new = |finding: &Finding| {
            let is_on_a_line = finding
                .place
                .as_ref()
                .is_some_and(|place| !place.excerpt.is_empty());
            !is_on_a_line
                || seen.insert((finding.place.clone(), finding.message.replace(&title, "")))
        };
        findings.extend(
            own.into_iter()
                .filter(|finding| !object.ignores(finding))
                .filter(is_new),
        );
    }
    findings.extend(waiting.finding());
    (findings, placements)
}

fn unless_patched(finding: Finding) -> Finding {
    let help = "its kustomization may patch this; `--render` judges the result";
    finding.with_help(help).at_most(Severity::Note)
}

fn place(
    object: &Object,
    workload: &Workload,
    is_accepted: bool,
    profiles: &[Profile],
) -> Vec<Placement> {
    let cases = profiles
        .iter()
        .flat_map(|profile| STAGES.map(|stage| (profile, stage)));
    cases
        .map(|(profile, stage)| Placement {
            workload: object.title(),
            path: object.place.path.clone(),
            line: object.place.line,
            branch: None,
            profile: profile.name.clone(),
            stage,
            schedulable: is_accepted && fit::fits(workload, profile, stage),
        })
        .collect()
}
