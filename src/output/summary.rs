//! The one line that closes a report.

use std::collections::BTreeMap;

use super::table;
use crate::finding::Severity;
use crate::plan::check::Status;
use crate::report::{CommandName, Report};
use crate::text::counted;

pub fn line(report: &Report) -> String {
    let mut parts = match report.command {
        CommandName::List | CommandName::Check | CommandName::Resolve => vec![references(report)],
        CommandName::Audit => vec![states(report)],
        CommandName::Publish => vec![tags(report)],
        CommandName::Rewrite => vec![edits(report)],
        CommandName::Release => vec![tags(report), edits(report), branches(report)],
        CommandName::Preflight => vec![counted(table::by_workload(report).count(), "workload")],
        CommandName::Init => return "next: tagbuoy check".to_owned(),
    };
    if report.command != CommandName::List || !report.findings().is_empty() {
        let errors = severity(report, Severity::Error);
        let warnings = severity(report, Severity::Warning);
        parts.push(format!("{errors}, {warnings}"));
    }
    let old = report.findings().len() - report.new_findings().count();
    if old > 0 {
        parts.push(format!("{} not shown", counted(old, "old finding")));
    }
    parts.join("; ")
}

fn severity(report: &Report, severity: Severity) -> String {
    let findings = report
        .new_findings()
        .filter(|finding| finding.severity == severity);
    counted(findings.count(), severity.name())
}

/// `3 references (2 found, 1 missing)`.
fn tally<'a>(total: usize, noun: &str, words: impl Iterator<Item = &'a str>) -> String {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(word).or_insert(0usize) += 1;
    }
    if counts.is_empty() {
        return counted(total, noun);
    }
    let counts: Vec<String> = counts
        .iter()
        .map(|(word, count)| format!("{count} {word}"))
        .collect();
    format!("{} ({})", counted(total, noun), counts.join(", "))
}

fn references(report: &Report) -> String {
    let statuses = report.references().iter().map(|row| row.status);
    // That `list` checks nothing goes without saying.
    let shown = statuses
        .filter(|status| *status != Status::Unchecked || report.command != CommandName::List);
    tally(
        report.references().len(),
        "reference",
        shown.map(Status::as_str),
    )
}

fn states(report: &Report) -> String {
    let states = report.tags().iter().map(|row| row.state.as_str());
    tally(report.tags().len(), "floating tag", states)
}

fn tags(report: &Report) -> String {
    let tags = report.tags().iter();
    if report.dry_run {
        format!(
            "{} to write",
            counted(tags.filter(|row| row.planned).count(), "tag")
        )
    } else {
        format!(
            "{} written",
            counted(tags.filter(|row| row.applied).count(), "tag")
        )
    }
}

fn edits(report: &Report) -> String {
    let pending = match report.edits().iter().filter(|row| row.pending).count() {
        0 => String::new(),
        count => format!(" ({count} pending)"),
    };
    if report.dry_run {
        return format!("{} to make{pending}", counted(report.edits().len(), "edit"));
    }
    let made = report.edits().iter().filter(|row| row.applied);
    format!("{} made{pending}", counted(made.count(), "edit"))
}

fn branches(report: &Report) -> String {
    let (branches, pulls) = (&report.rows.branches, report.pull_requests());
    if pulls.is_empty() {
        tally(
            branches.len(),
            "branch",
            branches.iter().map(|row| row.action.as_str()),
        )
    } else {
        tally(
            pulls.len(),
            "pull request",
            pulls.iter().map(|row| row.action.as_str()),
        )
    }
}
