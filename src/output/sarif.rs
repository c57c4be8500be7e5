//! `--format sarif`, within what GitHub's code scanning accepts.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::inert_json::write_json;
use crate::finding::{Finding, Rule};
use crate::image::Digest;
use crate::report::Report;
use crate::source::Place;

const MAX_RESULTS: usize = 25_000;

/// All but what a URI's path may hold as it is.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<&Finding> = report.findings().iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut notifications = Vec::new();
    if findings.len() > MAX_RESULTS {
        let text = format!(
            "Only the {MAX_RESULTS} most severe of {} findings are listed.",
            findings.len()
        );
        notifications.push(json!({"level": "warning", "message": {"text": text}}));
        findings.truncate(MAX_RESULTS);
    }
    let mut repeats = HashMap::new();
    let results: Vec<Value> = findings
        .iter()
        .map(|finding| result(report, finding, &mut repeats))
        .collect();
    let document = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "tagbuoy",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Rule::ALL.iter().copied().map(rule).collect::<Vec<_>>(),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    });
    write_json(&document, out)
}

fn rule(rule: Rule) -> Value {
    let sentence = format!("{}.", rule.summary());
    json!({
        "id": rule.id(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": sentence},
        "help": {"text": format!("{sentence} See `{}` in tagbuoy's docs/rules.md.", rule.id())},
        "defaultConfiguration": {"level": rule.severity()},
    })
}

fn result(report: &Report, finding: &Finding, repeats: &mut HashMap<Digest, usize>) -> Value {
    // Code scanning drops a result with no file, so one about a registry points at the config.
    let fallback = Place::top(&crate::config::FILE_NAME.into());
    let place = finding.place.as_ref().unwrap_or(&fallback);
    let branch = finding
        .branch
        .as_ref()
        .map(|branch| format!("On {branch}: "))
        .unwrap_or_default();

    // Square brackets would form a link.
    let text = format!("{branch}{}", report.message_and_help(finding))
        .replace('[', "\\[")
        .replace(']', "\\]");
    // No line number goes in, so that an alert survives edits above it.
    let subject = finding.image.as_deref().unwrap_or(&finding.message);
    let identity = Digest::of(
        [finding.rule.id(), &branch, place.path.as_str(), subject]
            .join("\0")
            .as_bytes(),
    );
    let repeat = repeats.entry(identity.clone()).or_insert(0);
    *repeat += 1;
    let mut result = json!({
        "ruleId": finding.rule.id(),
        "ruleIndex": finding.rule as usize,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(place.path.as_str(), ESCAPED).to_string()},
            "region": {
                "startLine": place.line, "endLine": place.line,
                "startColumn": place.column, "endColumn": place.column + place.length.max(1),
            },
        }}],
        // The upload step works out `primaryLocationLineHash`, and warns of each one that is not its own.
        "partialFingerprints": {"tagbuoy/v1": format!("{identity}:{repeat}")},
    });
    if finding.is_old {
        result["baselineState"] = "unchanged".into();
    }
    result
}
