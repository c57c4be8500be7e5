//! The report's rows as tables of plain cells, shared by the text and Markdown formats.

use std::fmt::Display;

use super::{CommandName, Diff, Placement, Report, TagRow, TagState};
use crate::image::Platform;

pub(super) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: &str, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self { title: title.to_owned(), header: header.iter().map(ToString::to_string).collect(), rows: rows.collect() }
    }
}

pub(super) fn all(report: &Report) -> Vec<Table> {
    let listed = matches!(report.command, CommandName::List | CommandName::Resolve).then(|| references(report));
    listed
        .into_iter()
        .chain(tags(report))
        .chain([edits(report), left(report), branches(report), placements(report)])
        .collect()
}

pub(super) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

pub(super) fn platform_list(platforms: Option<&[Platform]>) -> String {
    or_dash(
        platforms
            .filter(|list| !list.is_empty())
            .map(|list| list.iter().map(Platform::as_str).collect::<Vec<_>>().join(", ")),
    )
}

pub(super) fn references(report: &Report) -> Table {
    let rows = report.references.iter().map(|row| {
        let place = row.place.as_ref().map(|place| report.located(row.branch.as_deref(), &place.path, place.line));
        let mut cells = vec![row.text.to_string(), row.status.word().to_owned()];
        if report.command == CommandName::Resolve {
            cells.extend([
                or_dash(row.digest.as_ref()),
                platform_list(row.platforms.as_deref()),
                or_dash(row.release.as_ref()),
            ]);
        } else {
            cells.push(or_dash(place));
        }
        cells
    });
    match report.command {
        CommandName::Resolve => {
            Table::new("References", &["reference", "status", "digest", "platforms", "release"], rows)
        }
        _ => Table::new("References", &["reference", "status", "place"], rows),
    }
}

/// One table for each image.
pub(super) fn tags(report: &Report) -> impl Iterator<Item = Table> {
    report.tags.chunk_by(|a, b| a.repository == b.repository).map(|rows| {
        let title = rows.first().map(|row| row.repository.to_string()).unwrap_or_default();
        if report.command == CommandName::Audit {
            let header = ["tag", "branch", "newest", "equals", "state", "platforms"];
            return Table::new(&title, &header, rows.iter().map(audit_row));
        }
        let rows = rows.iter().map(|row| publish_row(row, report.dry_run));
        Table::new(&title, &["tag", "found", "was", "release", "digest", "result"], rows)
    })
}

fn audit_row(row: &TagRow) -> Vec<String> {
    let equals = row.was.as_ref().map(|tag| tag.as_str()).or(row.from.as_ref().map(|digest| digest.short()));
    vec![
        row.tag.clone(),
        or_dash(row.branch.as_ref()),
        or_dash(row.release.as_ref()),
        or_dash(equals),
        row.state.word().to_owned(),
        platform_list(row.platforms.as_deref()).replace("linux/", ""),
    ]
}

fn publish_row(row: &TagRow, dry_run: bool) -> Vec<String> {
    let result = match (row.state, row.applied, row.planned && dry_run) {
        (TagState::Absent, true, _) => "created",
        (_, true, _) => "moved",
        (TagState::Absent, _, true) => "would create",
        (_, _, true) => "would move",
        (TagState::Current | TagState::Unreleased, ..) => "unchanged",
        _ => "not written",
    };
    vec![
        row.tag.clone(),
        row.state.word().to_owned(),
        or_dash(row.was.as_ref()),
        or_dash(row.release.as_ref()),
        or_dash(row.to.as_ref().map(|digest| digest.short())),
        result.to_owned(),
    ]
}

fn edits(report: &Report) -> Table {
    let rows = report.edits.iter().map(|edit| {
        let place = report.located(edit.branch.as_deref(), &edit.place.path, edit.place.line);
        vec![place, edit.from.clone(), edit.to.clone(), if edit.applied { "yes" } else { "no" }.to_owned()]
    });
    Table::new("Edits", &["place", "from", "to", "written"], rows)
}

fn left(report: &Report) -> Table {
    let rows = report.left.iter().map(|row| {
        let place = report.located(row.branch.as_deref(), &row.place.path, row.place.line);
        vec![place, row.text.to_string(), row.reason.to_owned()]
    });
    Table::new("Left alone", &["place", "reference", "reason"], rows)
}

pub(super) fn branches(report: &Report) -> Table {
    if report.pull_requests.is_empty() {
        let rows = report.branches.iter().map(|row| {
            let commit = row.commit.as_ref().and_then(|commit| commit.get(..12));
            vec![row.head.clone(), row.action.word().to_owned(), or_dash(commit)]
        });
        return Table::new("Branches", &["branch", "action", "commit"], rows);
    }
    let rows = report
        .pull_requests
        .iter()
        .map(|row| vec![row.base.to_string(), row.action.word().to_owned(), or_dash(row.url.as_ref())]);
    Table::new("Pull requests", &["base", "action", "url"], rows)
}

pub(super) fn same_workload(a: &Placement, b: &Placement) -> bool {
    (&a.workload, &a.path, a.line, &a.branch) == (&b.workload, &b.path, b.line, &b.branch)
}

/// Workloads by profiles; a cell is the first stage at which a node fits.
pub(super) fn placements(report: &Report) -> Table {
    let mut header = vec!["workload"];
    let mut rows = Vec::new();
    for workload in report.placements.chunk_by(same_workload) {
        let Some(first) = workload.first() else { continue };
        let branch = first.branch.as_ref().map(|branch| format!("{branch}: ")).unwrap_or_default();
        let mut cells = vec![format!("{branch}{}", first.workload)];
        for stages in workload.chunk_by(|a, b| a.profile == b.profile) {
            header.extend(stages.first().filter(|_| rows.is_empty()).map(|row| row.profile.as_str()));
            cells.push(stages.iter().find(|row| row.schedulable).map_or("never", |row| row.stage.word()).to_owned());
        }
        rows.push(cells);
    }
    Table::new("First stage at which a node fits", &header, rows.into_iter())
}

pub(super) fn unified(report: &Report, diff: &Diff) -> String {
    let path = super::printable(&report.shown(&diff.path));
    let branch = diff.branch.as_ref().map(|branch| format!("# on {branch}\n")).unwrap_or_default();
    format!("{branch}--- a/{path}\n+++ b/{path}\n{}", diff.hunks)
}
