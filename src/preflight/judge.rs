//! From objects to findings and placements.

use std::collections::HashSet;

use super::objects::{Object, Objects};
use super::stage::{STAGES, Stage};
use super::workload::Workload;
use super::{Profile, bootstrap, fit, unschedulable};
use crate::config::PreflightConfig;
use crate::finding::{Finding, Severity};
use crate::image::Line;
use crate::source::TreePath;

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
