//! A pod's `tolerations`.

use super::Reader;
use crate::config::Effect;
use crate::preflight::workload::Toleration;
use crate::yaml::Node;

impl Reader<'_> {
    pub(super) fn tolerations(&mut self, pod: Node) -> Vec<Toleration> {
        self.list(pod, "tolerations")
            .into_iter()
            .map(|node| self.toleration(node))
            .collect()
    }

    fn toleration(&mut self, node: Node) -> Toleration {
        self.check_fields(
            node,
            &["key", "operator", "value", "effect", "tolerationSeconds"],
        );
        let (key, key_node) = self.field(node, "key");
        if !key.is_empty() {
            self.check_label_key(key_node, &key);
        }
        let value = self.tolerated_value(node, &key);
        let effect = self.tolerated_effect(node);
        Toleration {
            key,
            value,
            effect,
            place: self.place(key_node),
        }
    }

    fn tolerated_value(&mut self, node: Node, key: &str) -> Option<String> {
        let (operator, operator_node) = self.field(node, "operator");
        let (value, value_node) = self.field(node, "value");
        match operator.as_str() {
            "Exists" if value.is_empty() => return None,
            "Exists" => {
                let help = "remove the value, or use `operator: Equal`";
                self.refuse(
                    value_node,
                    "a toleration with `operator: Exists` has a value",
                    help,
                );
            }
            "" | "Equal" if key.is_empty() => {
                let help = "name a key, or add `operator: Exists` to tolerate every taint";
                self.refuse(
                    operator_node,
                    "a toleration with no key needs `operator: Exists`",
                    help,
                );
            }
            "" | "Equal" => self.check_label_value(value_node, &value),
            "Lt" | "Gt" => {
                let help = "use Equal or Exists; Lt and Gt need Kubernetes 1.35 and the feature gate \
                            TaintTolerationComparisonOperators";
                self.refuse(
                    operator_node,
                    format_args!("the toleration operator {operator} is not enabled"),
                    help,
                );
            }
            _ => {
                let reason = format!("`{operator}` is not a toleration operator");
                self.refuse(operator_node, reason, "use Equal or Exists, with a capital");
            }
        }
        Some(value)
    }

    fn tolerated_effect(&mut self, node: Node) -> Option<Effect> {
        let (name, effect_node) = self.field(node, "effect");
        let effect = Effect::parse(&name);
        if effect.is_none() && !name.is_empty() {
            let help = "use NoSchedule, PreferNoSchedule or NoExecute";
            self.refuse(
                effect_node,
                format_args!("`{name}` is not a taint effect"),
                help,
            );
        }
        if let Some(seconds) = self.present(node, "tolerationSeconds") {
            if effect != Some(Effect::NoExecute) {
                self.refuse(
                    seconds,
                    "tolerationSeconds needs `effect: NoExecute`",
                    "remove tolerationSeconds",
                );
            } else if super::syntax::type_other_than_string(seconds) != Some("a number") {
                self.refuse(
                    seconds,
                    "tolerationSeconds is not a number",
                    "write whole seconds, without quotes",
                );
            }
        }
        effect
    }
}
