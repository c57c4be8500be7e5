//! Shell-style variables, and the marks that other templating leaves.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::source::Traced;

const MAX_DEPTH: usize = 8;
const MAX_LENGTH: usize = 4096;

/// Whether a variable or template has a part in `text`.
pub fn is_present(text: &str) -> bool {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\$|\{\{|\{%|<%|<<|#\{|\(\(|\[\[|%[({A-Za-z]|@[A-Z_]+@|__[A-Z_]+__|^(ko:/|github\.com)/",
        )
    });
    MARKS.is_match(text)
}

/// Replaces each `${NAME:-default}` by its default.
pub fn with_defaults(text: &Traced) -> Traced {
    expand(text, &|_| None)
}

/// Replaces each variable that `lookup` knows or that has a default. Others stay as written.
pub fn expand(text: &Traced, lookup: &dyn Fn(&str) -> Option<Traced>) -> Traced {
    expand_to(text, lookup, MAX_DEPTH)
}

fn expand_to(text: &Traced, lookup: &dyn Fn(&str) -> Option<Traced>, depth: usize) -> Traced {
    let mut rest = text.as_str();
    if depth == 0 || rest.len() > MAX_LENGTH || !rest.contains('$') {
        return text.clone();
    }
    let mut result = Traced::default();
    while let Some(dollar) = rest
        .find('$')
        .filter(|_| result.as_str().len() < MAX_LENGTH)
    {
        result.push(&text.part(&rest[..dollar]));
        let (written, after) = rest[dollar..].split_at(length(&rest[dollar..]));
        let body = written[1..]
            .strip_prefix('{')
            .and_then(|body| body.strip_suffix('}'))
            .unwrap_or(&written[1..]);
        let (name, modifier) = body.split_at(name_length(body));
        let default = modifier.trim_start_matches(':').strip_prefix(['-', '=']);
        let known = lookup(name).filter(|value| !value.as_str().is_empty() || default.is_none());
        let value = match (known, default) {
            (Some(value), _) if modifier.is_empty() || default.is_some() => value,
            (_, Some(default)) if !default.is_empty() || lookup(name).is_some() => {
                expand_to(&text.part(default), lookup, depth - 1)
            }
            _ => text.part(written),
        };
        result.push(&value);
        rest = after;
    }
    result.push(&text.part(rest));
    result
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}

/// The length of the `$NAME`, `${…}`, `$(…)` or `{{…}}` that starts `text`.
pub fn length(text: &str) -> usize {
    let body = text.strip_prefix('$').unwrap_or(text);
    let sigil = text.len() - body.len();
    let (open, close) = match body.as_bytes().first() {
        Some(b'{') => (b'{', b'}'),
        Some(b'(') => (b'(', b')'),
        _ => return sigil + name_length(body),
    };
    let mut depth = 0usize;
    let closes = |byte: u8| {
        depth = (depth + usize::from(byte == open)).saturating_sub(usize::from(byte == close));
        depth == 0
    };
    let line = body
        .bytes()
        .take(MAX_LENGTH)
        .take_while(|byte| *byte != b'\n');
    sigil + line.into_iter().position(closes).map_or(1, |at| at + 1)
}
