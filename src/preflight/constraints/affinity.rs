//! A pod's node affinity.

use super::Reader;
use crate::preflight::workload::{Field, Operator, Requirement, Term};
use crate::yaml::Node;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

impl Reader<'_> {
    /// The required terms. Preferred ones never block, but a malformed one is still refused.
    pub(super) fn affinity(&mut self, pod: Node) -> Vec<Term> {
        let affinity = self
            .mapping(pod, "affinity")
            .and_then(|affinity| self.mapping(affinity, "nodeAffinity"));
        let Some(affinity) = affinity else {
            return Vec::new();
        };
        self.check_fields(affinity, &[REQUIRED, PREFERRED]);
        for preferred in self.list(affinity, PREFERRED) {
            self.check_preferred(preferred);
        }
        let Some(required) = self.mapping(affinity, REQUIRED) else {
            return Vec::new();
        };
        let terms = self.list(required, "nodeSelectorTerms");
        if terms.is_empty() {
            let at = required
                .pair("nodeSelectorTerms")
                .map_or(required, |(key, _)| key);
            self.refuse(
                at,
                "required node affinity has no nodeSelectorTerms",
                format!("add a term, or remove {REQUIRED}"),
            );
        }
        terms
            .into_iter()
            .map(|term| self.term(term, true))
            .collect()
    }

    fn check_preferred(&mut self, node: Node) {
        let weight = self.present(node, "weight");
        let number = weight
            .filter(|weight| weight.is_plain())
            .and_then(|weight| weight.str()?.parse::<u8>().ok());
        if !matches!(number, Some(1..=100)) {
            self.refuse(
                weight.unwrap_or(node),
                "a preference needs a weight from 1 to 100",
                "write `weight: 100`",
            );
        }
        if let Some(preference) = self.mapping(node, "preference") {
            self.term(preference, false);
        }
    }

    fn term(&mut self, node: Node, is_required: bool) -> Term {
        let fields = [Field::MatchExpressions, Field::MatchFields];
        self.check_fields(node, &fields.map(Field::name));
        let mut requirements = Vec::new();
        for field in fields {
            for item in self.list(node, field.name()) {
                requirements.extend(self.requirement(item, field, is_required));
            }
        }
        Term {
            requirements,
            place: self.place(node),
        }
    }

    fn requirement(&mut self, node: Node, field: Field, is_required: bool) -> Option<Requirement> {
        self.check_fields(node, &["key", "operator", "values"]);
        let (key, key_node) = self.field(node, "key");
        let (name, operator_node) = self.field(node, "operator");
        let are_labels = is_required && field.is_about_labels();
        let items = self.list(node, "values").into_iter();
        let values: Vec<String> = items
            .map(|value| {
                if are_labels {
                    self.label_value(value)
                } else {
                    self.string(value)
                }
            })
            .collect();
        let Some(operator) = Operator::parse(&name) else {
            let help = "use In, NotIn, Exists, DoesNotExist, Gt or Lt";
            self.refuse(
                operator_node,
                format_args!("`{name}` is not a node affinity operator"),
                help,
            );
            return None;
        };
        if field.is_about_labels() {
            self.check_label_key(key_node, &key);
            self.check_value_count(operator_node, operator, values.len());
        } else if key != "metadata.name"
            || !matches!(operator, Operator::In | Operator::NotIn)
            || values.len() != 1
        {
            let reason = "matchFields takes only metadata.name, with In or NotIn and one value";
            self.refuse(
                key_node,
                reason,
                "use matchExpressions for labels, and one term for each node name",
            );
        }
        Some(Requirement {
            field,
            key,
            operator,
            values,
            place: self.place(key_node),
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
        self.refuse(
            node,
            format_args!("the operator {} takes {wanted}", operator.name()),
            help,
        );
    }
}
