//! YAML and JSON of no fixed schema: Kubernetes objects, custom resources, values files.

use super::kustomize::Override;
use super::split::{self, ImageKey};
use super::{chart, ci, helm_settings, image_key, not_pulled};
use crate::extract::Artifact;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::mention::{self, Hint};
use crate::extract::heuristics::{command, shape};
use crate::extract::kind::Dialect;
use crate::extract::sink::Sink;
use crate::extract::syntax::{embedded, structured};
use crate::source::{Traced, lines};
use crate::yaml::Node;

pub fn scan(root: Node, dialect: Dialect, depth: usize, sink: &mut Sink) {
    let context = Context {
        key: "",
        outer_key: "",
        kind: "",
        dialect,
        is_values: dialect == Dialect::Values,
        is_item: false,
        is_machine: false,
    };
    let mut walker = Walker {
        globals: split::Globals::of(root),
        depth,
        sink,
    };
    walker.node(root, context);
}

/// What lies above a node. With no schema to go by, that decides what its keys mean.
///
/// A sequence adds no level: its items have the `key` and `outer_key` of the sequence. Each of the
/// three names is empty where there is none.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The key that holds this node, or the sequence that it is in.
    pub key: &'a str,
    /// The key that holds the mapping which `key` is in.
    pub outer_key: &'a str,
    /// The kind of the nearest Kubernetes object around this.
    pub kind: &'a str,
    pub dialect: Dialect,
    /// In Helm values, whether a file of them or those in a release object.
    pub is_values: bool,
    /// An item of a sequence.
    pub is_item: bool,
    /// In an object that describes machines, whose images are disks.
    pub is_machine: bool,
}

impl<'a> Context<'a> {
    pub fn is_in_object(&self) -> bool {
        !self.kind.is_empty()
    }

    /// Whether this is an entry of an `images:` mapping.
    pub fn is_under_images(&self) -> bool {
        self.outer_key.eq_ignore_ascii_case("images")
    }

    fn is_ci(&self) -> bool {
        self.dialect == Dialect::OtherCi
    }

    /// The context of the value under `key`.
    fn under(self, key: &'a str) -> Self {
        Self {
            key,
            outer_key: self.key,
            is_item: false,
            is_values: self.is_values || matches!(key, "values" | "valuesObject" | "valuesInline"),
            ..self
        }
    }

    /// Whether this is an argument, a variable or a setting, which may name an image.
    fn is_setting(&self) -> bool {
        holds_settings(self.key) || holds_settings(self.outer_key) || self.key.starts_with("--")
    }

    fn may_be_push_target(&self) -> bool {
        !self.is_values
            && (not_pulled::is_push_key(self.key) || not_pulled::is_push_key(self.outer_key))
    }
}

struct Walker<'s, 'o> {
    globals: split::Globals,
    /// How many layers of text the document is embedded in.
    depth: usize,
    sink: &'s mut Sink<'o>,
}

