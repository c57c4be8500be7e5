//! The report's rows as tables of plain cells, shared by the text and Markdown formats.

use std::collections::HashMap;
use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

use crate::image::{Digest, Platform, Tag};
use crate::plan::tags::TagState;
use crate::preflight::Placement;
use crate::report::{CommandName, Diff, ReferenceRow, Report, TagRow};
use crate::text::{counted, printable};

/// The spaces before each cell.
const GAP: usize = 2;
const SHORT_COMMIT: usize = 12;

pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            title: title.to_owned(),
            header: header.iter().map(ToString::to_string).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn column_widths(&self) -> Vec<usize> {
        let mut widths = vec![0; self.header.len()];
        for row in self.rows.iter().chain([&self.header]) {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = printable(cell).width().max(*width);
            }
        }
        widths
    }

    /// Tables no wider than `room`, where that can be, each with the first column. Only the first has the title.
    pub fn split_to_fit(mut self, room: usize) -> Vec<Self> {
        let widths = self.column_widths();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut used = 0;
        for (column, width) in widths.iter().enumerate().skip(1) {
            used += GAP + width;
            match groups.last_mut() {
                Some(group) if used <= room => group.push(column),
                _ => {
                    groups.push(vec![0, column]);
                    used = GAP + widths[0] + GAP + width;
                }
            }
        }
        let mut parts = Vec::new();
        for columns in groups {
            let pick = |row: &Vec<String>| {
                columns
                    .iter()
                    .filter_map(|column| row.get(*column).cloned())
                    .collect()
            };
            parts.push(Self {
                title: std::mem::take(&mut self.title),
                header: pick(&self.header),
                rows: self.rows.iter().map(pick).collect(),
            });
        }
        parts
    }
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

pub fn platform_list(platforms: Option<&[Platform]>) -> String {
    let names: Vec<&str> = platforms
        .unwrap_or_default()
        .iter()
        .map(Platform::as_str)
        .collect();
    if names.is_empty() {
        "-".to_owned()
    } else {
        names.join(", ")
    }
}

pub fn place_of(report: &Report, row: &ReferenceRow) -> Option<String> {
    Some(report.located(row.branch.as_deref(), row.path.as_ref()?, row.line?))
}

pub fn references(report: &Report) -> Table {
    let rows = report.references().iter();
    if report.command == CommandName::Resolve {
        let header = ["reference", "status", "digest", "platforms", "release"];
        return Table::new("References", &header, rows.map(resolved_row));
    }
    let rows = rows.map(|row| {
        vec![
            row.text.clone(),
            row.status.as_str().to_owned(),
            or_dash(place_of(report, row)),
        ]
    });
    Table::new("References", &["reference", "status", "place"], rows)
}

fn resolved_row(row: &ReferenceRow) -> Vec<String> {
    vec![
        row.text.clone(),
        row.status.as_str().to_owned(),
        or_dash(row.digest.as_ref()),
        platform_list(row.platforms.as_deref()),
        or_dash(row.release.as_ref()),
    ]
}

/// One table for each image.
pub fn tags(report: &Report) -> Vec<Table> {
    let mut tables = Vec::new();
    for rows in report.tags().chunk_by(|a, b| a.repository == b.repository) {
        let title = rows.first().map_or("", |row| row.repository.as_str());
        tables.push(if report.command == CommandName::Audit {
            let header = ["tag", "branch", "newest", "equals", "state", "platforms"];
            Table::new(title, &header, rows.iter().map(audit_row))
        } else {
            let header = ["tag", "found", "was", "release", "digest", "result"];
            Table::new(
                title,
                &header,
                rows.iter().map(|row| publish_row(report, row)),
            )
        });
    }
    tables
}

fn audit_row(row: &TagRow) -> Vec<String> {
    let release = row.was.as_ref().map(Tag::as_str);
    vec![
        row.tag.to_string(),
        or_dash(row.branch.as_ref()),
        or_dash(row.release.as_ref()),
        or_dash(release.or(row.from.as_ref().map(Digest::short))),
        row.state.as_str().to_owned(),
        platform_list(row.platforms.as_deref()).replace("linux/", ""),
    ]
}

fn publish_row(report: &Report, row: &TagRow) -> Vec<String> {
    let is_planned = row.planned && report.dry_run;
    let result = match row.state {
        TagState::Absent if row.applied => "created",
        TagState::Absent if is_planned => "would create",
        _ if row.applied => "moved",
        _ if is_planned => "would move",
        TagState::Current | TagState::Unreleased => "unchanged",
        _ => "not written",
    };
    vec![
        row.tag.to_string(),
        row.state.as_str().to_owned(),
        or_dash(row.was.as_ref()),
        or_dash(row.release.as_ref()),
        or_dash(row.to.as_ref().map(Digest::short)),
        result.to_owned(),
    ]
}

pub fn edits(report: &Report) -> Table {
    let rows = report.edits().iter().map(|edit| {
        let place = report.located(edit.branch.as_deref(), &edit.path, edit.line);
        let written = if edit.applied { "yes" } else { "no" };
        vec![
            place,
            edit.from.clone(),
            edit.to.clone(),
            edit.evidence.as_str().to_owned(),
            written.to_owned(),
        ]
    });
    Table::new(
        "Edits",
        &["place", "from", "to", "evidence", "written"],
        rows,
    )
}

