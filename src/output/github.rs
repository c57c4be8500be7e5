//! `--format github`: annotations, the step summary and the step's outputs.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{Detail, Screen, markdown, summary, text};
use crate::finding::{Finding, Severity};
use crate::report::Report;
use crate::text::{printable, printable_lines, truncated};

/// The runner shows ten annotations of each level for a step.
const PER_LEVEL: usize = 10;
const MAX_MESSAGE_CHARS: usize = 3500;
const MAX_SUMMARY_BYTES: usize = 1_000_000;

pub(super) fn write(report: &Report, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<&Finding> = report.new_findings().collect();
    findings.retain(|finding| detail != Detail::Quiet || report.is_failed_by(finding));
    findings.sort_by_key(|finding| Reverse(finding.severity));
    for level in findings.chunk_by(|a, b| a.severity == b.severity) {
        let (annotated, rest) = level.split_at(level.len().min(PER_LEVEL));
        for finding in annotated {
            writeln!(out, "{}", annotation(report, finding))?;
        }
        for finding in rest {
            let label = format!("{}[{}]", finding.severity.name(), finding.rule.id());
            let line = format!(
                "{label}: {}{}",
                place_prefix(report, finding),
                finding.message
            );
            writeln!(out, "{}", printable(&line))?;
        }
    }
    text::write_rows(
        report,
        Screen {
            detail,
            ..Screen::default()
        },
        out,
    )?;
    writeln!(out, "{}", summary::line(report))
}

fn place_prefix(report: &Report, finding: &Finding) -> String {
    report
        .whereabouts(finding)
        .map(|place| format!("{place}: "))
        .unwrap_or_default()
}

fn annotation(report: &Report, finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Note => "notice",
        other => other.name(),
    };
    let mut message = report.message_and_help(finding);
    let mut location = String::new();
    match &finding.place {
        // An annotation can only point into the checked-out tree.
        Some(place) if finding.branch.is_none() && !place.path.is_stdin() => {
            let file = property(place.path.as_str());
            location = format!("file={file},line={},col={},", place.line, place.column);
        }
        _ => message.insert_str(0, &place_prefix(report, finding)),
    }
    let message = truncated(&printable_lines(&message), MAX_MESSAGE_CHARS);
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
        text.truncate(memchr::memrchr(b'\n', &text.as_bytes()[..room]).unwrap_or(0));
        text.push_str("\n\nThe rest did not fit here; the JSON report has every row.\n");
    }
    text
}

/// `name=value` lines. Lists are JSON, which holds no line break.
pub fn step_outputs(report: &Report, json_path: Option<&str>, sarif_path: Option<&str>) -> String {
    let published = report.tags().iter().filter(|tag| tag.applied);
    let tags: Vec<String> = published
        .map(|tag| format!("{}:{}", tag.repository, tag.tag))
        .collect();
    format!(
        "report={}\nsarif={}\nchanged={}\ntags={}\npull-requests={}\nexit-code={}\n",
        printable(json_path.unwrap_or_default()),
        printable(sarif_path.unwrap_or_default()),
        report.changed(),
        serde_json::json!(tags),
        serde_json::json!(report.pull_requests()),
        report.exit_code(),
    )
}
