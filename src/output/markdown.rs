//! `--format markdown`.

use super::groups;
use super::summary;
use super::table::{self, Table};
use crate::report::{CommandName, Report};
use crate::text::{code_span, fence_for, printable_lines, prose};

/// How many other files of one fault are named.
const SHOWN_FILES: usize = 20;

pub fn render(report: &Report) -> String {
    let mut text = format!(
        "## tagbuoy {}\n\n{}\n",
        report.command.as_str(),
        prose(&summary::line(report))
    );
    if let Some(old) = &report.rows.old_version {
        text += &format!(
            "\nThe old version is {}: {}.\n",
            prose(&old.version),
            prose(old.source)
        );
    }
    for note in &report.notes {
        text += &format!("\nNote: {}\n", prose(note));
    }
    text += &findings(report);

    let mut tables = table::tags(report);
    tables.extend([
        table::left(report),
        table::edits(report),
        table::branches(report),
        table::placements(report),
    ]);
    if matches!(
        report.command,
        CommandName::List | CommandName::Check | CommandName::Resolve
    ) {
        tables.push(table::references(report));
    }
    for table in tables.iter().filter(|table| !table.rows.is_empty()) {
        text += &grid(table);
    }
    for diff in &report.rows.diffs {
        text += &fenced("diff", &table::unified(report, diff));
    }
    text
}

fn findings(report: &Report) -> String {
    let groups = groups::group(report.new_findings());
    if groups.is_empty() {
        return String::new();
    }
    let mut text =
        "\n### Findings\n\n| severity | rule | place | problem | help |\n|---|---|---|---|---|\n"
            .to_owned();
    let mut below = String::new();
    // A summary is read from its top, where the totals are.
    for group in groups
        .chunk_by(|a, b| a.lead.severity == b.lead.severity)
        .rev()
        .flatten()
    {
        let finding = group.lead;
        let place = code_span(&report.whereabouts(finding).unwrap_or_default());
        let others = groups::shortened(group.other_places(report), SHOWN_FILES, "more file");
        let mut places = vec![place.clone()];
        places.extend(others.iter().map(|other| code_span(other)));
        let rule = finding.rule.id();
        let mut help = report.full_help(finding).unwrap_or_default();
        // A table cell cannot keep the indentation of YAML.
        if help.contains("\n  ") {
            below += &format!("\n{rule} at {place}:\n{}", fenced("text", &help));
            help = "see below".into();
        }
        text += &row([
            finding.severity.name().to_owned(),
            rule.to_owned(),
            places.join(", "),
            prose(&group.message()),
            prose(&help),
        ]);
    }
    text + &below
}

fn fenced(language: &str, text: &str) -> String {
    let body = printable_lines(text);
    let fence = fence_for(&body);
    format!("\n{fence}{language}\n{body}\n{fence}\n")
}

fn grid(table: &Table) -> String {
    let mut text = format!("\n### {}\n\n", prose(&table.title));
    text += &row(table.header.iter().map(|cell| prose(cell)));
    text += &row(table.header.iter().map(|_| "---".to_owned()));
    for cells in &table.rows {
        text += &row(cells.iter().map(|cell| code_span(cell)));
    }
    text
}

fn row(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
}
