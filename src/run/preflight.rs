//! `preflight`, alone and as a part of `check`.

use std::path::PathBuf;

use super::error::Cause;
use super::scan::{Extras, Scanned};
use super::{Error, Project};
use crate::plan::BranchLine;
use crate::preflight::{self, Profile, Settings};
use crate::report::{CommandName, Placement, Report};

impl Project {
    /// Whether the workloads under `paths` can be scheduled on a fresh cluster. Uses no network.
    pub fn preflight(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.report(CommandName::Preflight);
        let profiles = self.profiles()?;
        let extras =
            Extras { objects: true, line: self.policy.file.preflight.lines_follow_kubernetes, ..Extras::default() };
        for mut scanned in self.scan_all(paths, extras, &mut report)? {
            self.render(&mut scanned, extras, &mut report);
            self.judge_workloads(&mut scanned, &profiles, &mut report);
        }
        report.findings.retain(|finding| finding.rule != crate::report::Rule::UnusedOverride);
        Ok(self.conclude(report))
    }

    pub(super) fn profiles(&self) -> Result<Vec<Profile>, Cause> {
        Ok(preflight::profiles(&self.options.profiles, &self.policy.file.preflight)?)
    }

    pub(super) fn judge_workloads(&self, scanned: &mut Scanned, profiles: &[Profile], report: &mut Report) {
        let config = &self.policy.file.preflight;
        let of_branch = match scanned.tree.line {
            BranchLine::Release(line) if config.lines_follow_kubernetes => Some(line),
            _ => None,
        };
        let is_patch = |file: &str| {
            scanned.project.kustomizations.iter().any(|inputs| inputs.patches.iter().any(|patch| patch == file))
        };
        scanned.objects.retain_files(|file| !is_patch(file));
        let settings =
            Settings { profiles, kubernetes: self.options.kubernetes.or(of_branch).or(config.kubernetes), config };
        let (findings, placements) = preflight::judge(&scanned.objects, &settings);
        let branch = &scanned.tree.branch;
        report.findings.extend(findings.into_iter().map(|finding| finding.on(branch.as_ref())));
        report
            .placements
            .extend(placements.into_iter().map(|placement| Placement { branch: branch.clone(), ..placement }));
    }
}
