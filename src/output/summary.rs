//! The one line that closes a report.

use std::collections::BTreeMap;

use super::table;
use crate::finding::Severity;
use crate::report::{Action, CommandName, Report, Status};

use crate::text::counted;

pub(super) fn line(report: &Report) -> String {
    let mut parts = match report.command {
        CommandName::List | CommandName::Check | CommandName::Resolve => vec![references(report)],
        CommandName::Audit => {
            vec![tally(
                report.tags.iter().map(|row| row.state.word()),
                report.tags.len(),
                "floating tag",
            )]
        }
        CommandName::Publish => vec![tags(report)],
        CommandName::Rewrite => vec![edits(report)],
        CommandName::Release => vec![tags(report), edits(report), branches(report)],
        CommandName::Preflight => vec![counted(table::by_workload(report).count(), "workload")],
        CommandName::Init => return "next: tagbuoy check".to_owned(),
    };
    let count = |severity: Severity| {
        report
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    if report.command != CommandName::List || !report.findings.is_empty() {
        parts.push(format!(
            "{}, {}",
            counted(count(Severity::Error), "error"),
            counted(count(Severity::Warning), "warning")
        ));
    }
    parts.join("; ")
}

fn tally<'a>(words: impl Iterator<Item = &'a str>, total: usize, noun: &str) -> String {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(word).or_insert(0usize) += 1;
    }
    let counts: Vec<String> = counts
        .iter()
        .map(|(word, count)| format!("{count} {word}"))
        .collect();
    match counts.is_empty() {
        true => counted(total, noun),
        false => format!("{} ({})", counted(total, noun), counts.join(", ")),
    }
}

fn references(report: &Report) -> String {
    let statuses = report.references.iter().map(|row| row.status);
    let shown = statuses
        .filter(|status| report.command != CommandName::List || *status == Status::Unresolved);
    tally(
        shown.map(Status::word),
        report.references.len(),
        "reference",
    )
}

fn tags(report: &Report) -> String {
    let count = report
        .tags
        .iter()
        .filter(|row| row.applied || (report.dry_run && row.planned))
        .count();
    format!(
        "{} {}",
        counted(count, "tag"),
        if report.dry_run {
            "to write"
        } else {
            "written"
        }
    )
}

fn edits(report: &Report) -> String {
    let count = report
        .edits
        .iter()
        .filter(|row| row.applied || report.dry_run)
        .count();
    format!(
        "{} {}",
        counted(count, "edit"),
        if report.dry_run { "to make" } else { "made" }
    )
}

fn branches(report: &Report) -> String {
    let (actions, noun): (Vec<Action>, &str) = match report.pull_requests.is_empty() {
        true => (
            report.branches.iter().map(|row| row.action).collect(),
            "branch",
        ),
        false => (
            report.pull_requests.iter().map(|row| row.action).collect(),
            "pull request",
        ),
    };
    tally(
        actions.iter().map(|action| action.word()),
        actions.len(),
        noun,
    )
}
