//! `preflight`, alone and as a part of `check`.

use std::path::PathBuf;

use super::error::Cause;
use super::scan::{Extras, Scanned};
use super::{Error, Project};
use crate::extract::{Files, Kustomization, Role};
use crate::finding::{Finding, Rule, Severity};
use crate::plan::{BranchLine, history_by_path};
use crate::preflight::{JudgeSettings, Objects, Placement, Profile, Verdicts};
use crate::report::{CommandName, Report};
use crate::source::TreePath;
use crate::source::{Document, path};
use crate::{extract, preflight};

impl Project {
    /// Whether the workloads under `paths` can be scheduled on a fresh cluster. Uses no network.
    pub fn preflight(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.report(CommandName::Preflight);
        let profiles = self.profiles()?;
        let extras = Extras {
            objects: true,
            line: self.policy.file.preflight.lines_follow_kubernetes,
            ..Extras::default()
        };
        for mut scanned in self.scan_all(paths, extras, &mut report)? {
            self.render(&mut scanned, extras, &mut report);
            self.judge_workloads(&mut scanned, paths, &profiles, &mut report);
        }
        report
            .findings
            .retain(|finding| finding.rule != Rule::UnusedOverride);
        Ok(self.conclude(report))
    }

    pub(super) fn profiles(&self) -> Result<Vec<Profile>, Cause> {
        Ok(preflight::profiles(
            &self.options.profiles,
            &self.policy.file.preflight,
        )?)
    }

    pub(super) fn judge_workloads(
        &self,
        scanned: &mut Scanned,
        paths: &[PathBuf],
        profiles: &[Profile],
        report: &mut Report,
    ) {
        let config = &self.policy.file.preflight;
        let of_branch = match scanned.tree.line {
            BranchLine::Release(line) if config.lines_follow_kubernetes => Some(line),
            _ => None,
        };
        let settings = JudgeSettings {
            profiles,
            kubernetes: self.options.kubernetes.or(of_branch).or(config.kubernetes),
            config,
        };
        let starts = self.starts(paths).unwrap_or_default();
        let history = scanned
            .objects
            .take_files(|file| self.is_unnamed_history(file, &starts));
        let Verdicts {
            findings,
            placements,
        } = preflight::judge(&scanned.objects, &settings);
        let Verdicts {
            findings: old_findings,
            placements: old_placements,
        } = preflight::judge(&history, &settings);
        let branch = &scanned.tree.branch;
        report.findings.extend(
            findings
                .into_iter()
                .map(|finding| finding.on(branch.as_ref())),
        );
        let placements = placements.into_iter().chain(old_placements);
        report
            .placements
            .extend(placements.map(|placement| Placement {
                branch: branch.clone(),
                ..placement
            }));

        let old_alarm = old_findings
            .iter()
            .filter(|finding| finding.severity > Severity::Note)
            .find_map(Finding::location);
        let old_alarm = old_alarm.map(|(file, _)| {
            format!(
                "preflight left out the findings in history, such as {}; name a path to see them",
                report.shown(file)
            )
        });
        let unrendered = (!self.options.render && !scanned.project.charts.is_empty())
            .then(|| "preflight judges a chart's templates only with --render".to_owned());
        for note in old_alarm.into_iter().chain(unrendered) {
            if !report.notes.contains(&note) {
                report.notes.push(note);
            }
        }
    }

    /// An old release's files were written for the clusters of their day, and can no longer be mended.
    fn is_unnamed_history(&self, file: &str, starts: &[String]) -> bool {
        let config = &self.policy.file;
        let is_history = |file: &str| {
            config.history.matches(file)
                || (!config.live.matches(file) && history_by_path(file, Role::Deploy).is_some())
        };
        let names_it = |start: &String| {
            start == file
                || (path::is_within(file, start) && is_history(&path::join(start, "file")))
        };
        is_history(file) && !starts.iter().any(names_it)
    }
}

/// Drops the files that are patches, and marks the objects that their own kustomization may mend.
pub(super) fn apply_kustomizations(
    objects: &mut Objects,
    kustomizations: &[Kustomization],
    files: &dyn Files,
) {
    for inputs in kustomizations {
        if objects.is_empty() {
            return;
        }
        objects.take_files(|file| inputs.patches.iter().any(|patch| patch == file));
        let own: Vec<TreePath> = own_resources(inputs)
            .into_iter()
            .map(TreePath::from)
            .collect();
        objects.mark_patched(&own, &patch_documents(inputs, files));
    }
}

/// The objects in a renderer's `output`, and the files whose unrendered objects they stand for.
pub(super) fn read_rendered(
    output: &Document,
    file: &TreePath,
    project: &extract::Linked,
    files: &dyn Files,
) -> (Objects, Vec<String>) {
    let Some(inputs) = project
        .kustomizations
        .iter()
        .find(|inputs| inputs.file == *file)
    else {
        let folder = path::parent(file);
        let templates = files
            .list(&folder.into())
            .into_iter()
            .filter(|file| file.contains("templates/"));
        let objects = preflight::from_chart(output, &folder.into(), |file| load(file, files));
        return (objects, templates.map(|file| file.to_string()).collect());
    };
    let resources: Vec<Document> = inputs
        .resources
        .iter()
        .filter_map(|file| load(file, files))
        .collect();
    let objects =
        preflight::from_kustomization(output, file, &resources, &patch_documents(inputs, files));
    (
        objects,
        own_resources(inputs)
            .into_iter()
            .map(String::from)
            .collect(),
    )
}

/// The resources that are applied only through this kustomization: a base is also used by itself.
fn own_resources(inputs: &Kustomization) -> Vec<&str> {
    let resources = || inputs.resources.iter().map(TreePath::as_str);
    let folder = path::parent(&inputs.file);
    let bases: Vec<&str> = resources()
        .filter(|file| is_kustomization(file))
        .map(path::parent)
        .collect();
    let in_base = |file: &str| {
        bases
            .iter()
            .any(|base| path::is_within(base, folder) && path::is_within(file, base))
    };
    resources()
        .filter(|file| path::is_within(file, folder) && !in_base(file))
        .collect()
}

/// The patch files, after the kustomizations, which may hold patches inline.
fn patch_documents(inputs: &Kustomization, files: &dyn Files) -> Vec<Document> {
    let nested = inputs
        .resources
        .iter()
        .filter(|file| is_kustomization(file));
    let paths = nested
        .map(TreePath::as_str)
        .chain([&*inputs.file])
        .chain(inputs.patches.iter().map(TreePath::as_str));
    paths.filter_map(|file| load(file, files)).collect()
}

fn is_kustomization(file: &str) -> bool {
    path::file_name(file)
        .split('.')
        .next()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}

fn load(file: &str, files: &dyn Files) -> Option<Document> {
    Document::new(&file.into(), &files.read(&file.into())?)
}
