//! The commands that only read: `list`, `check`, `resolve` and `audit`.

use std::path::PathBuf;

use super::error::Cause;
use super::scan::Extras;
use super::{Error, Project};
use crate::finding::Rule;
use crate::plan;
use crate::plan::{BranchLine, Snapshot, Tree};
use crate::report::{CommandName, Report};

impl Project {
    /// Every reference under `paths`, or under the current folder. Contacts no registry.
    pub fn list(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.report(CommandName::List);
        let scans = self.scan_all(paths, Extras::default(), &mut report)?;
        report.references =
            plan::check::list(scans.into_iter().map(|scanned| scanned.tree).collect());
        Ok(self.conclude(report))
    }

    /// Whether each reference can be pulled, and is on its branch's line. The path `-` is standard input.
    pub async fn check(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.report(CommandName::Check);
        let wants_preflight =
            !self.options.profiles.is_empty() || !self.policy.file.preflight.profiles.is_empty();
        let profiles = wants_preflight.then(|| self.profiles()).transpose()?;
        let has_own = !self.policy.images.is_empty();
        let extras = Extras {
            line: has_own || wants_preflight,
            objects: wants_preflight,
            ..Extras::default()
        };
        let mut trees: Vec<Tree> = Vec::new();
        for mut scanned in self.scan_all(paths, extras, &mut report)? {
            self.render(&mut scanned, extras, &mut report);
            profiles.iter().for_each(|profiles| {
                self.judge_workloads(&mut scanned, paths, profiles, &mut report)
            });
            if let (true, BranchLine::None(reason)) = (has_own, &scanned.tree.line) {
                report.notes.push(format!(
                    "{reason}, so it has no line and only existence was checked; --branch names one"
                ));
            }
            trees.push(scanned.tree);
        }
        let sees_everything = if paths.is_empty() {
            self.folder.is_empty()
        } else {
            self.starts(paths)
                .is_ok_and(|starts| starts.contains(&String::new()))
        };
        if sees_everything {
            report
                .findings
                .extend(plan::check::unreferenced(&trees, &self.policy));
        }
        let check =
            |snapshot: &Snapshot| plan::check::check(&trees, &self.depth, &self.policy, snapshot);
        let (rows, findings) = self.settle(&mut Snapshot::default(), check).await;
        report.references = rows;
        report.findings.extend(findings);
        Ok(self.conclude(report))
    }

    /// Each reference's digest and platforms, and which release a floating tag equals.
    pub async fn resolve(&self, references: &[String]) -> Result<Report, Error> {
        let mut report = self.report(CommandName::Resolve);
        let parse = |text: &String| match text.parse() {
            Ok(image) => Ok((text.clone(), image)),
            Err(source) => Err(Cause::Name {
                text: text.clone(),
                what: "an image reference",
                source,
            }),
        };
        let images: Vec<_> = references.iter().map(parse).collect::<Result<_, _>>()?;
        let resolve = |snapshot: &Snapshot| {
            plan::check::resolve::resolve(&images, &self.depth, &self.policy, snapshot)
        };
        (report.references, report.findings) = self.settle(&mut Snapshot::default(), resolve).await;
        Ok(self.conclude(report))
    }

    /// The state of each own image's floating tags.
    pub async fn audit(&self) -> Result<Report, Error> {
        self.require_own_images()?;
        let mut report = self.report(CommandName::Audit);
        let lines = self.lines(&self.branches_for_lines(&mut report)?);
        let (rows, findings) = self
            .settle(&mut Snapshot::default(), |snapshot| {
                plan::tags::audit::audit(&lines, &self.policy, snapshot)
            })
            .await;
        report.tags = rows;
        report.findings.extend(findings);
        // The git tags here say nothing of somebody else's image.
        let is_configured = self.options.images.is_empty() || !self.options.all_lines;
        report
            .findings
            .retain(|finding| is_configured || finding.rule != Rule::UnbuiltRelease);
        Ok(self.conclude(report))
    }
}
