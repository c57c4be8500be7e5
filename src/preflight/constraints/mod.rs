//! Reading a pod spec's scheduling fields, and refusing what the API server refuses.

mod affinity;
mod selector;
mod syntax;
mod tolerations;
mod values;

use std::fmt::Display;

use super::budget::Budget;
use super::objects::Object;
use super::pod::PodSpec;
use super::purpose::Purpose;
use super::workload::Workload;
use crate::finding::{Finding, Rule, Severity};
use crate::source::{Document, Mark, Place};
use crate::yaml::Node;

/// Adds what is wrong with the pod to `object`. `None` if a template or a variable decides
/// where the pod goes.
pub(super) fn read_workload(
    document: &Document,
    object: &mut Object,
    pod: &PodSpec,
    budget: &mut Budget,
) -> Option<Workload> {
    let mut reader = PodSpecReader {
        document,
        object,
        budget,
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
    let is_refused = reader.has_errors();
    Some(Workload {
        purpose: Purpose::of(&object.kind, &object.name, &pod.containers),
        is_daemon_set: object.kind == "DaemonSet",
        host_network,
        is_refused,
        selector,
        terms,
        tolerations,
        tolerations_place,
    })
}

/// Reads one pod spec. A method that meets something invalid records a finding and goes on with
/// what it can, so that one run shows every problem.
struct PodSpecReader<'a> {
    document: &'a Document,
    object: &'a mut Object,
    budget: &'a mut Budget,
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
            self.object.ignored.push(place.clone());
        }
        place
    }

    fn refuse(&mut self, node: Node, reason: impl Display, help: impl Into<String>) {
        let message = format!("the API server refuses {}: {reason}", self.object.title());
        let finding = Finding::new(Rule::InvalidWorkload, message)
            .with_help(help)
            .at(&self.place(node));
        self.object.findings.push(finding);
    }

    fn has_errors(&self) -> bool {
        self.object
            .findings
            .iter()
            .any(|finding| finding.severity() == Severity::Error)
    }
}
