//! `--format json`.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::inert_json::write_json;
use crate::image::{Digest, ImageRef, Platform, Tag};
use crate::report::{BranchRow, CommandName, PullRequestRow, ReferenceRow, Report, Status, TagRow};

#[derive(Serialize)]
struct Document<'a> {
    schema: u8,
    command: CommandName,
    #[serde(serialize_with = "references")]
    references: &'a Report,
    findings: Vec<Value>,
    tags: &'a [TagRow],
    edits: Vec<Value>,
    left: Vec<Value>,
    branches: &'a [BranchRow],
    pull_requests: &'a [PullRequestRow],
    placements: Vec<Value>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Reference<'a> {
    image: &'a Option<ImageRef>,
    text: &'a str,
    path: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    branch: Option<&'a str>,
    status: Status,
    digest: &'a Option<Digest>,
    platforms: &'a Option<Vec<Platform>>,
    release: &'a Option<Tag>,
}

/// Streamed, since this is the one array that grows with the repository.
fn references<'a, S: Serializer>(report: &&'a Report, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(
        report
            .references
            .iter()
            .map(|row: &'a ReferenceRow| Reference {
                image: &row.image,
                text: &row.text,
                path: row.place.as_ref().map(|place| report.shown(&place.path)),
                line: row.place.as_ref().map(|place| place.line),
                column: row.place.as_ref().map(|place| place.column),
                branch: row.branch.as_deref(),
                status: row.status,
                digest: &row.digest,
                platforms: &row.platforms,
                release: &row.release,
            }),
    )
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let findings = report.findings.iter().map(|finding| {
        let place = finding.place.as_ref();
        json!({
            "rule": finding.rule.id(), "severity": finding.severity, "message": finding.message,
            "help": report.full_help(finding), "image": finding.image, "branch": finding.branch,
            "path": place.map(|place| report.shown(&place.path)),
            "line": place.map(|place| place.line), "column": place.map(|place| place.column),
        })
    });
    let edits = report.edits.iter().map(|edit| {
        json!({
            "path": report.shown(&edit.place.path), "line": edit.place.line, "branch": edit.branch,
            "from": edit.from, "to": edit.to, "digest": edit.digest, "applied": edit.applied,
        })
    });
    let left = report.left.iter().map(|left| {
        json!({
            "path": report.shown(&left.place.path), "line": left.place.line, "branch": left.branch,
            "text": left.text, "reason": left.reason,
        })
    });
    let placements = report.placements.iter().map(|row| {
        json!({
            "workload": row.workload, "path": report.shown(&row.path), "line": row.line, "branch": row.branch,
            "profile": row.profile, "stage": row.stage, "schedulable": row.schedulable,
        })
    });
    let document = Document {
        schema: 1,
        command: report.command,
        references: report,
        findings: findings.collect(),
        tags: &report.tags,
        edits: edits.collect(),
        left: left.collect(),
        branches: &report.branches,
        pull_requests: &report.pull_requests,
        placements: placements.collect(),
        notes: &report.notes,
    };
    write_json(&document, out)
}
