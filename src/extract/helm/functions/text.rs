//! Functions that give text.
//!
//! What a function only cuts or joins keeps its origin. What it transforms no longer reads as it
//! is written, so it loses its origin or becomes fixed, and is never edited.

use regex::{Regex, RegexBuilder};

use crate::extract::helm::limit::{
    MAX_ITEMS, MAX_REGEX_REPLACEMENT, MAX_REGEX_SUBJECT, MAX_TEXT, RenderLimit,
};
use crate::extract::helm::value::{NIL, UNKNOWN, Value};
use crate::source::{Form, Traced};

/// The bytes of a compiled pattern. A template may compile one at every step.
const MAX_REGEX_SIZE: usize = 1 << 16;
/// A wider indentation is cut to this, which changes no reference.
const MAX_INDENT: usize = 64;

pub fn call(name: &str, arguments: &[Value], limit: &mut Option<RenderLimit>) -> Option<Traced> {
    match (name, arguments) {
        ("toString", [value]) => Some(value.formatted()),
        ("toYaml" | "toJson", [Value::Nil]) => Some("null".into()),
        ("toYaml", [value @ Value::Text(text)]) if needs_quotes(text.as_str()) => {
            Some(quoted(value, "\""))
        }
        ("toYaml", [Value::Text(text)]) if !is_plain_yaml(text.as_str()) => None,
        ("toJson", [Value::Number(text)]) if text.as_str().contains('e') => None,
        ("toJson", [value @ Value::Text(_)]) => Some(quoted(value, "\"")),
        ("toYaml" | "toJson", [value]) => Some(value.text()),
        ("print", _) => print(arguments),
        ("cat", _) => Some(join_values(arguments, " ")),
        ("join", [separator, Value::List(items)]) => {
            Some(join_values(items, separator.known_text()?.as_str()))
        }
        ("printf", [format, rest @ ..]) => printf(&format.known_text()?, rest),
        ("quote" | "squote", [Value::Nil]) => Some(Traced::default()),
        ("quote", [value]) => Some(quoted(value, "\"")),
        ("squote", [value]) => Some(quoted(value, "'")),
        ("trim", [value]) => Some(value.text().trimmed()),
        ("trimPrefix", [part, value]) => trim(value, part, |whole, part| whole.strip_prefix(part)),
        ("trimSuffix", [part, value]) => trim(value, part, |whole, part| whole.strip_suffix(part)),
        ("trimAll", [part, value]) => trim(value, part, |whole, part| {
            Some(whole.trim_matches(|c| part.contains(c)))
        }),
        ("nospace", [value]) => Some(join(split(&value.text(), " ", limit)?, "")),
        ("lower", [value]) => transform(value, str::to_lowercase),
        ("upper", [value]) => transform(value, str::to_uppercase),
        ("trunc", [length, value]) => {
            let length: usize = length.known_text()?.as_str().parse().ok()?;
            transform(value, |text| text.chars().take(length).collect())
        }
        ("replace", [old, new, value]) => replace(value, old, new, limit),
        ("regexReplaceAll", [pattern, value, new]) => replace_matches(value, pattern, new, limit),
        ("indent", [width, value]) => indent(value, width, limit),
        ("nindent", [width, value]) => {
            Some(Traced::default().joined("\n", &indent(value, width, limit)?))
        }
        _ => None,
    }
}

pub fn regex(pattern: &Value) -> Option<Regex> {
    RegexBuilder::new(pattern.known_text()?.as_str())
        .size_limit(MAX_REGEX_SIZE)
        .build()
        .ok()
}

pub fn split(
    whole: &Traced,
    separator: &str,
    limit: &mut Option<RenderLimit>,
) -> Option<Vec<Traced>> {
    if separator.is_empty() {
        return None;
    }
    let mut parts = Vec::new();
    for part in whole.as_str().split(separator) {
        parts.push(whole.part(part));
        if parts.len() == MAX_ITEMS {
            *limit = Some(RenderLimit::Items);
            return None;
        }
    }
    Some(parts)
}

/// It stops once the result is longer than the interpreter accepts from a function.
fn join(parts: impl IntoIterator<Item = Traced>, separator: &str) -> Traced {
    let mut result = Traced::default();
    for (index, part) in parts.into_iter().enumerate() {
        if result.as_str().len() > MAX_TEXT {
            break;
        }
        if index > 0 {
            result.push_str(separator);
        }
        result.push(&part);
    }
    result
}

fn join_values(values: &[Value], separator: &str) -> Traced {
    join(
        values
            .iter()
            .filter(|value| !value.is_nil())
            .map(Value::text),
        separator,
    )
}

/// A space goes between two operands where neither is text.
fn print(values: &[Value]) -> Option<Traced> {
    let mut parts = Vec::new();
    for (index, value) in values.iter().enumerate() {
        if let Some(before) = values[..index].last() {
            match (before, value) {
                (Value::Text(_), _) | (_, Value::Text(_)) => {}
                (Value::Unknown, _) | (_, Value::Unknown) => return None,
                _ => parts.push(" ".into()),
            }
        }
        parts.push(value.formatted());
    }
    Some(join(parts, ""))
}

