//! `preflight`, alone and as part of `check`.

mod faults;
mod render;
mod sources;
mod verdicts;

use crate::support::Outcome;

const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";
const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
const IMAGE: &str = "ghcr.io/acme/manager:v1.0.0";

/// A workload whose pod `spec` key is on line 9, with `fields` from line 11 on.
fn workload(kind: &str, name: &str, fields: &str) -> String {
    let fields: String = fields
        .lines()
        .map(|line| format!("      {line}\n"))
        .collect();
    format!(
        "apiVersion: apps/v1
kind: {kind}
metadata:
  name: {name}
spec:
  selector: {{matchLabels: {{app: a}}}}
  template:
    metadata: {{labels: {{app: a}}}}
    spec:
      containers: [{{name: main, image: '{IMAGE}'}}]
{fields}"
    )
}

fn ccm(fields: &str) -> String {
    workload("Deployment", "ccm", fields)
}

fn tolerating(keys: &[&str]) -> String {
    keys.iter().fold("tolerations:\n".into(), |text, key| {
        format!("{text}- {{key: {key}, operator: Exists}}\n")
    })
}

/// The errors and warnings, as `severity rule path line`.
fn alarms(outcome: &Outcome) -> Vec<String> {
    let rows = outcome.rows("findings", "severity rule path line");
    rows.into_iter()
        .filter(|row| !row.starts_with("note"))
        .collect()
}
