//! Reading a pod spec's scheduling fields, and refusing what the API server refuses.

mod affinity;
mod selector;
mod syntax;
mod tolerations;
mod values;

use std::fmt::Display;

use super::budget::Budget;
use super::pod::PodSpec;
use super::purpose::Purpose;
use super::workload::Workload;
use crate::finding::{Finding, Rule, Severity};
use crate::source::{Document, Mark, Place};
use crate::yaml::Node;

/// A workload, and what was met on reading it.
pub(super) struct CheckedWorkload {
    pub workload: Workload,
    pub findings: Vec<Finding>,
    /// Those of its places that a `tagbuoy: ignore` comment covers.
    pub ignored: Vec<Place>,
}

/// `None` if a template or a variable decides where the pod goes.
pub(super) fn read_workload(
    document: &Document,
    kind: &str,
    name: &str,
    pod: &PodSpec,
    purpose: Purpose,
    budget: &mut Budget,
) -> Option<CheckedWorkload> {
    let mut reader = PodSpecReader {
        document,
        title: format!("{kind}/{name}"),
        budget,
        findings: Vec::new(),
        ignored: Vec::new(),
        has_placeholder: false,
    };
    let mut selector = reader.node_selector(pod.value);
    if let Some(node_name) = reader.node_name(pod.value) {
        selector.push(node_name);
    }
    let host_network = reader.host_network(pod.value);
    let terms = reader.affinity(pod.value);
    let tolerations = reader.tolerations(pod.value);
    let tolerations_place = match pod.value.pair("tolerations") {
        Some((key, _)) => reader.place(key),
        None => reader.place(pod.key),
    };
    if reader.has_placeholder {
        return None;
    }
    let workload = Workload {
        purpose,
        is_daemon_set: kind == "DaemonSet",
        host_network,
        is_refused: reader.has_errors(),
        selector,
        terms,
        tolerations,
        tolerations_place,
    };
    Some(CheckedWorkload {
        workload,
        findings: reader.findings,
        ignored: reader.ignored,
    })
}

/// Reads one pod spec. A method that meets something invalid records a finding and goes on with
/// what it can, so that one run shows every problem.
struct PodSpecReader<'a> {
    document: &'a Document,
    title: String,
    budget: &'a mut Budget,
    findings: Vec<Finding>,
    ignored: Vec<Place>,
    has_placeholder: bool,
}

impl PodSpecReader<'_> {
    fn host_network(&mut self, pod: Node) -> bool {
        let Some(node) = self.get(pod, "hostNetwork") else {
            return false;
        };
        let Some(value) = node.boolean() else {
            let help = "write true or false, without quotes";
            self.refuse(node, "hostNetwork is not a boolean", help);
            return false;
        };
        value
    }

    /// The place of `node`, which is remembered if a comment says to ignore it.
    fn place(&mut self, node: Node) -> Place {
        let place = self.document.place(node.span());
        if self.document.mark_at(node.span().start) == Some(Mark::Ignore) {
            self.ignored.push(place.clone());
        }
        place
    }

    fn refuse(&mut self, node: Node, reason: impl Display, help: impl Into<String>) {
        let message = format!("the API server refuses {}: {reason}", self.title);
        let finding = Finding::new(Rule::InvalidWorkload, message)
            .with_help(help)
            .at(&self.place(node));
        self.findings.push(finding);
    }

    fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity() == Severity::Error)
    }
}
