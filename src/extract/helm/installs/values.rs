//! The values that a release is given, as layers of text that keep their origin.

use super::install::Values;
use crate::extract::files::Loader;
use crate::extract::helm::functions;
use crate::extract::helm::value::{Map, Value};
use crate::source::{Traced, TreePath};
use crate::yaml::Node;

impl Values {
    /// Adds a mapping, or text that holds one. As JSON it needs no anchor from around it.
    pub fn add(&mut self, node: Option<Node>) {
        match node {
            Some(node) if node.is_mapping() => self.add_value(Value::from_yaml(node)),
            Some(node) => self.layers.extend(node.traced()),
            None => {}
        }
    }

    /// Adds the file that `node` names from `folder`.
    pub fn add_file(&mut self, node: Node, folder: &TreePath, loader: &Loader) {
        let document = node
            .str()
            .and_then(|name| loader.document(&folder.join(name)));
        match document.filter(|document| !document.path.name().ends_with("tmpl")) {
            Some(document) => self.layers.push(document.text.clone()),
            None => self.has_others = true,
        }
    }

    /// Adds a `name` and a `value`, as `--set` would.
    pub fn add_setting(&mut self, setting: Node) {
        let path = setting
            .text("name")
            .filter(|name| !name.contains(['[', '\\']));
        let (Some(path), Some(value)) = (path, setting.get("value")) else {
            // Such a path leads into a list or an annotation, and seldom to an image.
            self.has_others |= setting.raw().contains("mage") || !setting.has("value");
            return;
        };
        let is_text = setting.get("forceString").and_then(Node::boolean) == Some(true);
        let value = match value.str() {
            Some("true") if !is_text => Value::Bool(true),
            Some("false") if !is_text => Value::Bool(false),
            Some("null") | None => Value::Nil,
            Some(_) => Value::Text(value.traced().map(Traced::sealed).unwrap_or_default()),
        };
        let nested = path.rsplit('.').fold(value, |value, key| {
            Value::Map(Map::from_iter([(key, value)]))
        });
        self.add_value(nested);
    }

    fn add_value(&mut self, value: Value) {
        self.layers
            .extend(functions::call("toJson", &[value], &mut None).map(|json| json.text()));
    }
}
