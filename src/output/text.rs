//! `--format text`: findings in the manner of rustc, then tables, then one summary line.

use std::collections::HashMap;
use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::{Screen, audit, edits, summary, table};
use crate::finding::{Finding, Rule, Severity};

use crate::report::{CommandName, Report};
use crate::source::Place;
use crate::text::{printable, printable_lines};

/// Past this many alike, further findings take a line each.
const FULL_REPEATS: usize = 5;
const UNLIMITED_WIDTH: usize = 1000;
/// The width of `   = help: `, with room for a long line number.
const HELP_INDENT: usize = 13;

pub fn write(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    if report.command == CommandName::Audit {
        write_tags(report, screen, out)?;
        write_findings(report, &audit::beside_the_table(report), screen, out)?;
        write_notes(report, screen, out)?;
    } else {
        write_findings(report, report.findings(), screen, out)?;
        write_rows(report, screen, out)?;
    }
    let summary = screen.wrap(&summary::line(report), 0);
    writeln!(out, "{}", screen.paint(Style::new().bold(), &summary))
}

fn write_findings(
    report: &Report,
    findings: &[Finding],
    screen: Screen,
    out: &mut dyn Write,
) -> io::Result<()> {
    let renderer = if screen.colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let full = renderer.term_width(screen.width.unwrap_or(UNLIMITED_WIDTH));
    let brief = full.clone().short_message(true);
    let mut repeats = HashMap::new();
    for finding in findings {
        // A dead host gives each reference its own message, for one cause.
        let subject = if finding.rule == Rule::Unverified {
            ""
        } else {
            &finding.message
        };
        let seen = repeats.entry((finding.rule, subject)).or_insert(0);
        *seen += 1;
        let group = [diagnostic(report, finding, screen)];
        if *seen > FULL_REPEATS && finding.place.is_some() {
            writeln!(out, "{}", brief.render(&group))?;
        } else {
            writeln!(out, "{}\n", full.render(&group))?;
        }
    }
    Ok(())
}

fn diagnostic<'a>(report: &Report, finding: &'a Finding, screen: Screen) -> Group<'a> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let label = format!("{}[{}]: ", finding.severity.name(), finding.rule.id());
    let title = screen.wrap(&printable(&finding.message), label.len());
    let mut group = Group::with_title(level.primary_title(title).id(finding.rule.id()));

    let branch = finding
        .branch()
        .map(|branch| format!("{branch}:"))
        .unwrap_or_default();
    let path = |place: &Place| printable(&format!("{branch}{}", report.shown(place.path.as_str())));
    if let Some(place) = &finding.place {
        group = if place.excerpt.is_empty() {
            group.element(Origin::path(path(place)))
        } else {
            group.element(snippet(place, path(place), AnnotationKind::Primary, None))
        };
    } else if let Some(branch) = finding.branch() {
        group = group.element(Origin::path(printable(branch)));
    }
    if let Some(related) = &finding.related {
        let place = &related.place;
        group = group.element(snippet(
            place,
            path(place),
            AnnotationKind::Context,
            Some(related.label),
        ));
    }
    if let Some(help) = &finding.help {
        group = group.element(Level::HELP.message(screen.wrap(help, HELP_INDENT)));
    }
    group
}

fn snippet<'a>(
    place: &Place,
    path: String,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let printed_offset =
        |offset: usize| printable(place.excerpt.get(..offset).unwrap_or_default()).len();
    let span = printed_offset(place.underline.0)..printed_offset(place.underline.1);
    Snippet::source(printable(&place.excerpt))
        .line_start(place.line)
        .path(path)
        .annotation(kind.span(span).label(label))
}

/// Everything but the findings and the summary.
pub fn write_rows(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    match report.command {
        CommandName::List => write_list(report, out)?,
        CommandName::Resolve => write_resolved(report, out)?,
        _ => {}
    }
    write_tags(report, screen, out)?;
    write_diffs(report, screen, out)?;
    edits::write(report, screen, out)?;
    screen.write_table(&table::branches(report), out)?;
    for part in table::placements(report).split_to_fit(screen.width.unwrap_or(usize::MAX)) {
        screen.write_table(&part, out)?;
    }
    write_notes(report, screen, out)
}

fn write_notes(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for note in &report.notes {
        let label = screen.paint(Style::new().bold(), "note");
        writeln!(out, "{label}: {}", screen.hang(note, "note: ".len()))?;
    }
    Ok(())
}

fn write_list(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for row in report.references() {
        let (Some(place), Some(column)) = (table::place_of(report, row), row.column) else {
            continue;
        };
        let reason = row
            .reason
            .map(|reason| format!("  ({reason})"))
            .unwrap_or_default();
        writeln!(
            out,
            "{}",
            printable(&format!("{place}:{column}  {}{reason}", row.text))
        )?;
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
