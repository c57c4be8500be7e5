//! What a rewrite changed and what it left, as text.

use std::io::{self, Write};

use super::Screen;
use crate::image::Layout;
use crate::report::{EditRow, LeftRow, Report};
use crate::text::{counted, printable};

/// How many files of one reason are named without `-v`.
const SHOWN_FILES: usize = 6;

pub fn write(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = Vec::new();
    if report.rows.diffs.is_empty() {
        lines.extend(made(report, screen));
    }
    lines.extend(left(report, screen));
    for line in &lines {
        writeln!(out, "{}", screen.hang(&printable(line), 2))?;
    }
    if !report.edits().is_empty() || !lines.is_empty() {
        writeln!(out)?;
    }
    Ok(())
}

/// Equal edits that follow each other in a file take one line.
fn made(report: &Report, screen: Screen) -> Vec<String> {
    let described = |edit: &EditRow| change(&edit.from, &edit.to);
    let is_alike = |a: &EditRow, b: &EditRow| {
        !screen.is_verbose()
            && (&a.branch, &a.path) == (&b.branch, &b.path)
            && described(a) == described(b)
    };
    let mut lines = Vec::new();
    for alike in report.edits().chunk_by(is_alike) {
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
    rows.sort_by_key(|row| row.reason);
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
