//! `--format markdown`.

use super::table::Table;
use super::{summary, table};
use crate::report::{CommandName, Report};
use crate::text::{code_span, fence_for, printable_lines, prose};

pub fn render(report: &Report) -> String {
    let mut text = format!(
        "## tagbuoy {}\n\n{}\n",
        report.command.word(),
        prose(&summary::line(report))
    );
    for note in &report.notes {
        text += &format!("\nNote: {}\n", prose(note));
    }
    if !report.findings.is_empty() {
        text += "\n### Findings\n\n| severity | rule | place | problem | help |\n|---|---|---|---|---|\n";
    }
    let mut long_help = String::new();
    for finding in &report.findings {
        let place = match &finding.place {
            Some(place) => report.located(finding.branch(), &place.path, place.line),
            None => finding.branch().unwrap_or_default().to_owned(),
        };
        let mut help = report.full_help(finding).unwrap_or_default();
        let (severity, rule) = (finding.severity.name(), finding.rule.id());
        // A table cell cannot keep the indentation of YAML.
        if help.contains("\n  ") {
            long_help += &format!(
                "\n{rule} at {}:\n{}",
                code_span(&place),
                fenced("text", &help)
            );
            help = "see below".into();
        }
        text += &format!(
            "| {severity} | {rule} | {} | {} | {} |\n",
            code_span(&place),
            prose(&finding.message),
            prose(&help)
        );
    }
    text += &long_help;
    let references = (report.command == CommandName::Check).then(|| table::references(report));
    for table in table::all(report)
        .iter()
        .chain(&references)
        .filter(|table| !table.rows.is_empty())
    {
        text += &grid(table);
    }
    for diff in &report.diffs {
        text += &fenced("diff", &table::unified(report, diff));
    }
    text
}

fn fenced(language: &str, text: &str) -> String {
    let body = printable_lines(text);
    let fence = fence_for(&body);
    format!("\n{fence}{language}\n{body}\n{fence}\n")
}

fn grid(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = format!("\n### {}\n\n", prose(&table.title));
    text += &row(table.header.iter().map(|cell| prose(cell)).collect());
    text += &row(table.header.iter().map(|_| "---".to_owned()).collect());
    for cells in &table.rows {
        text += &row(cells.iter().map(|cell| code_span(cell)).collect());
    }
    text
}
