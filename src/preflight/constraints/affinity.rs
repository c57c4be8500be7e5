//! A pod's node affinity.

use std::ops::RangeInclusive;

use super::PodSpecReader;
use super::values::StringField;
use crate::preflight::workload::{Field, NODE_NAME_KEY, NodeSelectorTerm, Operator, Requirement};
use crate::yaml::Node;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const VALID_WEIGHTS: RangeInclusive<u8> = 1..=100;

/// The API server checks the syntax of label values only in a required term.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TermKind {
    Required,
    Preferred,
}

impl PodSpecReader<'_> {
    /// The required terms. Preferred ones never block, but a malformed one is still refused.
    pub(super) fn affinity(&mut self, pod: Node) -> Vec<NodeSelectorTerm> {
        let Some(affinity) = self.mapping(pod, "affinity") else {
            return Vec::new();
        };
        let Some(node_affinity) = self.mapping(affinity, "nodeAffinity") else {
            return Vec::new();
        };
        self.check_fields(node_affinity, &[REQUIRED, PREFERRED]);
        for preferred in self.list(node_affinity, PREFERRED) {
            self.check_preferred(preferred);
        }
        match self.mapping(node_affinity, REQUIRED) {
            Some(required) => self.required_terms(required),
            None => Vec::new(),
        }
    }

    fn required_terms(&mut self, required: Node) -> Vec<NodeSelectorTerm> {
        let mut terms = Vec::new();
        for node in self.list(required, "nodeSelectorTerms") {
            terms.push(self.term(node, TermKind::Required));
        }
        if terms.is_empty() {
            let at = match required.pair("nodeSelectorTerms") {
                Some((key, _)) => key,
                None => required,
            };
            let help = format!("add a term, or remove {REQUIRED}");
            self.refuse(at, "required node affinity has no nodeSelectorTerms", help);
        }
        terms
    }

    fn check_preferred(&mut self, node: Node) {
        let weight = self.get(node, "weight");
        if !weight.is_some_and(is_valid_weight) {
            let reason = "a preference needs a weight from 1 to 100";
            self.refuse(weight.unwrap_or(node), reason, "write `weight: 100`");
        }
        if let Some(preference) = self.mapping(node, "preference") {
            self.term(preference, TermKind::Preferred);
        }
    }

    fn term(&mut self, node: Node, kind: TermKind) -> NodeSelectorTerm {
        let fields = [Field::MatchExpressions, Field::MatchFields];
        self.check_fields(node, &fields.map(Field::name));
        let mut requirements = Vec::new();
        for field in fields {
            for item in self.list(node, field.name()) {
                if let Some(requirement) = self.requirement(item, field, kind) {
                    requirements.push(requirement);
                }
            }
        }
        NodeSelectorTerm {
            requirements,
            place: self.place(node),
        }
    }

    fn requirement(&mut self, node: Node, field: Field, kind: TermKind) -> Option<Requirement> {
        self.check_fields(node, &["key", "operator", "values"]);
        let key = self.string_field(node, "key");
        let operator_name = self.string_field(node, "operator");
        let mut values = Vec::new();
        for value in self.list(node, "values") {
            if kind == TermKind::Required && field.is_about_labels() {
                values.push(self.label_value(value));
            } else {
                values.push(self.string(value));
            }
        }
        let Some(operator) = Operator::parse(&operator_name.text) else {
            let reason = format!("`{}` is not a node affinity operator", operator_name.text);
            let help = "use In, NotIn, Exists, DoesNotExist, Gt or Lt";
            self.refuse(operator_name.node, reason, help);
            return None;
        };
        if field.is_about_labels() {
            self.check_label_key(key.node, &key.text);
            self.check_value_count(operator_name.node, operator, values.len());
        } else {
            self.check_match_field(&key, operator, values.len());
        }
        Some(Requirement {
            field,
            key: key.text,
            operator,
            values,
            place: self.place(key.node),
        })
    }

    fn check_value_count(&mut self, node: Node, operator: Operator, count: usize) {
        let (wanted, help) = match operator {
            Operator::In | Operator::NotIn if count == 0 => {
                ("at least one value", "add values, or use Exists")
            }
            Operator::Exists | Operator::DoesNotExist if count > 0 => {
                ("no values", "remove the values, or use In")
            }
            Operator::Gt | Operator::Lt if count != 1 => {
                ("exactly one value", "give one quoted integer")
            }
            _ => return,
        };
        let reason = format!("the operator {} takes {wanted}", operator.name());
        self.refuse(node, reason, help);
    }

    fn check_match_field(&mut self, key: &StringField, operator: Operator, value_count: usize) {
        let is_valid = key.text == NODE_NAME_KEY
            && matches!(operator, Operator::In | Operator::NotIn)
            && value_count == 1;
        if !is_valid {
            let reason = "matchFields takes only metadata.name, with In or NotIn and one value";
            let help = "use matchExpressions for labels, and one term for each node name";
            self.refuse(key.node, reason, help);
        }
    }
}

fn is_valid_weight(node: Node) -> bool {
    let weight = node.str().unwrap_or_default().parse::<u8>();
    node.is_plain() && weight.is_ok_and(|weight| VALID_WEIGHTS.contains(&weight))
}
