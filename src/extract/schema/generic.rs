//! YAML and JSON of no fixed schema: Kubernetes objects, custom resources, values files.

use super::{image_key, kustomize, split};
use crate::extract::heuristics::{command, mention, shape};
use crate::extract::sink::Sink;
use crate::extract::syntax::embedded;
use crate::extract::syntax::structured::is_worth_parsing;
use crate::yaml::Node;

const PUSH_KEYS: [&str; 7] = [
    "tag",
    "tags",
    "dest",
    "destination",
    "target",
    "to",
    "output",
];

#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The key that holds this node, or the sequence that it is in.
    pub key: &'a str,
    pub outer_key: &'a str,
    pub is_values: bool,
    /// The kind of the Kubernetes object that this is in, if any.
    pub kind: &'a str,
    pub is_item: bool,
    pub is_machine: bool,
    pub is_compose: bool,
    pub is_ci: bool,
    pub depth: usize,
}

pub struct Walker<'s, 'o> {
    pub globals: split::Globals,
    pub sink: &'s mut Sink<'o>,
}

impl Walker<'_, '_> {
    pub fn node<'a>(&mut self, node: Node<'a>, context: Context<'a>) {
        // What an alias stands for was visited at its anchor.
        if node.is_alias() {
            return;
        }
        if node.is_mapping() {
            return self.mapping(node, context);
        }
        let mut follows_image_flag = false;
        for item in node.items() {
            match item.str() {
                Some(text) if !item.is_alias() => {
                    self.scalar(item, context, follows_image_flag);
                    follows_image_flag =
                        text.starts_with('-') && !text.contains('=') && shape::names_an_image(text);
                }
                _ => self.node(
                    item,
                    Context {
                        is_item: true,
                        ..context
                    },
                ),
            }
        }
    }

    fn mapping<'a>(&mut self, node: Node<'a>, mut context: Context<'a>) {
        if let Some(kind) = node
            .text("kind")
            .filter(|_| node.get("apiVersion").is_some())
        {
            // These describe or watch images, and pull none.
            if matches!(kind, "CustomResourceDefinition" | "ImageRepository") {
                return self.sink.claim_node(node);
            }
            context.kind = kind;
            context.is_machine = [
                "Machine",
                "NodeClass",
                "InstanceGroup",
                "Shoot",
                "CloudProfile",
            ]
            .iter()
            .any(|word| kind.contains(word));
        }
        // A schema's examples, and Ceph's disk images.
        let is_example =
            context.key == "examples" || (context.key == "example" && !context.is_values);
        if (is_example && node.text("kind").is_none())
            || (context.key == "rbd" && node.get("monitors").is_some())
        {
            return self.sink.claim_node(node);
        }
        if crate::extract::schema::pushed::is_target(node, context.key, context.kind) {
            return self.sink.claim_node(node);
        }
        // Cluster API's test configs list the images that a test run builds and loads.
        if context.key == "images" && node.get("loadBehavior").is_some() {
            return self.sink.claim_node(node);
        }
        if context.key == "artifacts" && context.outer_key == "build" {
            return node
                .get("image")
                .and_then(Node::traced)
                .into_iter()
                .for_each(|name| self.sink.claim(&name));
        }
        if matches!(context.key, "images" | "imageTag") && kustomize::scan_entry(node, self.sink) {
            return;
        }
        let is_split = !context.is_ci && split::scan(node, &self.globals, &context, self.sink);
        for (key, value) in node.pairs() {
            let key = key.str().unwrap_or_default();
            let is_values =
                context.is_values || matches!(key, "values" | "valuesObject" | "valuesInline");
            let inner = Context {
                key,
                outer_key: context.key,
                is_item: false,
                is_values,
                ..context
            };
            if key == "image"
                && !is_split
                && (value.str().is_some() || value.raw().starts_with("{{"))
            {
                image_key::scan(node, value, &context, self.sink);
            } else if context.is_ci && matches!(key, "image_templates" | "name_template" | "images")
            {
                self.sink.claim_node(value);
            } else if value.str().is_none() {
                self.node(value, inner);
            } else if key != "image" {
                let label = || node.text("name").or(node.text("path"));
                self.scalar(
                    value,
                    inner,
                    matches!(key, "value" | "default")
                        && label().is_some_and(shape::names_an_image),
                );
            }
        }
    }

    /// Any other scalar: an argument, a variable's value, or a whole embedded file.
    fn scalar(&mut self, node: Node, context: Context, is_hinted: bool) {
        let may_hold_one =
            |text: &&str| !context.is_ci && !node.is_alias() && text.contains([':', '@']);
        let Some(text) = node.str().filter(may_hold_one) else {
            return;
        };
        let Some(traced) = node.traced() else { return };
        if matches!(
            context.key,
            "description" | "example" | "kubectl.kubernetes.io/last-applied-configuration"
        ) {
            return self.sink.claim(&traced);
        }
        let is_file =
            text.trim_end().contains('\n') || text.contains(": ") || text.starts_with(['{', '[']);
        if is_file && is_worth_parsing(text) {
            embedded::scan(&traced, context.depth, self.sink);
        }
        let is_named =
            shape::names_an_image(context.key) || context.outer_key.eq_ignore_ascii_case("images");
        let is_hinted = is_hinted || (is_named && !context.is_machine);
        let carries = |key: &str| {
            matches!(
                key,
                "args" | "command" | "value" | "env" | "environment" | "data" | "literals"
            ) || key.ends_with("Args")
                || key.ends_with("Commands")
        };
        let is_carrier =
            carries(context.key) || carries(context.outer_key) || context.key.starts_with("--");
        if is_file && !matches!(context.key, "args" | "command" | "value") {
            return;
        }
        let is_target = !context.is_values
            && [context.key, context.outer_key]
                .iter()
                .any(|key| PUSH_KEYS.contains(key));
        if is_hinted
            || is_carrier
            || (is_named && text.contains('/'))
            || (!is_target && shape::is_beyond_doubt(text))
        {
            let lines = crate::source::lines(traced.as_str()).map(|(_, line)| line);
            for line in lines.filter(|line| {
                !line.trim_start().starts_with('#') && !command::is_writing_at(line, 0)
            }) {
                mention::scan_shapes(&traced, line, is_hinted && !is_file, self.sink);
            }
        }
    }
}
