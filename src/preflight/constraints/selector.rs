//! A pod's `nodeSelector` and `nodeName`.

use std::collections::HashSet;

use super::PodSpecReader;
use crate::finding::{Finding, Rule, Severity};
use crate::preflight::workload::{Field, NODE_NAME_KEY, Operator, Requirement};
use crate::yaml::Node;

impl PodSpecReader<'_> {
    pub(super) fn node_name(&mut self, pod: Node) -> Option<Requirement> {
        let name = self.string_field(pod, "nodeName");
        if name.text.is_empty() {
            return None;
        }
        Some(Requirement {
            field: Field::NodeName,
            key: NODE_NAME_KEY.to_owned(),
            operator: Operator::In,
            values: vec![name.text],
            place: self.place(name.node),
        })
    }

    pub(super) fn node_selector(&mut self, pod: Node) -> Vec<Requirement> {
        let Some(selector) = self.mapping(pod, "nodeSelector") else {
            return Vec::new();
        };
        let mut seen = HashSet::new();
        let mut requirements = Vec::new();
        for (key_node, value_node) in self.budget.take(selector.merged_pairs()) {
            let key = self.text(key_node);
            // An entry that was merged in comes after the one that overrides it.
            if !seen.insert(key.clone()) {
                continue;
            }
            if value_node.is_null() {
                self.warn_of_null_value(key_node, &key);
                continue;
            }
            self.check_label_key(key_node, &key);
            let value = self.label_value(value_node);
            requirements.push(Requirement {
                field: Field::NodeSelector,
                key,
                operator: Operator::In,
                values: vec![value],
                place: self.place(key_node),
            });
        }
        requirements
    }

    fn warn_of_null_value(&mut self, key_node: Node, key: &str) {
        let message = format!(
            "the nodeSelector of {} has no value for {key}",
            self.object.title()
        );
        let help = "`kubectl apply` drops this entry, while `create` and server-side apply store \"\"; \
                    write \"\" or remove it";
        let finding = Finding::new(Rule::InvalidWorkload, message)
            .with_help(help)
            .at(&self.place(key_node))
            .at_most(Severity::Warning);
        self.object.findings.push(finding);
    }
}
