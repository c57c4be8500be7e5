//! `--format markdown`.

use super::escape::{longest_backtick_run, prose};
use super::table::{self, Table};
use super::{CommandName, Report, code_span, printable_lines, summary};

pub(super) fn render(report: &Report) -> String {
    let mut text = format!("## tagbuoy {}\n\n{}\n", report.command.word(), prose(&summary::line(report)));
    for note in &report.notes {
        text += &format!("\nNote: {}\n", prose(note));
    }
    if !report.findings.is_empty() {
        text += "\n### Findings\n\n| severity | rule | place | problem | help |\n|---|---|---|---|---|\n";
    }
    for finding in &report.findings {
        let place = match &finding.place {
            Some(place) => report.located(finding.branch(), &place.path, place.line),
            None => finding.branch().unwrap_or_default().to_owned(),
        };
        let help = report.full_help(finding).unwrap_or_default();
        let (severity, rule) = (finding.severity.name(), finding.rule.id());
        text += &format!(
            "| {severity} | {rule} | {} | {} | {} |\n",
            code_span(&place),
            prose(&finding.message),
            prose(&help)
        );
    }
    let references = (report.command == CommandName::Check).then(|| table::references(report));
    for table in table::all(report).iter().chain(&references).filter(|table| !table.rows.is_empty()) {
        text += &grid(table);
    }
    for diff in &report.diffs {
        let body = printable_lines(&table::unified(report, diff));
        let fence = "`".repeat(longest_backtick_run(&body).max(2) + 1);
        text += &format!("\n{fence}diff\n{body}\n{fence}\n");
    }
    text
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
