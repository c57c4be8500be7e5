//! `{{ name }}` in a file that sets `name` itself, as an Ansible content's defaults and a playbook do.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::lex::shape;
use crate::extract::lex::variables;
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::Traced;
use crate::yaml::Node;

/// How many variables may lead to each other.
const MAX_STEPS: usize = 8;

type Definitions<'a> = HashMap<&'a str, Node<'a>>;

pub fn scan(root: Node, sink: &mut Sink) {
    if root.has("apiVersion") || !root.raw().contains("{{") {
        return;
    }
    scan_node(root, "", &definitions(root), sink);
    for play in root.items() {
        if let Some(variables) = play.get("vars") {
            scan_node(play, "", &definitions(variables), sink);
        }
    }
}

fn definitions(mapping: Node<'_>) -> Definitions<'_> {
    mapping
        .pairs()
        .filter_map(|(name, value)| Some((name.str()?, value)))
        .collect()
}

fn scan_node(node: Node, key: &str, known: &Definitions, sink: &mut Sink) {
    if node.is_alias() || known.is_empty() || node.has_any(&["build", "push"]) {
        return;
    }
    for (key, value) in node.pairs() {
        scan_node(value, key.str().unwrap_or_default(), known, sink);
    }
    for item in node.items() {
        scan_node(item, key, known, sink);
    }
    if shape::names_an_image(key)
        && node.str().is_some_and(|text| text.contains("{{"))
        && let Some(written) = node.traced()
        && let Some(image) = expand(&written, known)
        && shape::is_plausible_with_tag(image.as_str())
    {
        sink.claim(&written);
        sink.add(Candidate {
            used_at: node.spot(),
            ..Candidate::possible(&image)
        });
    }
}

/// `None` unless every variable is known.
fn expand(written: &Traced, known: &Definitions) -> Option<Traced> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}"));
    let mut text = written.clone();
    for _ in 0..MAX_STEPS {
        text = variables::substitute(&text, &VARIABLE, &|name| known.get(name)?.traced());
        if !text.as_str().contains("{{") {
            return Some(text);
        }
    }
    None
}