/// Whether YAML would read it as something else than text.
fn needs_quotes(text: &str) -> bool {
    text.is_empty()
        || text.parse::<f64>().is_ok()
        || matches!(text, "true" | "false" | "null" | "yes" | "no")
}

/// Other text gets quotes of one kind or another.
fn is_plain_yaml(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric()) && !text.ends_with([' ', ':'])
}

fn quoted(value: &Value, quote: &str) -> Traced {
    // Go would escape these.
    if quote == "\"" && value.text().as_str().contains(['"', '\\']) {
        return UNKNOWN.into();
    }
    let mut result = Traced::from(quote);
    result.push(&value.text());
    result.push_str(quote);
    result
}

/// `cut` gives what is left of the whole without the part, or `None` to leave it as it is.
fn trim(
    value: &Value,
    part: &Value,
    cut: for<'a> fn(&'a str, &str) -> Option<&'a str>,
) -> Option<Traced> {
    let whole = value.text();
    let left = cut(whole.as_str(), part.known_text()?.as_str()).unwrap_or(whole.as_str());
    Some(whole.part(left))
}

fn transform(value: &Value, change: impl Fn(&str) -> String) -> Option<Traced> {
    let old = value.known_text()?;
    let new = change(old.as_str());
    if new == old.as_str() {
        return Some(old);
    }
    Some(new.as_str().into())
}

fn replace(
    value: &Value,
    old: &Value,
    new: &Value,
    limit: &mut Option<RenderLimit>,
) -> Option<Traced> {
    let parts = split(&value.known_text()?, old.known_text()?.as_str(), limit)?;
    let is_changed = parts.len() > 1;
    let replaced = join(parts, new.known_text()?.as_str());
    if is_changed {
        return Some(replaced.with_form(Form::Fixed));
    }
    Some(replaced)
}

fn replace_matches(
    value: &Value,
    pattern: &Value,
    new: &Value,
    limit: &mut Option<RenderLimit>,
) -> Option<Traced> {
    let whole = value.known_text()?;
    let new = new.known_text()?;
    if whole.as_str().len() >= MAX_REGEX_SUBJECT || new.as_str().len() >= MAX_REGEX_REPLACEMENT {
        *limit = Some(RenderLimit::RegexInput);
        return None;
    }
    let replaced = regex(pattern)?.replace_all(whole.as_str(), new.as_str());
    if replaced == whole.as_str() {
        return Some(whole);
    }
    // Where it only trims, the rest can still be traced.
    match whole.as_str().find(&*replaced) {
        Some(start) => Some(
            whole
                .slice(start..start + replaced.len())
                .with_form(Form::Fixed),
        ),
        None => Some(Traced::from(&*replaced)),
    }
}

fn indent(value: &Value, width: &Value, limit: &mut Option<RenderLimit>) -> Option<Traced> {
    let width: usize = width.text().as_str().parse().unwrap_or(0);
    let padding = " ".repeat(width.min(MAX_INDENT));
    let lines = split(&value.text(), "\n", limit)?;
    let indented = join(lines, &format!("\n{padding}"));
    Some(Traced::default().joined(&padding, &indented))
}

fn printf(format: &Traced, arguments: &[Value]) -> Option<Traced> {
    let mut arguments = arguments.iter();
    let mut result = Traced::default();
    let mut rest = format.as_str();
    while let Some((before, after)) = rest.split_once('%') {
        result.push(&format.part(before));
        match after.bytes().next()? {
            b'%' => result.push_str("%"),
            verb @ (b's' | b'v' | b'd' | b'q') => {
                result.push(&formatted_as(char::from(verb), arguments.next()?))
            }
            _ => return None,
        }
        rest = &after[1..];
    }
    result.push(&format.part(rest));
    // Go would append a complaint about it.
    arguments.next().is_none().then_some(result)
}

/// Go does not convert a value to fit the verb, but prints a complaint in its place.
fn formatted_as(verb: char, value: &Value) -> Traced {
    let kind = match (verb, value) {
        ('v', _) | ('s', Value::Text(_)) | ('d', Value::Integer(_)) => return value.formatted(),
        ('q', Value::Text(_)) => return quoted(value, "\""),
        (_, Value::Nil) => return format!("%!{verb}({NIL})").as_str().into(),
        (_, Value::Text(_)) => "string",
        (_, Value::Bool(_)) => "bool",
        (_, Value::Number(_)) => "float64",
        (_, Value::Integer(_)) if verb == 's' => "int",
        _ => return UNKNOWN.into(),
    };
    let mut complaint = Traced::from(&*format!("%!{verb}({kind}=")).joined("", &value.text());
    complaint.push_str(")");
    complaint
}
