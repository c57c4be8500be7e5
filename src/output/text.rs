//! `--format text`: rows and notes, then the findings with the errors last, then one summary line.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Detail, Screen, audit, edits, findings, summary, table};
use crate::report::{CommandName, Report};
use crate::text::{printable, printable_lines};

pub fn write(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    write_rows(report, screen, out)?;
    let has_findings = report.new_findings().next().is_some();
    if !report.notes.is_empty() && has_findings && screen.detail != Detail::Quiet {
        writeln!(out)?;
    }
    if report.command == CommandName::Audit {
        findings::write(report, &audit::beside_the_table(report), screen, out)?;
    } else {
        findings::write(report, report.findings(), screen, out)?;
    }
    if screen.detail == Detail::Quiet && report.exit_code() == 0 {
        return Ok(());
    }
    let mut summary = summary::line(report);
    if screen.width.is_some_and(|width| summary.len() > width) {
        summary = screen.wrap(&summary.replacen("; ", ";\n", 1), 0);
    }
    writeln!(out, "{}", screen.paint(Style::new().bold(), &summary))
}

/// Everything but the findings and the summary.
pub fn write_rows(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    match report.command {
        CommandName::List => write_list(report, screen, out)?,
        CommandName::Resolve => write_resolved(report, out)?,
        _ => {}
    }
    let is_quiet = screen.detail == Detail::Quiet;
    if !is_quiet || report.dry_run || report.command == CommandName::Audit {
        write_tags(report, screen, out)?;
    }
    write_diffs(report, screen, out)?;
    if is_quiet {
        return Ok(());
    }
    edits::write(report, screen, out)?;
    screen.write_table(&table::branches(report), out)?;
    for part in table::placements(report).split_to_fit(screen.width.unwrap_or(usize::MAX)) {
        screen.write_table(&part, out)?;
    }

    for note in &report.notes {
        let label = screen.paint(Style::new().bold(), "note");
        writeln!(out, "{label}: {}", screen.hang(note, "note: ".len()))?;
    }
    Ok(())
}

fn write_list(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for row in report.references() {
        let (Some(place), Some(column), Some(verdict)) =
            (table::place_of(report, row), row.column, row.verdict)
        else {
            continue;
        };
        // Only an image has a verdict to explain; the reason says why another text is none.
        let is_explained =
            screen.is_verbose() && (row.image.is_some() || verdict.spared_by().is_some());
        let is_looked_up = row.image.is_some() && verdict.spared_by().is_none();
        let reason = row.reason.filter(|_| !is_looked_up && !is_explained);
        let reason = reason
            .map(|reason| format!("  ({reason})"))
            .unwrap_or_default();
        writeln!(
            out,
            "{}",
            printable(&format!("{place}:{column}  {}{reason}", row.text))
        )?;
        if is_explained {
            for line in verdict.explain() {
                writeln!(out, "  {line}")?;
            }
        }
    }
    Ok(())
}

fn write_resolved(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for row in report.references() {
        writeln!(out, "{}  {}", printable(&row.text), row.status.as_str())?;
        if let Some(digest) = &row.digest {
            let platforms = table::platform_list(row.platforms.as_deref());
            writeln!(out, "  digest {digest}")?;
            writeln!(out, "  platforms {}", printable(&platforms))?;
        }
        if let Some(release) = &row.release {
            writeln!(out, "  release {release}")?;
        }
    }
    Ok(())
}

fn write_tags(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for table in table::tags(report) {
        screen.write_table(&table, out)?;
    }
    // In full, since it is the way back.
    for row in report.tags() {
        if row.planned
            && let Some(old) = &row.from
        {
            let verb = if row.applied { "was" } else { "is now" };
            writeln!(out, "{}:{} {verb}\n  {old}", row.repository, row.tag)?;
        }
    }
    Ok(())
}

fn write_diffs(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for diff in &report.rows.diffs {
        for line in printable_lines(&table::unified(report, diff)).lines() {
            let style = match line.as_bytes().first() {
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            writeln!(out, "{}", screen.paint(style, line))?;
        }
    }
    Ok(())
}
