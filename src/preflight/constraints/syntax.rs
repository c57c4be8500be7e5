//! What Kubernetes takes as a string, a label key and a label value.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::yaml::Node;

pub const NAME_RULE: &str =
    "up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";
const MAX_NAME_LENGTH: usize = 63;
const MAX_DOMAIN_LENGTH: usize = 253;

/// What YAML 1.1, which kubectl reads, makes of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlType {
    Mapping,
    List,
    Null,
    Boolean,
    Number,
    String,
}

impl YamlType {
    pub fn of(node: Node) -> Self {
        if node.is_mapping() {
            Self::Mapping
        } else if node.is_sequence() {
            Self::List
        } else if node.is_null() {
            Self::Null
        } else if node.boolean().is_some() {
            Self::Boolean
        } else if node.is_plain() && node.str().is_some_and(is_number) {
            Self::Number
        } else {
            Self::String
        }
    }
}

fn is_number(text: &str) -> bool {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[-+]?(0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+|(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?)$",
        )
    });
    NUMBER.is_match(text)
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
    text.len() <= MAX_NAME_LENGTH
        && is_word(text, |c| {
            c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
        })
}

fn is_domain(text: &str) -> bool {
    text.len() <= MAX_DOMAIN_LENGTH
        && text
            .split('.')
            .all(|label| is_word(label, |c| matches!(c, 'a'..='z' | '0'..='9' | '-')))
}

/// Whether `text` has only allowed characters, with a letter or digit at each end.
fn is_word(text: &str, is_allowed: fn(char) -> bool) -> bool {
    let is_end = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_end) && text.ends_with(is_end) && text.chars().all(is_allowed)
}
