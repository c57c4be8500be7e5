//! `rewrite`, and turning planned edits into new file contents.

use std::path::PathBuf;

use super::error::{Cause, usage};
use super::scan::{Extras, Scanned, fingerprint};
use super::{Error, Project};
use crate::finding::{Finding, Rule};
use crate::plan::rewrite::{Plan, Request};
use crate::plan::{BranchLine, Snapshot, rewrite};
use crate::report::{CommandName, Diff, Report};
use crate::source::TreePath;
use crate::source::{Place, decode, path, splice};
use crate::worktree::{Source, WriteError};

pub struct NewFile {
    pub path: TreePath,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl Project {
    /// Points the own images under `paths` at this branch's line, and follows `[moved]`.
    pub async fn rewrite(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.report(CommandName::Rewrite);
        let starts = self.starts(paths)?;
        let scanned = self.scan_for_rewrite(&starts, &mut report)?;
        let is_selected = |file: &str| starts.iter().any(|start| path::is_within(file, start));
        report.findings.retain(|finding| {
            finding.rule != Rule::UnusedOverride
                && finding
                    .place
                    .as_ref()
                    .is_none_or(|place| is_selected(&place.path))
        });
        let request = Request {
            tree: &scanned.tree,
            is_selected: &is_selected,
            is_protected: &|_| None,
            unconfirmed: &[],
        };
        let mut plan = self
            .settle(&mut Snapshot::default(), |snapshot| {
                rewrite::plan(&request, &self.policy, snapshot)
            })
            .await;
        let files = new_files(&mut plan, &scanned, &self.worktree, &mut report);
        if self.options.check {
            let pending = plan.rows.iter().map(|row| {
                let finding =
                    Finding::new(Rule::PendingEdit, format!("this should be `{}`", row.to))
                        .at(&row.place);
                finding.with_help("run `tagbuoy rewrite`").refusing()
            });
            report.findings.extend(pending);
        }
        for file in files.iter().filter(|_| !report.dry_run) {
            match self.worktree.replace(&file.path, &file.before, &file.after) {
                Ok(()) => plan
                    .rows
                    .iter_mut()
                    .filter(|row| row.file == file.path)
                    .for_each(|row| row.applied = true),
                Err(error) => report.findings.push(not_written(&file.path, &error)),
            }
        }
        report.edits = plan.rows;
        Ok(self.conclude(report))
    }

    /// The whole project, whatever is selected: an edit can reach an overlay anywhere.
    fn scan_for_rewrite(&self, starts: &[String], report: &mut Report) -> Result<Scanned, Cause> {
        if self.options.all_branches {
            return Err(usage(
                "`rewrite` works on the working tree; `tagbuoy release` does every branch",
            ));
        } else if let Some(start) = starts
            .iter()
            .find(|start| *start == crate::STDIN || !path::is_within(start, ""))
        {
            return Err(usage(format!(
                "`rewrite` changes files of this project only, and {start} is not one; use -C to run elsewhere"
            )));
        }
        let everything: Vec<String> = starts
            .iter()
            .cloned()
            .chain([String::new()])
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect();
        let scanned = self.scan_worktree(
            &everything,
            Extras {
                line: true,
                fingerprints: true,
                objects: false,
            },
            report,
        )?;
        let has_moves = || {
            scanned
                .tree
                .occurrences
                .iter()
                .filter_map(|found| found.image())
                .any(|image| self.policy.moved(&image.repository).is_some())
        };
        match &scanned.tree.line {
            _ if self.policy.images.is_empty()
                && self.policy.file.moved.is_empty()
                && !has_moves() =>
            {
                Err(Cause::NoOwnImage)
            }
            BranchLine::None(reason) if !self.policy.images.is_empty() => Err(usage(format!(
                "{reason}, so it has no line; name one with --branch"
            ))),
            _ => Ok(scanned),
        }
    }
}

/// The new contents of each file that is still what was scanned.
///
/// Moves the plan's findings and, in a dry run, its diffs into the report.
pub fn new_files(
    plan: &mut Plan,
    scanned: &Scanned,
    source: &dyn Source,
    report: &mut Report,
) -> Vec<NewFile> {
    report.findings.append(&mut plan.findings);
    report.left.append(&mut plan.left);
    let mut files = Vec::new();
    for edits in plan.edits.chunk_by(|a, b| a.spot.path == b.spot.path) {
        let Some(path) = edits.first().map(|edit| edit.spot.path.clone()) else {
            continue;
        };
        let before = source
            .load(&path)
            .ok()
            .filter(|bytes| scanned.fingerprints.get(&path) == Some(&fingerprint(bytes)));
        match before.and_then(|before| Some((splice(&before, edits)?, before))) {
            Some((after, before)) => files.push(NewFile {
                path,
                before,
                after,
            }),
            None => report
                .findings
                .push(not_written(&path, &WriteError::Changed).on(scanned.tree.branch.as_ref())),
        }
    }
    if report.dry_run {
        report.diffs.extend(files.iter().map(|file| Diff {
            path: file.path.clone(),
            branch: scanned.tree.branch.clone(),
            hunks: hunks(file),
        }));
    }
    files
}

fn hunks(file: &NewFile) -> String {
    let [before, after] =
        [&file.before, &file.after].map(|bytes| decode(bytes).unwrap_or_default());
    similar::TextDiff::from_lines(&before, &after)
        .unified_diff()
        .context_radius(2)
        .to_string()
}

fn not_written(file: &TreePath, error: &WriteError) -> Finding {
    let rule = if matches!(error, WriteError::Io(_)) {
        Rule::Unverified
    } else {
        Rule::RefusedChange
    };
    Finding::new(rule, format!("this file was left alone: {error}"))
        .at(&Place::top(file))
        .with_help("run the command again once that is settled")
        .refusing()
}
