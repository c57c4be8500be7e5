//! Whether a fresh cluster would accept and schedule the workloads in a set of files.

mod bootstrap;
mod constraints;
mod fit;
mod mend;
mod profile;
mod purpose;
mod read;
mod removed;
mod template;
#[cfg(test)]
mod tests;
mod unschedulable;
mod workload;

pub use profile::{Profile, ProfileError, profiles};
pub use read::read;

use crate::config::PreflightConfig;
use crate::image::Line;
use crate::report::{Finding, Placement, Stage};
use crate::source::Place;
use workload::Workload;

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
    ignored_lines: Vec<usize>,
}

impl Object {
    fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    fn ignores(&self, finding: &Finding) -> bool {
        finding.place.as_ref().is_some_and(|place| self.ignored_lines.contains(&place.line))
    }
}

impl Objects {
    pub fn extend(&mut self, other: Objects) {
        self.0.extend(other.0);
    }

    pub fn retain_files(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|object| keep(&object.place.path));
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
    let mut waiting = bootstrap::Waiting::default();
    let mut ordered: Vec<&Object> = objects.0.iter().collect();
    ordered.sort_by_key(|object| &object.place);
    for object in ordered {
        let title = object.title();
        let removed =
            object.removal.as_ref().and_then(|(removal, place)| removal.finding(&title, place, settings.kubernetes));
        let is_served = removed.is_none();
        let mut own: Vec<Finding> = object.faults.iter().cloned().chain(removed).collect();
        if let Some(workload) = &object.workload {
            let is_accepted = is_served && !workload.is_refused;
            let purpose = workload.purpose.overridden(&object.name, &title, settings.config);
            placements.extend(place(object, workload, is_accepted, settings.profiles));
            waiting.note_purpose(purpose);
            if is_accepted {
                own.extend(unschedulable::findings(&title, workload, purpose, settings.profiles));
                waiting.note_workload(&title, workload, purpose, settings.profiles);
            }
        }
        findings.extend(own.into_iter().filter(|finding| !object.ignores(finding)));
    }
    findings.extend(waiting.finding());
    (findings, placements)
}

fn place(object: &Object, workload: &Workload, is_accepted: bool, profiles: &[Profile]) -> Vec<Placement> {
    let cases = profiles.iter().flat_map(|profile| STAGES.map(|stage| (profile, stage)));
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
