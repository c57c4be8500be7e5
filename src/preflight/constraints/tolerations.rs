//! A pod's `tolerations`.

use super::PodSpecReader;
use super::syntax::YamlType;
use crate::config::Effect;
use crate::preflight::workload::Toleration;
use crate::yaml::Node;

const FIELDS: [&str; 5] = ["key", "operator", "value", "effect", "tolerationSeconds"];

impl PodSpecReader<'_> {
    pub(super) fn tolerations(&mut self, pod: Node) -> Vec<Toleration> {
        let mut tolerations = Vec::new();
        for node in self.list(pod, "tolerations") {
            tolerations.push(self.toleration(node));
        }
        tolerations
    }

    fn toleration(&mut self, node: Node) -> Toleration {
        self.check_fields(node, &FIELDS);
        let key = self.string_field(node, "key");
        if !key.text.is_empty() {
            self.check_label_key(key.node, &key.text);
        }
        let value = self.tolerated_value(node, &key.text);
        let effect = self.tolerated_effect(node);
        self.check_toleration_seconds(node, effect);
        Toleration {
            key: key.text,
            value,
            effect,
            place: self.place(key.node),
        }
    }

    /// `None` for any value.
    fn tolerated_value(&mut self, node: Node, key: &str) -> Option<String> {
        let operator = self.string_field(node, "operator");
        let value = self.string_field(node, "value");
        match operator.text.as_str() {
            "Exists" if value.text.is_empty() => return None,
            "Exists" => {
                let reason = "a toleration with `operator: Exists` has a value";
                let help = "remove the value, or use `operator: Equal`";
                self.refuse(value.node, reason, help);
            }
            "" | "Equal" if key.is_empty() => {
                let reason = "a toleration with no key needs `operator: Exists`";
                let help = "name a key, or add `operator: Exists` to tolerate every taint";
                self.refuse(operator.node, reason, help);
            }
            "" | "Equal" => self.check_label_value(value.node, &value.text),
            name @ ("Lt" | "Gt") => {
                let reason = format!("the toleration operator {name} is not enabled");
                let help = "use Equal or Exists; Lt and Gt need Kubernetes 1.35 and the feature gate \
                            TaintTolerationComparisonOperators";
                self.refuse(operator.node, reason, help);
            }
            name => {
                let reason = format!("`{name}` is not a toleration operator");
                self.refuse(operator.node, reason, "use Equal or Exists, with a capital");
            }
        }
        Some(value.text)
    }

    /// `None` for every effect.
    fn tolerated_effect(&mut self, node: Node) -> Option<Effect> {
        let name = self.string_field(node, "effect");
        let effect = Effect::parse(&name.text);
        if effect.is_none() && !name.text.is_empty() {
            let reason = format!("`{}` is not a taint effect", name.text);
            let help = "use NoSchedule, PreferNoSchedule or NoExecute";
            self.refuse(name.node, reason, help);
        }
        effect
    }

    fn check_toleration_seconds(&mut self, node: Node, effect: Option<Effect>) {
        let Some(seconds) = self.get(node, "tolerationSeconds") else {
            return;
        };
        if effect != Some(Effect::NoExecute) {
            let reason = "tolerationSeconds needs `effect: NoExecute`";
            self.refuse(seconds, reason, "remove tolerationSeconds");
        } else if YamlType::of(seconds) != YamlType::Number {
            let reason = "tolerationSeconds is not a number";
            self.refuse(seconds, reason, "write whole seconds, without quotes");
        }
    }
}
