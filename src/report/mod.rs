//! What a command found and did. It is built last, from the command's outcome, and only then read.

mod outcome;
mod rows;

use std::collections::HashSet;

pub use outcome::{Delivered, Diagnostics, NewFile, Outcome, Rewritten};
pub use rows::{
    Action, BranchRow, CommandName, Diff, EditRow, LeftRow, PullRequestRow, ReferenceRow, Rows,
    TagRow,
};

use crate::config::{Level, Policy};
use crate::finding::{Finding, Severity};
use crate::source::TreePath;

/// Everything that one command found and did.
#[derive(Debug)]
pub struct Report {
    pub(crate) command: CommandName,
    /// It shows what would be written.
    pub(crate) dry_run: bool,
    /// Warnings fail the run too.
    pub(crate) strict: bool,
    /// Where the command ran.
    pub(crate) folder: TreePath,
    pub(crate) rows: Rows,
    pub(crate) notes: Vec<String>,
    findings: Vec<Finding>,
    exit_code: u8,
}

/// What decides how an outcome is reported.
pub struct Setting<'a> {
    pub policy: &'a Policy,
    pub folder: &'a TreePath,
    /// Warnings fail the run too.
    pub strict: bool,
}

impl Report {
    /// The problems found, in a stable order.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The references that `list`, `check` or `resolve` met, in the order of their places.
    pub fn references(&self) -> &[ReferenceRow] {
        &self.rows.references
    }

    /// The floating tags that `audit`, `publish` or `release` looked at.
    pub fn tags(&self) -> &[TagRow] {
        &self.rows.tags
    }

    /// The edits that `rewrite` or `release` made, or would make.
    pub fn edits(&self) -> &[EditRow] {
        &self.rows.edits
    }

    /// What `release` did about each branch's pull request.
    pub fn pull_requests(&self) -> &[PullRequestRow] {
        &self.rows.pull_requests
    }

    /// 0 for success, 1 for a definite error or a refused change, 3 for something unverified.
    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }

    /// Whether a tag, file, branch or pull request was written.
    pub fn changed(&self) -> bool {
        let Rows {
            tags,
            edits,
            branches,
            pull_requests,
            ..
        } = &self.rows;
        tags.iter().any(|tag| tag.applied)
            || edits.iter().any(|edit| edit.applied)
            || branches.iter().any(|branch| branch.action.is_write())
            || pull_requests.iter().any(|pull| pull.action.is_write())
    }

    /// Whether `finding` keeps the exit code from being 0.
    pub(crate) fn is_failed_by(&self, finding: &Finding) -> bool {
        finding.is_new() && (finding.holds_back() || fails(finding, self.strict))
    }

    /// The findings that people are shown.
    pub(crate) fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_new())
    }

    pub(crate) fn new(outcome: Outcome, diagnostics: Diagnostics, setting: &Setting) -> Self {
        let Diagnostics { findings, notes } = diagnostics;
        // `[rules]` can hide neither of these.
        let is_refused = findings.iter().any(|finding| finding.refuses);
        let is_incomplete = findings
            .iter()
            .any(|finding| finding.is_new() && finding.is_incomplete());
        let findings = rated(findings, setting.policy);
        let exit_code = if is_refused
            || findings
                .iter()
                .any(|finding| finding.is_new() && fails(finding, setting.strict))
        {
            1
        } else if is_incomplete {
            3
        } else {
            0
        };
        Self {
            command: outcome.command(),
            dry_run: outcome.is_dry_run(),
            strict: setting.strict,
            folder: setting.folder.clone(),
            rows: outcome.into_rows(),
            notes,
            findings,
            exit_code,
        }
    }
}

/// The findings as `[rules]` rates them, each once, and in order.
fn rated(findings: Vec<Finding>, policy: &Policy) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    for mut finding in findings {
        match policy.rules.get(&finding.rule) {
            Some(Level::Off) if !finding.refuses => continue,
            Some(Level::Note) => finding.severity = Severity::Note,
            Some(Level::Warning) => finding.severity = Severity::Warning,
            Some(Level::Error) => finding.severity = Severity::Error,
            Some(Level::Off) | None => {}
        }
        if seen.insert(finding.clone()) {
            kept.push(finding);
        }
    }
    kept.sort_by(|a, b| (&a.branch, &a.place).cmp(&(&b.branch, &b.place)));
    kept
}

fn fails(finding: &Finding, strict: bool) -> bool {
    match finding.severity {
        Severity::Error => true,
        Severity::Warning => strict && !finding.is_incomplete(),
        Severity::Note => false,
    }
}
