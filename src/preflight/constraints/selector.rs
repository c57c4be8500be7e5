//! A pod's `nodeSelector` and `nodeName`.

use super::Reader;
use crate::finding::{Finding, Rule, Severity};
use crate::preflight::workload::{Field, Operator, Requirement};
use crate::yaml::Node;

impl Reader<'_> {
    pub(super) fn node_name(&mut self, pod: Node) -> Option<Requirement> {
        let node = self.present(pod, "nodeName")?;
        let name = Some(self.string(node)).filter(|name| !name.is_empty())?;
        Some(self.equality(Field::NodeName, "metadata.name".into(), name, node))
    }

    pub(super) fn node_selector(&mut self, pod: Node) -> Vec<Requirement> {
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
}
