//! `--format text`: findings in the manner of rustc, then tables, then one summary line.

use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::table::Table;
use super::{summary, table};
use crate::finding::{Finding, Severity};
use crate::report::{CommandName, Report};
use crate::source::Place;
use crate::text::{printable, printable_lines};

/// Past this many alike, further findings take a line each.
const FULL_REPEATS: usize = 5;

/// What the output is shown on. The default is a pipe: no colour, no wrapping.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    pub colour: bool,
    pub width: Option<usize>,
}

impl Screen {
    fn paint(self, style: Style, text: &str) -> String {
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }

    /// Breaks lines between words, for text that follows a label `indent` wide.
    fn wrap(self, text: &str, indent: usize) -> String {
        let room = self
            .width
            .map_or(usize::MAX, |width| width.saturating_sub(indent).max(30));
        let mut lines = Vec::new();
        for line in text.lines() {
            let margin = &line[..line.len() - line.trim_start_matches(' ').len()];
            // A break would change the meaning of YAML that is there to be pasted.
            let is_yaml = !margin.is_empty() && line.contains(": ");
            let mut current = String::new();
            for word in line.split_inclusive(' ') {
                let may_break = !is_yaml && !current.trim().is_empty();
                if may_break && current.chars().count() + word.trim_end().chars().count() > room {
                    lines.push(printable(
                        std::mem::replace(&mut current, margin.repeat(2)).trim_end(),
                    ));
                }
                current.push_str(word);
            }
            lines.push(printable(&current));
        }
        lines.join("\n")
    }
}

pub fn write(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let renderer = if screen.colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let renderer = renderer.term_width(screen.width.unwrap_or(1000));
    let mut repeats = std::collections::HashMap::new();
    for finding in &report.findings {
        // A dead host gives each reference its own message, for one cause.
        let subject =
            (finding.rule != crate::finding::Rule::Unverified).then_some(&finding.message);
        let seen = repeats
            .entry((finding.rule, subject))
            .and_modify(|count| *count += 1)
            .or_insert(1);
        let brief = *seen > FULL_REPEATS && finding.place.is_some();
        let text = renderer
            .clone()
            .short_message(brief)
            .render(&[diagnostic(report, finding, screen)]);
        writeln!(out, "{text}{}", if brief { "" } else { "\n" })?;
    }
    write_rows(report, screen, out)?;
    writeln!(
        out,
        "{}",
        screen.paint(Style::new().bold(), &screen.wrap(&summary::line(report), 0))
    )
}

fn diagnostic<'a>(report: &Report, finding: &'a Finding, screen: Screen) -> Group<'a> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let label_width = finding.severity.name().len() + finding.rule.id().len() + 4;
    let title = screen.wrap(&printable(&finding.message), label_width);
    let mut group = Group::with_title(level.primary_title(title).id(finding.rule.id()));
    let branch = finding
        .branch
        .as_ref()
        .map(|branch| format!("{branch}:"))
        .unwrap_or_default();
    let path = |place: &Place| printable(&format!("{branch}{}", report.shown(&place.path)));
    match (&finding.place, &finding.branch) {
        (Some(place), _) if place.excerpt.is_empty() => {
            group = group.element(Origin::path(path(place)))
        }
        (Some(place), _) => {
            group = group.element(snippet(place, path(place), AnnotationKind::Primary, None))
        }
        (None, Some(branch)) => group = group.element(Origin::path(printable(branch))),
        (None, None) => {}
    }
    if let Some((place, role)) = &finding.related {
        group = group.element(snippet(
            place,
            path(place),
            AnnotationKind::Context,
            Some(role),
        ));
    }
    match &finding.help {
        Some(help) => group.element(Level::HELP.message(screen.wrap(help, 13))),
        None => group,
    }
}

fn snippet<'a>(
    place: &Place,
    path: String,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let up_to = |end: usize| printable(place.excerpt.get(..end).unwrap_or_default());
    let span = up_to(place.underline.0).len()..up_to(place.underline.1).len();
    Snippet::source(printable(&place.excerpt))
        .line_start(place.line)
        .path(path)
        .annotation(kind.span(span).label(label))
}

