//! YAML and JSON of no fixed schema: Kubernetes objects, custom resources, values files.

use super::context::Context;
use super::kustomize::Override;
use super::{chart, ci, image_key, not_pulled, split};
use crate::extract::candidate::Candidate;
use crate::extract::classify::Dialect;
use crate::extract::lex::shape;
use crate::extract::pin::ReferenceKind;
use crate::extract::sink::Sink;
use crate::extract::text::mention::{self, Hint};
use crate::extract::text::writes;
use crate::source::{Traced, lines};
use crate::words::WORDS;
use crate::yaml::Node;

/// Reads a file that a scalar holds, which may be YAML again.
pub type ReadEmbedded<'r> = &'r dyn Fn(&Traced, Dialect, &mut Sink);

pub fn scan(root: Node, dialect: Dialect, embedded: ReadEmbedded, sink: &mut Sink) {
    let mut walker = Walker {
        globals: split::Globals::of(root),
        embedded,
        sink,
    };
    walker.node(root, Context::top(dialect));
}

struct Walker<'s, 'o> {
    globals: split::Globals,
    embedded: ReadEmbedded<'s>,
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
            context.is_machine = WORDS.machine_kind.has(kind);
        }
        self.sink
            .extend(chart::in_mapping(node, context.key, context.kind));
        if context.key == "helm" {
            chart::scan_parameters(node, self.sink);
        }
        if not_pulled::is_look_alike(node, &context) || not_pulled::is_push_target(node, &context) {
            self.sink.claim_node(node);
        } else if context.key == "artifacts" && context.outer_key == "build" {
            // Skaffold builds it.
            if let Some(name) = node.get("image").and_then(Node::traced) {
                self.sink.claim(&name);
            }
        } else if context.key == "image"
            && context.outer_key == "volumes"
            && let Some(reference) = node.get("reference").and_then(Node::traced)
        {
            self.sink.add(Candidate {
                pull_policy: split::pull_policy(node).unwrap_or_default(),
                ..Candidate::certain(&reference)
            });
        } else if let Some(entry) = Override::at(node, context.key) {
            entry.scan(self.sink);
        } else {
            self.pairs(node, context);
        }
    }

    fn pairs<'a>(&mut self, node: Node<'a>, context: Context<'a>) {
        let is_image_read =
            !context.is_ci() && split::scan(node, &self.globals, &context, self.sink);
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
            if key == "image" && !is_image_read && (is_text || value.raw().starts_with("{{")) {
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
        if WORDS.documentation_key.has(context.key) {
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
                kind: ReferenceKind::Artifact,
                ..Candidate::possible(&traced)
            });
        }
        let is_file = looks_like_a_file(text);
        if is_file && let Some(file) = node.traced() {
            let dialect = if context.key == "values" {
                Dialect::Values
            } else {
                Dialect::Generic
            };
            (self.embedded)(&file, dialect, self.sink);
        }
        if is_file && !matches!(context.key, "args" | "command" | "value") {
            return;
        }

        let has_image_key = shape::names_an_image(context.key) || context.is_under_images();
        let hint = if has_image_key && !context.is_machine {
            Hint::Image
        } else if WORDS.credential_name.has(context.key) {
            Hint::Credential
        } else {
            hint
        };
        let is_push_target = !context.is_values
            && [context.key, context.outer_key]
                .iter()
                .any(|key| WORDS.target_name.has(key));
        let may_hold_reference = hint == Hint::Image
            || context.is_setting()
            || (has_image_key && text.contains('/'))
            || (!is_push_target && shape::is_fully_qualified(text));
        if may_hold_reference && let Some(traced) = node.traced() {
            // The name of a script says nothing about each word in it.
            let hint = if is_file { Hint::None } else { hint };
            scan_lines(&traced, hint, self.sink);
        }
    }
}

fn scan_lines(text: &Traced, hint: Hint, sink: &mut Sink) {
    for (_, line) in lines(text.as_str()) {
        if !line.trim_start().starts_with('#') && !writes::is_writing_at(line, 0) {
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

/// GoReleaser's and Cloud Build's keys for what they push.
fn lists_built_images(key: &str) -> bool {
    matches!(key, "image_templates" | "name_template" | "images")
}

fn looks_like_a_file(text: &str) -> bool {
    text.trim_end().contains('\n') || text.contains(": ") || text.starts_with(['{', '['])
}