pub const RECORDS: &str = "changelogs and other records tell of the past";

/// What a rewrite left in records, in a few words. `None` if it left nothing there.
pub fn records(report: &Report) -> Option<String> {
    let rows: Vec<_> = report
        .rows
        .left
        .iter()
        .filter(|row| row.is_record)
        .collect();
    let (first, files) = (
        rows.first()?,
        rows.chunk_by(|a, b| (&a.branch, &a.path) == (&b.branch, &b.path))
            .count(),
    );
    let place = report.located(first.branch.as_deref(), &first.path, first.line);
    Some(match rows.len() - 1 {
        0 => place,
        more => format!("{place} and {more} more in {}", counted(files, "file")),
    })
}

pub fn left(report: &Report) -> Table {
    let live = report.rows.left.iter().filter(|row| !row.is_record);
    let rows = live.map(|row| {
        let place = report.located(row.branch.as_deref(), &row.path, row.line);
        vec![place, row.text.clone(), row.reason.to_owned()]
    });
    let records = records(report).map(|places| vec![places, String::new(), RECORDS.to_owned()]);
    Table::new(
        "Left alone",
        &["place", "reference", "reason"],
        rows.chain(records),
    )
}

pub fn branches(report: &Report) -> Table {
    if report.pull_requests().is_empty() {
        let rows = report.rows.branches.iter().map(|row| {
            let commit = row
                .commit
                .as_ref()
                .and_then(|commit| commit.get(..SHORT_COMMIT));
            vec![
                row.head.clone(),
                row.action.as_str().to_owned(),
                or_dash(commit),
            ]
        });
        return Table::new("Branches", &["branch", "action", "commit"], rows);
    }
    let rows = report.pull_requests().iter().map(|row| {
        vec![
            row.base.clone(),
            row.action.as_str().to_owned(),
            or_dash(row.url.as_ref()),
        ]
    });
    Table::new("Pull requests", &["base", "action", "url"], rows)
}

/// The placements of each workload, which all start with the same profile and stage.
pub fn by_workload(report: &Report) -> impl Iterator<Item = &[Placement]> {
    let placements = &report.rows.placements;
    let is_start = |row: &Placement| {
        placements
            .first()
            .is_some_and(|first| first.profile == row.profile && first.stage == row.stage)
    };
    placements.chunk_by(move |_, next| !is_start(next))
}

/// Workloads by profiles; a cell is the first stage at which a node fits.
pub fn placements(report: &Report) -> Table {
    fn by_profile(workload: &[Placement]) -> impl Iterator<Item = &[Placement]> {
        workload.chunk_by(|a, b| a.profile == b.profile)
    }
    let mut header = vec!["workload"];
    let first = by_workload(report).next().unwrap_or_default();
    header.extend(
        by_profile(first)
            .filter_map(<[_]>::first)
            .map(|row| row.profile.as_str()),
    );

    let mut rows = Vec::new();
    for (workload, label) in by_workload(report).zip(workload_labels(report)) {
        let mut cells = vec![label];
        for stages in by_profile(workload) {
            let fitting = stages.iter().find(|row| row.schedulable);
            cells.push(fitting.map_or("never", |row| row.stage.word()).to_owned());
        }
        rows.push(cells);
    }
    Table::new("First stage at which a node fits", &header, rows)
}

/// Workloads of one name are told apart by a segment of the path that only one of them has.
fn workload_labels(report: &Report) -> Vec<String> {
    let workloads: Vec<&Placement> = by_workload(report).filter_map(<[_]>::first).collect();
    let mut names = HashMap::new();
    let mut segments = HashMap::new();
    for row in &workloads {
        *names.entry((&row.branch, &row.workload)).or_insert(0) += 1;
        for segment in row.path.segments() {
            *segments
                .entry((&row.branch, &row.workload, segment))
                .or_insert(0) += 1;
        }
    }

    let mut labels = Vec::new();
    for row in workloads {
        let mut label = match &row.branch {
            Some(branch) => format!("{branch}: {}", row.workload),
            None => row.workload.clone(),
        };
        if names.get(&(&row.branch, &row.workload)) != Some(&1) {
            let is_unique =
                |segment: &&str| segments.get(&(&row.branch, &row.workload, *segment)) == Some(&1);
            let segment = row
                .path
                .segments()
                .find(is_unique)
                .or(row.path.folder_names().next_back());
            label += &format!(" ({})", segment.unwrap_or(row.path.as_str()));
        }
        labels.push(label);
    }
    labels
}

pub fn unified(report: &Report, diff: &Diff) -> String {
    let path = printable(&report.shown(&diff.path));
    let branch = diff
        .branch
        .as_ref()
        .map(|branch| format!("# on {branch}\n"))
        .unwrap_or_default();
    format!("{branch}--- a/{path}\n+++ b/{path}\n{}", diff.hunks)
}