/// Everything but the findings and the summary.
pub(super) fn write_rows(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    match report.command {
        CommandName::List => write_list(report, out)?,
        CommandName::Resolve => write_resolved(report, out)?,
        _ => {}
    }
    for table in table::tags(report) {
        write_table(&table, screen, out)?;
    }
    for row in report.tags.iter().filter(|row| row.applied || row.planned) {
        if let Some(old) = &row.from {
            let verb = if row.applied { "was" } else { "is now" };
            writeln!(out, "{}:{} {verb}\n  {old}", row.repository, row.tag)?;
        }
    }
    write_edits(report, screen, out)?;
    write_table(&table::branches(report), screen, out)?;
    for part in table::placements(report).split_to_fit(screen.width.unwrap_or(usize::MAX)) {
        write_table(&part, screen, out)?;
    }
    for note in &report.notes {
        let note = screen.wrap(note, 6).replace('\n', "\n      ");
        writeln!(out, "{}: {note}", screen.paint(Style::new().bold(), "note"))?;
    }
    Ok(())
}

fn write_list(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for row in &report.references {
        let Some(place) = &row.place else { continue };
        let located = report.located(row.branch.as_deref(), &place.path, place.line);
        let reason = row
            .reason
            .map(|reason| format!("  ({reason})"))
            .unwrap_or_default();
        writeln!(
            out,
            "{}",
            printable(&format!("{located}:{}  {}{reason}", place.column, row.text))
        )?;
    }
    Ok(())
}

fn write_resolved(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for row in &report.references {
        writeln!(out, "{}  {}", printable(&row.text), row.status.word())?;
        if let Some(digest) = &row.digest {
            writeln!(out, "  digest {digest}")?;
            writeln!(
                out,
                "  platforms {}",
                printable(&table::platform_list(row.platforms.as_deref()))
            )?;
        }
        if let Some(release) = &row.release {
            writeln!(out, "  release {release}")?;
        }
    }
    Ok(())
}

fn write_edits(report: &Report, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for diff in &report.diffs {
        for line in printable_lines(&table::unified(report, diff)).lines() {
            let style = match line.as_bytes().first() {
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            writeln!(out, "{}", screen.paint(style, line))?;
        }
    }
    for edit in report.edits.iter().filter(|_| report.diffs.is_empty()) {
        let place = report.located(edit.branch.as_deref(), &edit.place.path, edit.place.line);
        let verb = if edit.applied {
            "rewrote"
        } else {
            "did not rewrite"
        };
        let (from, to) = changed_part(&edit.from, &edit.to);
        writeln!(
            out,
            "{}",
            screen
                .wrap(&printable(&format!("{verb} {place}: {from} -> {to}")), 2)
                .replace('\n', "\n  ")
        )?;
    }
    for left in &report.left {
        let place = report.located(left.branch.as_deref(), &left.place.path, left.place.line);
        writeln!(
            out,
            "{}",
            screen
                .wrap(&printable(&format!("left {place}: {}", left.reason)), 2)
                .replace('\n', "\n  ")
        )?;
    }
    if !report.edits.is_empty() || !report.left.is_empty() {
        writeln!(out)?;
    }
    Ok(())
}

/// Two references without the name that they share.
fn changed_part<'a>(from: &'a str, to: &'a str) -> (&'a str, &'a str) {
    let name = &from[crate::image::Layout::of(from).name];
    let tag = |text: &'a str| text.strip_prefix(name)?.strip_prefix(':');
    tag(from).zip(tag(to)).unwrap_or((from, to))
}

fn write_table(table: &Table, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    if table.rows.is_empty() {
        return Ok(());
    }
    let rows: Vec<Vec<String>> = std::iter::once(&table.header)
        .chain(&table.rows)
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..table.header.len())
        .map(|column| width(column).unwrap_or(0))
        .collect();
    if !table.title.is_empty() {
        writeln!(
            out,
            "{}",
            screen.paint(Style::new().bold(), &printable(&table.title))
        )?;
    }
    for (index, row) in rows.iter().enumerate() {
        let mut line = String::new();
        let mut padding = 0;
        for (cell, width) in row.iter().zip(&widths) {
            let style = if index == 0 {
                Style::new().dimmed()
            } else {
                cell_style(cell)
            };
            line += &format!("{:padding$}  {}", "", screen.paint(style, cell));
            padding = width - cell.chars().count();
        }
        writeln!(out, "{line}")?;
    }
    writeln!(out)
}

fn cell_style(cell: &str) -> Style {
    match cell {
        "current" | "created" | "moved" | "updated" | "fresh" => AnsiColor::Green.on_default(),
        "absent" | "stale" | "unreleased" | "unknown" | "skipped" => AnsiColor::Yellow.on_default(),
        "diverged" | "not written" | "never" => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}
