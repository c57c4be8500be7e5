//! What Kubernetes takes as a string, a label key and a label value.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::yaml::Node;

pub const NAME_RULE: &str =
    "up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";
pub const MAX_TEXT: usize = 512;

/// What YAML 1.1, which kubectl reads, makes of a node that is neither a string nor null.
pub fn type_other_than_string(node: Node) -> Option<&'static str> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[-+]?(0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+|(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?)$",
        )
    });
    if node.is_mapping() {
        Some("a mapping")
    } else if node.is_sequence() {
        Some("a list")
    } else if node.boolean().is_some() {
        Some("a boolean")
    } else {
        (node.is_plain() && NUMBER.is_match(node.str()?)).then_some("a number")
    }
}

pub fn is_label_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((domain, name)) => is_domain(domain) && is_name(name),
        None => is_name(key),
    }
}

pub fn is_label_value(value: &str) -> bool {
    value.is_empty() || is_name(value)
}

fn is_name(text: &str) -> bool {
    text.len() <= 63
        && is_word(text, |c| {
            c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
        })
}

fn is_domain(text: &str) -> bool {
    text.len() <= 253
        && text
            .split('.')
            .all(|label| is_word(label, |c| matches!(c, 'a'..='z' | '0'..='9' | '-')))
}

fn is_word(text: &str, is_allowed: fn(char) -> bool) -> bool {
    let is_end = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_end) && text.ends_with(is_end) && text.chars().all(is_allowed)
}
