//! From objects to findings and placements.

use std::collections::HashSet;
use std::sync::Arc;

use super::bootstrap::Bootstrap;
use super::objects::{Object, Objects};
use super::stage::{STAGES, Stage};
use super::{Profile, fit, unschedulable};
use crate::config::PreflightConfig;
use crate::finding::{Finding, Severity};
use crate::image::Line;
use crate::source::TreePath;

/// The clusters to judge for.
pub struct JudgeSettings<'a> {
    pub profiles: &'a [Profile],
    /// `None` is the newest version that the table of removed APIs has verified.
    pub kubernetes: Option<Line>,
    pub config: &'a PreflightConfig,
}

/// What [`judge`] concludes. An ignore comment on a finding's line drops it, and changes no placement.
#[derive(Debug, Default)]
pub struct Verdicts {
    pub findings: Vec<Finding>,
    /// One for every workload, profile and stage, in that order.
    pub placements: Vec<Placement>,
}

/// Whether a workload fits any node of one profile at one stage.
#[derive(Clone, Debug)]
pub struct Placement {
    /// `Kind/name`.
    pub workload: String,
    pub path: TreePath,
    pub line: usize,
    /// For the caller to fill in: preflight knows of no branches.
    pub branch: Option<Arc<str>>,
    pub profile: String,
    pub stage: Stage,
    /// Never true of a workload that the API server refuses.
    pub schedulable: bool,
}

/// Judges `objects` as one installation, in the order of their places.
pub fn judge(objects: &Objects, settings: &JudgeSettings) -> Verdicts {
    let mut objects: Vec<&Object> = objects.0.iter().collect();
    objects.sort_by_key(|object| &object.place);

    let mut verdicts = Verdicts::default();
    let mut bootstrap = Bootstrap::default();
    let mut reported = HashSet::new();
    for object in objects {
        let own = judge_object(object, settings, &mut bootstrap);
        verdicts.placements.extend(own.placements);
        for finding in own.findings {
            // A base's finding comes again, under another name, from each overlay that builds on it.
            // The top of a file stands in for any line, so it shows no two findings to be the same.
            let mut is_new = || match &finding.place {
                Some(place) if !place.is_top() => {
                    let message = finding.message().replace(&object.title(), "");
                    reported.insert((place.clone(), message))
                }
                _ => true,
            };
            if !object.ignores(&finding) && is_new() {
                verdicts.findings.push(object.add_caveat_to(finding));
            }
        }
    }
    if let Some(finding) = bootstrap.finding() {
        verdicts.findings.push(finding);
    }
    verdicts
}

fn judge_object(object: &Object, settings: &JudgeSettings, bootstrap: &mut Bootstrap) -> Verdicts {
    let title = object.title();
    let mut verdicts = Verdicts {
        findings: object.findings.clone(),
        placements: Vec::new(),
    };
    let mut is_served = true;
    if let Some(version) = &object.removed_version
        && let Some(finding) = version.finding(&title, settings.kubernetes)
    {
        verdicts.findings.push(finding);
        is_served = false;
    }
    let Some(workload) = &object.workload else {
        return verdicts;
    };

    let is_accepted = is_served && !workload.is_refused;
    for profile in settings.profiles {
        for stage in STAGES {
            verdicts.placements.push(Placement {
                workload: title.clone(),
                path: object.place.path.clone(),
                line: object.place.line,
                branch: None,
                profile: profile.name.clone(),
                stage,
                schedulable: is_accepted && fit::fits(workload, profile, stage),
            });
        }
    }

    let purpose = workload
        .purpose
        .overridden(&object.name, &title, settings.config);
    bootstrap.record_purpose(purpose);
    if !is_accepted {
        return verdicts;
    }
    bootstrap.record_workload(&title, workload, purpose, settings.profiles);
    for mut finding in unschedulable::findings(&title, workload, purpose, settings.profiles) {
        if object.is_patched {
            finding = finding
                .with_help("its kustomization may patch this; `--render` judges the result")
                .at_most(Severity::Note);
        }
        verdicts.findings.push(finding);
    }
    verdicts
}