impl Walker<'_, '_> {
    fn node<'a>(&mut self, node: Node<'a>, context: Context<'a>) {
        // What an alias stands for was visited at its anchor.
        if node.is_alias() {
            return;
        }
        if node.is_mapping() {
            self.mapping(node, context);
        } else {
            self.sequence(node, context);
        }
    }

    fn sequence<'a>(&mut self, node: Node<'a>, context: Context<'a>) {
        let item_context = Context {
            is_item: true,
            ..context
        };
        let mut hint = Hint::None;
        for item in node.items().filter(|item| !item.is_alias()) {
            match item.str() {
                Some(text) => {
                    self.scalar(item, &context, hint);
                    hint = hint_for_next_argument(text);
                }
                None => self.node(item, item_context),
            }
        }
    }

    fn mapping<'a>(&mut self, node: Node<'a>, mut context: Context<'a>) {
        if let Some(kind) = node.text("kind")
            && node.has("apiVersion")
        {
            if not_pulled::is_descriptive_kind(kind) {
                self.sink.claim_node(node);
                return;
            }
            context.kind = kind;
            context.is_machine = describes_machines(kind);
        }
        self.sink
            .extend(chart::in_mapping(node, context.key, context.kind));
        if context.key == "helm" {
            helm_settings::scan_parameters(node, self.sink);
        }
        if not_pulled::is_look_alike(node, &context) || not_pulled::is_push_target(node, &context) {
            self.sink.claim_node(node);
        } else if context.key == "artifacts" && context.outer_key == "build" {
            // Skaffold builds it.
            if let Some(name) = node.get("image").and_then(Node::traced) {
                self.sink.claim(&name);
            }
        } else if let Some(entry) = Override::at(node, context.key) {
            entry.scan(self.sink);
        } else {
            self.pairs(node, context);
        }
    }

    fn pairs<'a>(&mut self, node: Node<'a>, context: Context<'a>) {
        let image_key = if context.is_ci() {
            ImageKey::Unread
        } else {
            split::scan(node, &self.globals, &context, self.sink)
        };
        let shadowed = if context.dialect == Dialect::Values {
            node.shadowed_values()
        } else {
            Vec::new()
        };
        for value in &shadowed {
            self.sink.claim_node(*value);
        }
        for (key, value) in node.pairs() {
            if shadowed
                .binary_search_by_key(&value.span().start, |other| other.span().start)
                .is_ok()
            {
                continue;
            }
            let key = key.str().unwrap_or_default();
            let is_text = value.str().is_some();
            // An unquoted `{{ template }}` parses as a mapping.
            if key == "image"
                && image_key == ImageKey::Unread
                && (is_text || value.raw().starts_with("{{"))
            {
                image_key::scan(node, value, &context, self.sink);
            } else if context.is_ci() && lists_built_images(key) {
                self.sink.claim_node(value);
            } else if !is_text {
                self.node(value, context.under(key));
            } else if key != "image" {
                self.scalar(value, &context.under(key), hint_from_label(node, key));
            }
        }
    }

    /// Any other scalar: an argument, a variable's value, or a whole embedded file.
    ///
    /// Most scalars with a `:` are URLs and the like, so one is traced only when it is needed.
    fn scalar(&mut self, node: Node, context: &Context, hint: Hint) {
        let Some(text) = node.str() else {
            return;
        };
        if node.is_alias() || !text.contains([':', '@']) {
            return;
        }
        if context.is_ci() {
            ci::scan_setting(context.key, node, self.sink);
            return;
        }
        if is_documentation(context.key) {
            if let Some(traced) = node.traced() {
                self.sink.claim(&traced);
            }
            return;
        }
        if context.key == "value"
            && context.outer_key == "params"
            && text.contains("@sha256:")
            && let Some(traced) = node.traced()
        {
            // A Tekton bundle is no image.
            self.sink.add_unclaimed(Candidate {
                artifact: Artifact::Any,
                ..Candidate::possible(&traced)
            });
        }
        let is_file = looks_like_a_file(text);
        if is_file
            && structured::is_worth_parsing(text)
            && let Some(file) = node.traced()
        {
            let dialect = if context.key == "values" {
                Dialect::Values
            } else {
                Dialect::Generic
            };
            embedded::scan_as(&file, dialect, self.depth, self.sink);
        }
        if is_file && !matches!(context.key, "args" | "command" | "value") {
            return;
        }

        let has_image_key = shape::names_an_image(context.key) || context.is_under_images();
        let hint = if has_image_key && !context.is_machine {
            Hint::Image
        } else if shape::names_a_credential(context.key) {
            Hint::Credential
        } else {
            hint
        };
        let may_hold_reference = hint == Hint::Image
            || context.is_setting()
            || (has_image_key && text.contains('/'))
            || (!context.may_be_push_target() && shape::is_fully_qualified(text));
        if may_hold_reference && let Some(traced) = node.traced() {
            // The name of a script says nothing about each word in it.
            let hint = if is_file { Hint::None } else { hint };
            scan_lines(&traced, hint, self.sink);
        }
    }
}

fn scan_lines(text: &Traced, hint: Hint, sink: &mut Sink) {
    for (_, line) in lines(text.as_str()) {
        if !line.trim_start().starts_with('#') && !command::is_writing_at(line, 0) {
            mention::scan_shapes(text, line, hint, sink);
        }
    }
}

/// In `[--image, nginx:1.27]`, the flag speaks for the next item.
fn hint_for_next_argument(argument: &str) -> Hint {
    if argument.starts_with('-') && !argument.contains('=') {
        return Hint::of_name(argument);
    }
    Hint::None
}

/// A variable, a parameter or a JSON patch says what its `value` is under another key.
fn hint_from_label(mapping: Node, key: &str) -> Hint {
    if !matches!(key, "value" | "default") {
        return Hint::None;
    }
    let label = mapping.text("name").or_else(|| mapping.text("path"));
    label.map_or(Hint::None, Hint::of_name)
}

fn describes_machines(kind: &str) -> bool {
    [
        "Machine",
        "NodeClass",
        "InstanceGroup",
        "Shoot",
        "CloudProfile",
    ]
    .iter()
    .any(|word| kind.contains(word))
}

/// GoReleaser's and Cloud Build's keys for what they push.
fn lists_built_images(key: &str) -> bool {
    matches!(key, "image_templates" | "name_template" | "images")
}

fn is_documentation(key: &str) -> bool {
    matches!(
        key,
        "description" | "example" | "kubectl.kubernetes.io/last-applied-configuration"
    )
}

fn holds_settings(key: &str) -> bool {
    matches!(
        key,
        "args" | "command" | "value" | "env" | "environment" | "data" | "literals"
    ) || key.ends_with("Args")
        || key.ends_with("Commands")
}

fn looks_like_a_file(text: &str) -> bool {
    text.trim_end().contains('\n') || text.contains(": ") || text.starts_with(['{', '['])
}
