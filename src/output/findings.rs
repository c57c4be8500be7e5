//! Findings as text, in the manner of rustc.

use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Level, Origin, Renderer, Snippet};

use super::groups::{self, Group};
use super::{Detail, Screen};
use crate::finding::{Finding, Rule, Severity};
use crate::report::Report;
use crate::source::Place;
use crate::text::{counted, masked_with_span, printable};

const UNLIMITED_WIDTH: usize = 1000;
/// The width of `   = help: `, with room for a long line number.
const HELP_INDENT: usize = 14;
/// How many other files of one fault are named without `-v`.
const SHOWN_FILES: usize = 5;
/// How many excused faults of one kind are.
const SHOWN_EXCUSED: usize = 3;
/// More excused faults than this are listed without their excerpts.
const MAX_EXCUSED_IN_FULL: usize = 3;

type Block<'a> = annotate_snippets::Group<'a>;

pub fn write(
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
    let renderer = renderer.term_width(screen.width.unwrap_or(UNLIMITED_WIDTH));
    let is_shown = |finding: &&Finding| {
        finding.is_new() && (screen.detail != Detail::Quiet || report.is_failed_by(finding))
    };
    let mut groups = groups::group(findings.iter().filter(is_shown));
    let is_excused =
        |group: &Group| group.lead.excuse.is_some() && group.lead.severity < Severity::Error;
    if !screen.is_verbose()
        && groups.iter().filter(|group| is_excused(group)).count() > MAX_EXCUSED_IN_FULL
    {
        let mut excused: Vec<Group> = groups.extract_if(.., |group| is_excused(group)).collect();
        let kind = |group: &Group| (group.lead.excuse, group.lead.rule, group.lead.severity);
        excused.sort_by_key(kind);
        for alike in excused.chunk_by(|a, b| kind(a) == kind(b)) {
            writeln!(
                out,
                "{}\n",
                renderer.render(&Vec::from_iter(list(report, alike, screen)))
            )?;
        }
    }
    for group in &groups {
        writeln!(
            out,
            "{}\n",
            renderer.render(&[block(report, group, screen)])
        )?;
    }
    Ok(())
}

fn titled<'a>(finding: &Finding, title: &str, screen: Screen) -> Block<'a> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let label = format!("{}[{}]: ", finding.severity.name(), finding.rule.id());
    let title = screen.wrap(&printable(title), label.len());
    Block::with_title(level.primary_title(title).id(finding.rule.id()))
}

/// Faults with one rule and one excuse, a line or two for each.
fn list<'a>(report: &Report, alike: &[Group], screen: Screen) -> Option<Block<'a>> {
    let first = alike.first()?.lead;
    let entry = |group: &Group| {
        let subject = group.lead.image.as_ref().unwrap_or(&group.lead.message);
        let place = report.whereabouts(group.lead).unwrap_or_default();
        let more = match group.others.len() {
            0 => String::new(),
            count => format!(" (+{count})"),
        };
        screen
            .wrap(
                &printable(&format!("{subject} at {place}{more}")),
                HELP_INDENT + 2,
            )
            .replace('\n', "\n  ")
    };
    let mut entries = groups::shortened(alike.iter().map(entry).collect(), SHOWN_EXCUSED, "other");
    entries.push("-v shows each in full".into());
    let title = format!(
        "{} (only a warning, since {})",
        counted(alike.len(), "fault"),
        first.excuse?
    );

    Some(titled(first, &title, screen).element(Level::NOTE.message(entries.join("\n"))))
}

fn block<'a>(report: &Report, group: &Group<'a>, screen: Screen) -> Block<'a> {
    let finding = group.lead;
    let mut block = titled(finding, &group.message(), screen);
    let branch = finding
        .branch()
        .map(|branch| format!("{branch}:"))
        .unwrap_or_default();
    let path = |place: &Place| printable(&format!("{branch}{}", report.shown(place.path.as_str())));
    match (&finding.place, finding.branch()) {
        (Some(place), _) if place.excerpt.is_empty() => {
            block = block.element(Origin::path(path(place)))
        }
        // The line that breaks the syntax can be any line, such as a password with a stray quote.
        (Some(place), _) if finding.rule == Rule::InvalidYaml => {
            let origin = Origin::path(path(place)).line(place.line);
            block = block.element(origin.char_column(place.column))
        }
        (Some(place), _) => {
            block = block.element(snippet(place, path(place), AnnotationKind::Primary, None))
        }
        (None, Some(branch)) => block = block.element(Origin::path(printable(branch))),
        (None, None) => {}
    }
    if let Some(related) = &finding.related {
        let place = &related.place;
        block = block.element(snippet(
            place,
            path(place),
            AnnotationKind::Context,
            Some(related.label),
        ));
    }
    let mut places = group.other_places(report);
    if !screen.is_verbose() {
        places = groups::shortened(places, SHOWN_FILES, "more file");
    }
    if !places.is_empty() {
        let text = screen.wrap(&printable(&places.join("; ")), HELP_INDENT);
        block = block.element(Level::NOTE.with_name("also").message(text));
    }
    if let Some(help) = &finding.help {
        block = block.element(Level::HELP.message(screen.wrap(help, HELP_INDENT)));
    }
    block
}

fn snippet<'a>(
    place: &Place,
    path: String,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let (excerpt, span) = masked_with_span(&place.excerpt, place.underline.0..place.underline.1);
    let printed_offset = |offset: usize| printable(excerpt.get(..offset).unwrap_or_default()).len();
    let span = printed_offset(span.start)..printed_offset(span.end);
    Snippet::source(printable(&excerpt))
        .line_start(place.line)
        .path(path)
        .annotation(kind.span(span).label(label))
}
