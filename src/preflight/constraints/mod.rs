//! Reading a pod spec's scheduling fields, and refusing what the API server refuses.

mod affinity;
mod syntax;
mod tolerations;

use std::cell::Cell;
use std::fmt::Display;

use super::purpose::Purpose;
use super::template;
use super::workload::{Field, Operator, Requirement, Workload};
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

    fn node_name(&mut self, pod: Node) -> Option<Requirement> {
        let node = self.present(pod, "nodeName")?;
        let name = Some(self.string(node)).filter(|name| !name.is_empty())?;
        Some(self.equality(Field::NodeName, "metadata.name".into(), name, node))
    }

    fn node_selector(&mut self, pod: Node) -> Vec<Requirement> {
        let pairs = self
            .mapping(pod, "nodeSelector")
            .map(Node::merged_pairs)
            .unwrap_or_default();
        let mut seen = std::collections::HashSet::new();
        let mut requirements = Vec::new();
        for (key, value) in self.afford(pairs.into_iter()) {
            let name = self.text(key);
            if !seen.insert(name.clone()) {
                continue;
            }
            if value.is_null() {
                let message = format!("the nodeSelector of {} has no value for {name}", self.title);
                let help = "`kubectl apply` drops this entry, while `create` and server-side apply store \"\"; \
                            write \"\" or remove it";
                let finding = Finding::new(Rule::InvalidWorkload, message)
                    .with_help(help)
                    .at(&self.place(key));
                self.faults.push(finding.at_most(Severity::Warning));
                continue;
            }
            self.check_label_key(key, &name);
            let text = self.label_value(value);
            requirements.push(self.equality(Field::NodeSelector, name, text, key));
        }
        requirements
    }

    fn equality(&mut self, field: Field, key: String, value: String, at: Node) -> Requirement {
        Requirement {
            field,
            key,
            operator: Operator::In,
            values: vec![value],
            place: self.place(at),
        }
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

    /// The value under `name`, unless it is null, which Kubernetes reads as absent.
    fn present<'n>(&mut self, parent: Node<'n>, name: &str) -> Option<Node<'n>> {
        let node = (self.budget.get() > 0)
            .then(|| parent.get(name))?
            .filter(|node| !node.is_null())?;
        self.text(node);
        Some(node)
    }

    /// A scalar's text, cut where no valid key or value reaches. Every node that is read passes here.
    fn text(&mut self, node: Node) -> String {
        let text = node.str().unwrap_or_default();
        self.budget.set(
            self.budget
                .get()
                .saturating_sub(text.len() / syntax::MAX_TEXT),
        );
        self.met_placeholder |= self.budget.get() > 0 && template::is_placeholder(node);
        text.chars().take(syntax::MAX_TEXT).collect()
    }

    fn mapping<'n>(&mut self, parent: Node<'n>, name: &str) -> Option<Node<'n>> {
        let node = self.present(parent, name)?;
        if !node.is_mapping() {
            self.refuse(
                node,
                format_args!("{name} is not a mapping"),
                "write `key: value` pairs, without `- `",
            );
        }
        node.is_mapping().then_some(node)
    }

    fn list<'n>(&mut self, parent: Node<'n>, name: &str) -> Vec<Node<'n>> {
        let Some(node) = self.present(parent, name) else {
            return Vec::new();
        };
        if !node.is_sequence() {
            self.refuse(
                node,
                format_args!("{name} is not a list"),
                "start each entry with `- `",
            );
        }
        let items = self.afford(node.items());
        items.iter().for_each(|item| drop(self.text(*item)));
        items
    }

    /// The string under `name`, and where to point for it. An absent one is empty.
    fn field<'n>(&mut self, parent: Node<'n>, name: &str) -> (String, Node<'n>) {
        self.present(parent, name)
            .map_or((String::new(), parent), |node| (self.string(node), node))
    }

    fn string(&mut self, node: Node) -> String {
        let text = self.text(node);
        if let Some(kind) = (self.budget.get() > 0)
            .then(|| syntax::type_other_than_string(node))
            .flatten()
        {
            let help = if text.is_empty() {
                "write a string".into()
            } else {
                format!("quote it: \"{text}\"")
            };
            self.refuse(
                node,
                format_args!("YAML reads this as {kind}, and a string is needed"),
                help,
            );
        }
        text
    }

    fn label_value(&mut self, node: Node) -> String {
        let text = self.string(node);
        self.check_label_value(node, &text);
        text
    }

    fn check_label_key(&mut self, node: Node, key: &str) {
        if !syntax::is_label_key(key) {
            let help = format!(
                "write an optional lower-case domain and `/`, then {}",
                syntax::NAME_RULE
            );
            self.refuse(node, format_args!("`{key}` is not a valid key"), help);
        }
    }

    fn check_label_value(&mut self, node: Node, value: &str) {
        if !syntax::is_label_value(value) {
            self.refuse(
                node,
                format_args!("`{value}` is not a valid value"),
                format!("write {}", syntax::NAME_RULE),
            );
        }
    }

    /// kubectl asks for strict validation, which refuses a misspelt field.
    fn check_fields(&mut self, node: Node, known: &[&str]) {
        let pairs = if self.budget.get() > 0 {
            node.merged_pairs()
        } else {
            Vec::new()
        };
        for (key, _) in self.afford(pairs.into_iter()) {
            let name = self.text(key);
            if !known.contains(&name.as_str()) {
                self.refuse(
                    key,
                    format_args!("`{name}` is not a field here"),
                    format!("use {}", known.join(", ")),
                );
            }
        }
    }
}
