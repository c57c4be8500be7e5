//! Reading YAML values as the types that the API server wants.

use super::PodSpecReader;
use super::syntax::{self, YamlType};
use crate::preflight::template;
use crate::text::truncated;
use crate::yaml::Node;

/// No valid key or value is this long, so one that is cut here is refused all the same.
const MAX_TEXT_CHARS: usize = 512;

/// A string in a mapping.
pub(super) struct StringField<'a> {
    /// Empty if the field is absent.
    pub text: String,
    /// Where a finding points: the value, or the mapping if the field is absent.
    pub node: Node<'a>,
}

impl PodSpecReader<'_> {
    /// The value under `name`, unless it is null, which Kubernetes reads as absent.
    pub(super) fn get<'n>(&mut self, parent: Node<'n>, name: &str) -> Option<Node<'n>> {
        if self.budget.is_spent() {
            return None;
        }
        let node = parent.get(name)?;
        if node.is_null() {
            return None;
        }
        self.visit(node);
        Some(node)
    }

    /// Every node that is read passes here, to be charged for and to be looked at for placeholders.
    fn visit(&mut self, node: Node) {
        self.budget.charge_text(node.str().unwrap_or_default());
        if !self.budget.is_spent() && template::is_placeholder(node) {
            self.has_placeholder = true;
        }
    }

    /// A scalar's text, of whatever type. Empty for any other node.
    pub(super) fn text(&mut self, node: Node) -> String {
        self.visit(node);
        truncated(node.str().unwrap_or_default(), MAX_TEXT_CHARS)
    }

    pub(super) fn mapping<'n>(&mut self, parent: Node<'n>, name: &str) -> Option<Node<'n>> {
        let node = self.get(parent, name)?;
        if !node.is_mapping() {
            let help = "write `key: value` pairs, without `- `";
            self.refuse(node, format!("{name} is not a mapping"), help);
            return None;
        }
        Some(node)
    }

    pub(super) fn list<'n>(&mut self, parent: Node<'n>, name: &str) -> Vec<Node<'n>> {
        let Some(node) = self.get(parent, name) else {
            return Vec::new();
        };
        if !node.is_sequence() {
            let help = "start each entry with `- `";
            self.refuse(node, format!("{name} is not a list"), help);
            return Vec::new();
        }
        let items = self.budget.take(node.items());
        for item in &items {
            self.visit(*item);
        }
        items
    }

    pub(super) fn string_field<'n>(&mut self, parent: Node<'n>, name: &str) -> StringField<'n> {
        match self.get(parent, name) {
            Some(node) => StringField {
                text: self.string(node),
                node,
            },
            None => StringField {
                text: String::new(),
                node: parent,
            },
        }
    }

    pub(super) fn string(&mut self, node: Node) -> String {
        let text = self.text(node);
        if self.budget.is_spent() {
            return text;
        }
        let found = match YamlType::of(node) {
            YamlType::String | YamlType::Null => return text,
            YamlType::Mapping => "a mapping",
            YamlType::List => "a list",
            YamlType::Boolean => "a boolean",
            YamlType::Number => "a number",
        };
        let reason = format!("YAML reads this as {found}, and a string is needed");
        if text.is_empty() {
            self.refuse(node, reason, "write a string");
        } else {
            self.refuse(node, reason, format!("quote it: \"{text}\""));
        }
        text
    }

    pub(super) fn label_value(&mut self, node: Node) -> String {
        let text = self.string(node);
        self.check_label_value(node, &text);
        text
    }

    pub(super) fn check_label_key(&mut self, node: Node, key: &str) {
        if !syntax::is_label_key(key) {
            let help = format!(
                "write an optional lower-case domain and `/`, then {}",
                syntax::NAME_RULE
            );
            self.refuse(node, format!("`{key}` is not a valid key"), help);
        }
    }

    pub(super) fn check_label_value(&mut self, node: Node, value: &str) {
        if !syntax::is_label_value(value) {
            let help = format!("write {}", syntax::NAME_RULE);
            self.refuse(node, format!("`{value}` is not a valid value"), help);
        }
    }

    /// kubectl asks for strict validation, which refuses a misspelt field.
    pub(super) fn check_fields(&mut self, node: Node, known: &[&str]) {
        if self.budget.is_spent() {
            return;
        }
        for (key, _) in self.budget.take(node.merged_pairs()) {
            let name = self.text(key);
            if !known.contains(&name.as_str()) {
                let help = format!("use {}", known.join(", "));
                self.refuse(key, format!("`{name}` is not a field here"), help);
            }
        }
    }
}
