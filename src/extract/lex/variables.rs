//! Shell-style variables, and the marks that other templating leaves.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::source::Traced;

/// How deep defaults may nest. Past this a variable stays as written, and so unresolved.
const MAX_DEPTH: usize = 8;
/// The bytes that are expanded, or searched for a closing bracket. No reference is near as long,
/// and without it arguments that double each other would grow without bound.
const MAX_LENGTH: usize = 4096;

/// Gives the value of a variable, if it is known.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<Traced>;

/// Whether a variable or template has a part in `text`.
pub fn is_present(text: &str) -> bool {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\$.|\{\{|\{%|<%|<<|#\{|\(\(|\[\[|%[({A-Za-z]|@[A-Z_]+@|__[A-Z_]+__|^(ko:/|github\.com)/",
        )
    });
    MARKS.is_match(text)
}

/// Replaces each `${NAME:-default}` by its default.
pub fn with_defaults(text: Traced) -> Traced {
    expand(text, &|_| None)
}

/// Replaces each variable that `lookup` knows or that has a default. Others stay as written.
pub fn expand(text: Traced, lookup: Lookup) -> Traced {
    expand_at(text, lookup, 0)
}

/// Replaces each match of `variable` whose first group `lookup` knows.
pub fn substitute(text: &Traced, variable: &Regex, lookup: Lookup) -> Traced {
    let mut result = Traced::default();
    let mut copied = 0;
    for parts in variable.captures_iter(text.as_str()) {
        if result.as_str().len() < MAX_LENGTH
            && let Some(whole) = parts.get(0)
            && let Some(value) = lookup(&parts[1])
        {
            result.push(&text.slice(copied..whole.start()));
            result.push(&value);
            copied = whole.end();
        }
    }
    result.push(&text.slice(copied..text.as_str().len()));
    result
}

fn expand_at(text: Traced, lookup: Lookup, depth: usize) -> Traced {
    let mut rest = text.as_str();
    if depth == MAX_DEPTH || rest.len() > MAX_LENGTH || !rest.contains('$') {
        return text;
    }
    let mut result = Traced::default();
    while result.as_str().len() < MAX_LENGTH
        && let Some(dollar) = rest.find('$')
    {
        let (before, from_dollar) = rest.split_at(dollar);
        let (written, after) = from_dollar.split_at(length(from_dollar));
        let value = value_of(&text, written, lookup, depth).unwrap_or_else(|| text.part(written));
        result.push(&text.part(before));
        result.push(&value);
        rest = after;
    }
    result.push(&text.part(rest));
    result
}

/// The value of `written`, a variable in `text`, if that can be known.
fn value_of(text: &Traced, written: &str, lookup: Lookup, depth: usize) -> Option<Traced> {
    let body = &written[1..];
    let body = without_braces(body).unwrap_or(body);
    let (name, modifier) = body.split_at(name_length(body));
    let known = lookup(name);
    if modifier.is_empty() {
        return known;
    }
    // With a colon, an empty value counts as none.
    let operator = modifier.strip_prefix(':').unwrap_or(modifier);
    let is_set = known
        .as_ref()
        .is_some_and(|value| !value.is_empty() || !modifier.starts_with(':'));
    let word = || expand_at(text.part(&operator[1..]), lookup, depth + 1);
    match operator.as_bytes() {
        [b'-' | b'=' | b'?', ..] if is_set => known,
        // `${NAME:-}` only quiets the shell; the value is still to come from outside.
        [b'-' | b'='] if known.is_none() => None,
        [b'-' | b'=', ..] => Some(word()),
        // It may yet turn out to be empty.
        [b'+', ..]
            if known
                .as_ref()
                .is_some_and(|value| value.as_str().starts_with('$')) =>
        {
            None
        }
        [b'+', ..] if is_set => Some(word()),
        [b'+', ..] if known.is_some() => Some(Traced::default()),
        _ => None,
    }
}

fn without_braces(text: &str) -> Option<&str> {
    text.strip_prefix('{')?.strip_suffix('}')
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}

/// The length of the `$NAME`, `${…}`, `$(…)` or `{{…}}` that starts `text`.
///
/// A bracket that is not closed on its line counts alone.
pub fn length(text: &str) -> usize {
    let body = text.strip_prefix('$').unwrap_or(text);
    let body_length = match body.bytes().next() {
        Some(b'{') => bracketed_length(body, b'{', b'}').unwrap_or(1),
        Some(b'(') => bracketed_length(body, b'(', b')').unwrap_or(1),
        _ => name_length(body),
    };
    text.len() - body.len() + body_length
}

/// The length through the bracket that closes the one at the start of `text`.
fn bracketed_length(text: &str, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().take(MAX_LENGTH).enumerate() {
        if byte == b'\n' {
            break;
        } else if byte == open {
            depth += 1;
        } else if byte == close {
            depth -= 1;
        }
        if depth == 0 {
            return Some(at + 1);
        }
    }
    None
}
