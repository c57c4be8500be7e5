//! Reading a pod spec's scheduling fields, and refusing what the API server refuses.

mod affinity;
mod selector;
mod syntax;
mod tolerations;
mod values;

use std::cell::Cell;
use std::fmt::Display;

use super::purpose::Purpose;
use super::workload::Workload;
use crate::finding::{Finding, Rule, Severity};
use crate::source::{Document, Mark, Place};
use crate::yaml::Node;

pub(super) struct Reader<'a> {
    document: &'a Document,
    title: String,
    /// The entries that may still be read.
    budget: &'a Cell<usize>,
    faults: Vec<Finding>,
    ignored: Vec<Place>,
    met_placeholder: bool,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document, title: String, budget: &'a Cell<usize>) -> Self {
        Self {
            document,
            title,
            budget,
            faults: Vec::new(),
            ignored: Vec::new(),
            met_placeholder: false,
        }
    }

    /// `None` if a template or a variable decides where the pod goes.
    pub fn workload(
        &mut self,
        key: Node,
        pod: Node,
        is_daemon_set: bool,
        purpose: Purpose,
    ) -> Option<Workload> {
        let mut selector = self.node_selector(pod);
        selector.extend(self.node_name(pod));
        let workload = Workload {
            purpose,
            is_daemon_set,
            host_network: self.host_network(pod),
            selector,
            terms: self.affinity(pod),
            tolerations: self.tolerations(pod),
            tolerations_place: self.place(pod.pair("tolerations").map_or(key, |(key, _)| key)),
            is_refused: self
                .faults
                .iter()
                .any(|fault| fault.severity == Severity::Error),
        };
        (!self.met_placeholder).then_some(workload)
    }

    pub fn place(&mut self, node: Node) -> Place {
        let place = self.document.place(node.span());
        if self.document.mark_at(node.span().start) == Some(Mark::Ignore) {
            self.ignored.push(place.clone());
        }
        place
    }

    /// The faults, and the lines that a comment says to ignore.
    pub fn finish(self) -> (Vec<Finding>, Vec<Place>) {
        (self.faults, self.ignored)
    }

    fn host_network(&mut self, pod: Node) -> bool {
        let Some(value) = self.present(pod, "hostNetwork") else {
            return false;
        };
        value.boolean().unwrap_or_else(|| {
            self.refuse(
                value,
                "hostNetwork is not a boolean",
                "write true or false, without quotes",
            );
            false
        })
    }

    fn refuse(&mut self, node: Node, reason: impl Display, help: impl Into<String>) {
        let message = format!("the API server refuses {}: {reason}", self.title);
        let finding = Finding::new(Rule::InvalidWorkload, message)
            .with_help(help)
            .at(&self.place(node));
        self.faults.push(finding);
    }

    /// As many of `entries` as the budget allows.
    fn afford<T>(&self, entries: impl Iterator<Item = T>) -> Vec<T> {
        let entries: Vec<T> = entries.take(self.budget.get()).collect();
        self.budget.set(self.budget.get() - entries.len());
        entries
    }
}
