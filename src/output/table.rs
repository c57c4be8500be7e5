//! The report's rows as tables of plain cells, shared by the text and Markdown formats.

use std::collections::HashMap;
use std::fmt::Display;

use crate::image::Platform;
use crate::preflight::Placement;
use crate::report::{CommandName, Diff, Report, TagRow, TagState};

pub(super) struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: &str, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Self {
        Self {
            title: title.to_owned(),
            header: header.iter().map(ToString::to_string).collect(),
            rows: rows.collect(),
        }
    }

    /// Tables no wider than `room`, where that can be, each with the first column. Only the first has the title.
    pub fn split_to_fit(self, room: usize) -> Vec<Self> {
        let width = |column: usize| {
            let cells = self
                .rows
                .iter()
                .chain([&self.header])
                .filter_map(|row| row.get(column));
            2 + cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let mut parts: Vec<Vec<usize>> = Vec::new();
        for column in 1..self.header.len() {
            match parts.last_mut() {
                Some(part)
                    if part
                        .iter()
                        .copied()
                        .chain([column])
                        .map(width)
                        .sum::<usize>()
                        <= room =>
                {
                    part.push(column)
                }
                _ => parts.push(vec![0, column]),
            }
        }
        let part = |(index, columns): (usize, &Vec<usize>)| {
            let pick = |row: &Vec<String>| {
                columns
                    .iter()
                    .filter_map(|column| row.get(*column).cloned())
                    .collect()
            };
            let title = if index == 0 {
                self.title.clone()
            } else {
                String::new()
            };
            Self {
                title,
                header: pick(&self.header),
                rows: self.rows.iter().map(pick).collect(),
            }
        };
        parts.iter().enumerate().map(part).collect()
    }
}

pub(super) fn all(report: &Report) -> Vec<Table> {
    let listed = matches!(report.command, CommandName::List | CommandName::Resolve)
        .then(|| references(report));
    listed
        .into_iter()
        .chain(tags(report))
        .chain([
            edits(report),
            left(report),
            branches(report),
            placements(report),
        ])
        .collect()
}

pub(super) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

pub(super) fn platform_list(platforms: Option<&[Platform]>) -> String {
    or_dash(platforms.filter(|list| !list.is_empty()).map(|list| {
        list.iter()
            .map(Platform::as_str)
            .collect::<Vec<_>>()
            .join(", ")
    }))
}

pub(super) fn references(report: &Report) -> Table {
    let rows = report.references.iter().map(|row| {
        let place = row
            .place
            .as_ref()
            .map(|place| report.located(row.branch.as_deref(), &place.path, place.line));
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
        CommandName::Resolve => Table::new(
            "References",
            &["reference", "status", "digest", "platforms", "release"],
            rows,
        ),
        _ => Table::new("References", &["reference", "status", "place"], rows),
    }
}

/// One table for each image.
pub(super) fn tags(report: &Report) -> impl Iterator<Item = Table> {
    report
        .tags
        .chunk_by(|a, b| a.repository == b.repository)
        .map(|rows| {
            let title = rows
                .first()
                .map(|row| row.repository.to_string())
                .unwrap_or_default();
            if report.command == CommandName::Audit {
                let header = ["tag", "branch", "newest", "equals", "state", "platforms"];
                return Table::new(&title, &header, rows.iter().map(audit_row));
            }
            let rows = rows.iter().map(|row| publish_row(row, report.dry_run));
            Table::new(
                &title,
                &["tag", "found", "was", "release", "digest", "result"],
                rows,
            )
        })
}

fn audit_row(row: &TagRow) -> Vec<String> {
    let equals = row
        .was
        .as_ref()
        .map(|tag| tag.as_str())
        .or(row.from.as_ref().map(|digest| digest.short()));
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
        vec![
            place,
            edit.from.clone(),
            edit.to.clone(),
            if edit.applied { "yes" } else { "no" }.to_owned(),
        ]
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
            vec![
                row.head.clone(),
                row.action.word().to_owned(),
                or_dash(commit),
            ]
        });
        return Table::new("Branches", &["branch", "action", "commit"], rows);
    }
    let rows = report.pull_requests.iter().map(|row| {
        vec![
            row.base.to_string(),
            row.action.word().to_owned(),
            or_dash(row.url.as_ref()),
        ]
    });
    Table::new("Pull requests", &["base", "action", "url"], rows)
}

/// The placements of each workload, which all start with the same profile and stage.
pub(super) fn by_workload(report: &Report) -> impl Iterator<Item = &[Placement]> {
    let start = report
        .placements
        .first()
        .map(|first| (&first.profile, first.stage));
    report
        .placements
        .chunk_by(move |_, next| Some((&next.profile, next.stage)) != start)
}

/// Workloads by profiles; a cell is the first stage at which a node fits.
pub(super) fn placements(report: &Report) -> Table {
    let labels = workload_labels(report);
    let mut header = vec!["workload"];
    let mut rows = Vec::new();
    for (workload, label) in by_workload(report).zip(labels) {
        let mut cells = vec![label];
        for stages in workload.chunk_by(|a, b| a.profile == b.profile) {
            header.extend(
                stages
                    .first()
                    .filter(|_| rows.is_empty())
                    .map(|row| row.profile.as_str()),
            );
            cells.push(
                stages
                    .iter()
                    .find(|row| row.schedulable)
                    .map_or("never", |row| row.stage.word())
                    .to_owned(),
            );
        }
        rows.push(cells);
    }
    Table::new(
        "First stage at which a node fits",
        &header,
        rows.into_iter(),
    )
}

/// Workloads of one name are told apart by a segment of the path that only one of them has.
fn workload_labels(report: &Report) -> Vec<String> {
    let workloads = || by_workload(report).filter_map(<[_]>::first);
    let mut counts = HashMap::new();
    for row in workloads() {
        for segment in row.path.split('/').map(Some).chain([None]) {
            *counts
                .entry((&row.branch, &row.workload, segment))
                .or_insert(0) += 1;
        }
    }
    let label = |row: &Placement| {
        let is_unique = |segment| counts.get(&(&row.branch, &row.workload, segment)) == Some(&1);
        let branch = row
            .branch
            .as_ref()
            .map(|branch| format!("{branch}: "))
            .unwrap_or_default();
        if is_unique(None) {
            return format!("{branch}{}", row.workload);
        }
        let folder = row.path.rsplit('/').nth(1).unwrap_or(&row.path);
        let segment = row
            .path
            .split('/')
            .find(|segment| is_unique(Some(segment)))
            .unwrap_or(folder);
        format!("{branch}{} ({segment})", row.workload)
    };
    workloads().map(label).collect()
}

pub(super) fn unified(report: &Report, diff: &Diff) -> String {
    let path = crate::text::printable(&report.shown(&diff.path));
    let branch = diff
        .branch
        .as_ref()
        .map(|branch| format!("# on {branch}\n"))
        .unwrap_or_default();
    format!("{branch}--- a/{path}\n+++ b/{path}\n{}", diff.hunks)
}
