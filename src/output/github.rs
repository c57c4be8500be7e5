//! `--format github`: annotations, the step summary and the step's outputs.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{markdown, summary, text};
use crate::finding::{Finding, Severity};
use crate::report::Report;
use crate::text::{printable, printable_lines};

/// The runner shows ten annotations of each level for a step.
const PER_LEVEL: usize = 10;
const MAX_MESSAGE_CHARS: usize = 3500;
const MAX_SUMMARY_BYTES: usize = 1_000_000;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    for level in findings.chunk_by(|a, b| a.severity == b.severity) {
        for (index, finding) in level.iter().enumerate() {
            if index < PER_LEVEL {
                writeln!(out, "{}", annotation(report, finding))?;
            } else {
                let line = format!(
                    "{}[{}]: {}",
                    finding.severity.name(),
                    finding.rule.id(),
                    placed(report, finding)
                );
                writeln!(out, "{}", printable(&line))?;
            }
        }
    }
    text::write_rows(report, text::Screen::default(), out)?;
    writeln!(out, "{}", summary::line(report))
}

fn placed(report: &Report, finding: &Finding) -> String {
    match (&finding.place, finding.branch()) {
        (Some(place), branch) => format!(
            "{}: {}",
            report.located(branch, &place.path, place.line),
            finding.message
        ),
        (None, Some(branch)) => format!("{branch}: {}", finding.message),
        (None, None) => finding.message.clone(),
    }
}

fn annotation(report: &Report, finding: &Finding) -> String {
    let level = if finding.severity == Severity::Note {
        "notice"
    } else {
        finding.severity.name()
    };
    // An annotation can only point into the checked-out tree.
    let in_checkout = finding
        .place
        .as_ref()
        .filter(|place| finding.branch.is_none() && &*place.path != crate::STDIN);
    let (location, message) = match in_checkout {
        Some(place) => {
            let file = property(&place.path);
            (
                format!("file={file},line={},col={},", place.line, place.column),
                finding.message.clone(),
            )
        }
        None => (String::new(), placed(report, finding)),
    };
    let help = report
        .full_help(finding)
        .map(|help| format!("\n{help}"))
        .unwrap_or_default();
    let message: String = printable_lines(&(message + &help))
        .chars()
        .take(MAX_MESSAGE_CHARS)
        .collect();
    format!(
        "::{level} {location}title={}::{}",
        finding.rule.id(),
        data(&message)
    )
}

/// The annotation of a command that could not run, and so has no report.
pub fn error_annotation(message: &str) -> String {
    format!("::error title=tagbuoy::{}", data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    printable(&data(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}

/// The Markdown report, cut at a row so that a summary already `used` bytes long is not dropped.
pub fn step_summary(report: &Report, used: usize) -> String {
    let mut text = markdown::render(report);
    let room = MAX_SUMMARY_BYTES.saturating_sub(used);
    if text.len() > room {
        text.truncate(
            text.as_bytes()[..room]
                .iter()
                .rposition(|byte| *byte == b'\n')
                .unwrap_or(0),
        );
        text.push_str("\n\nThe rest did not fit here; the JSON report has every row.\n");
    }
    text
}

/// `name=value` lines. Lists are JSON, which holds no line break.
pub fn step_outputs(report: &Report, json_path: Option<&str>) -> String {
    let published = report.tags.iter().filter(|tag| tag.applied);
    let tags: Vec<String> = published
        .map(|tag| format!("{}:{}", tag.repository, tag.tag))
        .collect();
    format!(
        "report={}\nchanged={}\ntags={}\npull-requests={}\nexit-code={}\n",
        printable(json_path.unwrap_or_default()),
        report.changed(),
        serde_json::json!(tags),
        serde_json::json!(report.pull_requests),
        report.exit_code(),
    )
}
