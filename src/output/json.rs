//! `--format json`. The names here, and those of the rows that serialize themselves, are a contract.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::inert_json::write_json;
use crate::extract::ReferenceKind;
use crate::finding::Finding;
use crate::image::{Digest, ImageRef, Platform, Tag};
use crate::plan::check::Status;
use crate::plan::rewrite::OldVersion;
use crate::preflight::Placement;
use crate::report::{BranchRow, EditRow, LeftRow, PullRequestRow, Report, TagRow};

#[derive(Serialize)]
struct Document<'a> {
    schema: u8,
    command: &'static str,
    #[serde(serialize_with = "references")]
    references: &'a Report,
    findings: Vec<Value>,
    tags: &'a [TagRow],
    old_version: &'a Option<OldVersion>,
    edits: Vec<Value>,
    left: Vec<Value>,
    branches: &'a [BranchRow],
    pull_requests: &'a [PullRequestRow],
    placements: Vec<Value>,
    notes: &'a [String],
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rows = &report.rows;
    let document = Document {
        schema: 1,
        command: report.command.as_str(),
        references: report,
        findings: report
            .findings()
            .iter()
            .map(|row| finding(report, row))
            .collect(),
        tags: &rows.tags,
        old_version: &rows.old_version,
        edits: rows.edits.iter().map(|row| edit(report, row)).collect(),
        left: rows.left.iter().map(|row| left(report, row)).collect(),
        branches: &rows.branches,
        pull_requests: &rows.pull_requests,
        placements: rows
            .placements
            .iter()
            .map(|row| placement(report, row))
            .collect(),
        notes: &report.notes,
    };
    write_json(&document, out)
}

#[derive(Serialize)]
struct Reference<'a> {
    image: &'a Option<ImageRef>,
    text: &'a str,
    path: Option<Cow<'a, str>>,
    line: Option<usize>,
    column: Option<usize>,
    branch: &'a Option<String>,
    status: Status,
    digest: &'a Option<Digest>,
    platforms: &'a Option<Vec<Platform>>,
    release: &'a Option<Tag>,
    kind: ReferenceKind,
    reason: Option<&'a str>,
}

/// Streamed, since this is the one array that grows with the repository.
fn references<S: Serializer>(report: &&Report, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(report.references().iter().map(|row| Reference {
        image: &row.image,
        text: &row.text,
        path: row.path.as_ref().map(|path| report.shown(path)),
        line: row.line,
        column: row.column,
        branch: &row.branch,
        status: row.status,
        digest: &row.digest,
        platforms: &row.platforms,
        release: &row.release,
        kind: row.kind,
        reason: row.reason,
    }))
}

fn finding(report: &Report, finding: &Finding) -> Value {
    let place = finding.place.as_ref();
    json!({
        "rule": finding.rule.id(),
        "severity": finding.severity,
        "message": finding.message,
        "help": report.full_help(finding),
        "image": finding.image,
        "new": finding.is_new(),
        "branch": finding.branch,
        "path": place.map(|place| report.shown(place.path.as_str())),
        "line": place.map(|place| place.line),
        "column": place.map(|place| place.column),
    })
}

fn edit(report: &Report, row: &EditRow) -> Value {
    json!({
        "path": report.shown(&row.path),
        "line": row.line,
        "branch": row.branch,
        "from": row.from,
        "to": row.to,
        "digest": row.digest,
        "evidence": row.evidence,
        "pending": row.pending,
        "applied": row.applied,
    })
}

fn left(report: &Report, row: &LeftRow) -> Value {
    json!({
        "path": report.shown(&row.path),
        "line": row.line,
        "branch": row.branch,
        "text": row.text,
        "reason": row.reason,
        "record": row.is_record,
    })
}

fn placement(report: &Report, row: &Placement) -> Value {
    json!({
        "workload": row.workload,
        "path": report.shown(row.path.as_str()),
        "line": row.line,
        "branch": row.branch,
        "profile": row.profile,
        "stage": row.stage,
        "schedulable": row.schedulable,
    })
}
