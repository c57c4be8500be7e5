//! What a rewrite changed and what it left, as text.

use std::io::{self, Write};

use super::{Screen, table};
use crate::image::Layout;
use crate::plan::rewrite::Basis;
use crate::report::{EditRow, LeftRow, Report};
use crate::text::{counted, printable};

/// How many files of one reason are named without `-v`.
const SHOWN_FILES: usize = 6;

const HEADINGS: [(Basis, &str); 3] = [
    (
        Basis::Followed,
        "where the place followed the last releases",
    ),
    (Basis::Structure, "by structure alone"),
    (Basis::Config, "by the config, a marker or a flag"),
];

pub fn write(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let old_version = report.rows.old_version.as_ref();
    let mut lines = Vec::from_iter(
        old_version.map(|old| format!("the old version is {}: {}", old.version, old.source)),
    );
    lines.extend(left(report, screen));
    // A dry run shows its edits as diffs, so it only counts them here.
    let is_listed = report.rows.diffs.is_empty();
    let has_headings = old_version.is_some()
        || report
            .edits()
            .iter()
            .any(|edit| edit.evidence != Basis::Structure);
    for (evidence, heading) in HEADINGS {
        let edits: Vec<&EditRow> = report
            .edits()
            .iter()
            .filter(|edit| edit.evidence == evidence)
            .collect();
        if has_headings && !edits.is_empty() {
            lines.push(format!(
                "{} {heading}{}",
                counted(edits.len(), "edit"),
                if is_listed { ":" } else { "" }
            ));
        }
        if is_listed {
            lines.extend(made(&edits, report, screen));
        }
    }
    if !screen.is_verbose() {
        lines.extend(
            table::records(report).map(|places| format!("left {places}: {}", table::RECORDS)),
        );
    }
    for line in &lines {
        writeln!(out, "{}", screen.hang(&printable(line), 2))?;
    }
    if !report.edits().is_empty() || !lines.is_empty() {
        writeln!(out)?;
    }
    Ok(())
}

/// Equal edits that follow each other in a file take one line.
fn made(edits: &[&EditRow], report: &Report, screen: Screen) -> Vec<String> {
    let described = |edit: &EditRow| change(&edit.from, &edit.to);
    let is_alike = |a: &&EditRow, b: &&EditRow| {
        !screen.is_verbose()
            && (&a.branch, &a.path) == (&b.branch, &b.path)
            && described(a) == described(b)
    };
    let mut lines = Vec::new();
    for alike in edits.chunk_by(is_alike) {
        let [edit, others @ ..] = alike else { continue };
        let mut place = report.located(edit.branch.as_deref(), &edit.path, edit.line);
        if !others.is_empty() {
            place += &format!(" and {} more", others.len());
        }
        let verb = if edit.applied {
            "rewrote"
        } else {
            "did not rewrite"
        };
        lines.push(format!("{verb} {place}: {}", described(edit)));
    }
    lines
}

/// `old -> new`, without the name that the two references share.
fn change(from: &str, to: &str) -> String {
    let name = format!("{}:", &from[Layout::of(from).name]);
    match (from.strip_prefix(&name), to.strip_prefix(&name)) {
        (Some(from), Some(to)) => format!("{from} -> {to}"),
        _ => format!("{from} -> {to}"),
    }
}

/// One line for each reason, with its places.
fn left(report: &Report, screen: Screen) -> Vec<String> {
    let mut rows: Vec<&LeftRow> = report.rows.left.iter().collect();
    rows.retain(|row| !row.is_record || screen.is_verbose());
    rows.sort_by_key(|row| (row.is_record, row.reason));
    let place = |row: &LeftRow| report.located(row.branch.as_deref(), &row.path, row.line);
    let mut lines = Vec::new();
    for group in rows.chunk_by(|a, b| a.reason == b.reason && !screen.is_verbose()) {
        let [first, ..] = group else { continue };
        if group.len() == 1 {
            lines.push(format!("left {}: {}", place(first), first.reason));
            continue;
        }
        let mut files = Vec::new();
        for in_file in group.chunk_by(|a, b| (&a.branch, &a.path) == (&b.branch, &b.path)) {
            match in_file {
                [row] => files.push(place(row)),
                [row, others @ ..] => files.push(format!("{} (+{})", place(row), others.len())),
                [] => {}
            }
        }
        if files.len() > SHOWN_FILES {
            let hidden = files.split_off(SHOWN_FILES).len();
            files.push(format!(
                "and {}, which -v lists",
                counted(hidden, "more file")
            ));
        }
        lines.push(format!(
            "left {}: {}",
            counted(group.len(), "place"),
            first.reason
        ));
        lines.push(format!("  {}", files.join(", ")));
    }
    lines
}
