//! Reading YAML values as the types that the API server wants.

use super::{Reader, syntax};
use crate::preflight::template;
use crate::yaml::Node;

impl Reader<'_> {
    /// The value under `name`, unless it is null, which Kubernetes reads as absent.
    pub(super) fn present<'n>(&mut self, parent: Node<'n>, name: &str) -> Option<Node<'n>> {
        let node = (self.budget.get() > 0)
            .then(|| parent.get(name))?
            .filter(|node| !node.is_null())?;
        self.text(node);
        Some(node)
    }

    /// A scalar's text, cut where no valid key or value reaches. Every node that is read passes here.
    pub(super) fn text(&mut self, node: Node) -> String {
        let text = node.str().unwrap_or_default();
        self.budget.set(
            self.budget
                .get()
                .saturating_sub(text.len() / syntax::MAX_TEXT),
        );
        self.met_placeholder |= self.budget.get() > 0 && template::is_placeholder(node);
        text.chars().take(syntax::MAX_TEXT).collect()
    }

    pub(super) fn mapping<'n>(&mut self, parent: Node<'n>, name: &str) -> Option<Node<'n>> {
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

    pub(super) fn list<'n>(&mut self, parent: Node<'n>, name: &str) -> Vec<Node<'n>> {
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
    pub(super) fn field<'n>(&mut self, parent: Node<'n>, name: &str) -> (String, Node<'n>) {
        self.present(parent, name)
            .map_or((String::new(), parent), |node| (self.string(node), node))
    }

    pub(super) fn string(&mut self, node: Node) -> String {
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
            self.refuse(node, format_args!("`{key}` is not a valid key"), help);
        }
    }

    pub(super) fn check_label_value(&mut self, node: Node, value: &str) {
        if !syntax::is_label_value(value) {
            self.refuse(
                node,
                format_args!("`{value}` is not a valid value"),
                format!("write {}", syntax::NAME_RULE),
            );
        }
    }

    /// kubectl asks for strict validation, which refuses a misspelt field.
    pub(super) fn check_fields(&mut self, node: Node, known: &[&str]) {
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
