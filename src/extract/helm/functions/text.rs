//! Functions that give text.
//!
//! What a function only cuts or joins keeps its origin. What it transforms no longer reads as it
//! is written, so it loses its origin or becomes fixed, and is never edited.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};

use super::encoding::double_quoted;
use crate::extract::helm::limit::{
    MAX_ITEMS, MAX_REGEX_REPLACEMENT, MAX_REGEX_SUBJECT, MAX_TEXT, PARSED_BYTES_PER_STEP,
    RenderLimit, STEPS_PER_REGEX,
};
use crate::extract::helm::memory;
use crate::extract::helm::value::{NIL, UNKNOWN, Value};
use crate::source::{Form, Traced};

/// The bytes of a compiled pattern. A template may compile one at every step.
const MAX_REGEX_SIZE: usize = 1 << 16;
/// A wider indentation is cut to this, which changes no reference.
const MAX_INDENT: usize = 64;

pub fn call(name: &str, arguments: &[Value], limit: &mut Option<RenderLimit>) -> Option<Traced> {
    match (name, arguments) {
        ("toString", [value]) => Some(value.formatted()),
        ("print", _) => print(arguments),
        ("cat", _) => Some(join_values(arguments, " ")),
        ("join", [separator, Value::List(items)]) => {
            Some(join_values(items, separator.known_text()?.as_str()))
        }
        ("printf", [format, rest @ ..]) => printf(&format.known_text()?, rest),
        ("quote" | "squote", [Value::Nil]) => Some(Traced::default()),
        ("quote", [value]) => Some(quoted(value)),
        ("squote", [value]) => Some(join(["'".into(), value.text(), "'".into()], "")),
        ("trim", [value]) => Some(value.text().trimmed()),
        ("trimPrefix", [part, value]) => trim(value, part, |whole, part| whole.strip_prefix(part)),
        ("trimSuffix", [part, value]) => trim(value, part, |whole, part| whole.strip_suffix(part)),
        ("trimAll", [part, value]) => trim(value, part, |whole, part| {
            memory::count_work((whole.len() + part.len()) / PARSED_BYTES_PER_STEP);
            let unwanted: HashSet<char> = part.chars().collect();
            Some(whole.trim_matches(|c| unwanted.contains(&c)))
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
        ("regexFind", [pattern, value]) => {
            let (regex, whole) = matching(pattern, value, limit)?;
            let found = regex.find(whole.as_str()).map(|found| found.range());
            Some(
                whole
                    .slice(found.unwrap_or_default())
                    .with_form(Form::Fixed),
            )
        }
        ("indent", [width, value]) => indent(value, width, limit),
        ("nindent", [width, value]) => {
            Some(Traced::default().joined("\n", &indent(value, width, limit)?))
        }
        _ => None,
    }
}

/// A compiled pattern, and the text to search with it.
pub fn matching(
    pattern: &Value,
    subject: &Value,
    limit: &mut Option<RenderLimit>,
) -> Option<(Regex, Traced)> {
    let (pattern, subject) = (pattern.known_text()?, subject.known_text()?);
    let lengths = [&pattern, &subject].map(|text| text.as_str().len());
    if lengths.iter().any(|length| *length >= MAX_REGEX_SUBJECT) {
        *limit = Some(RenderLimit::RegexInput);
        return None;
    }
    // A class such as `\pL` is slow to compile, and a search for every match can take time by the square of the text.
    let classes = pattern.as_str().matches("\\p").count();
    memory::count_work(STEPS_PER_REGEX * (1 + 4 * classes) + lengths[0] * 16);
    memory::count_bytes(lengths[1] * lengths[1]);
    let regex = RegexBuilder::new(pattern.as_str())
        .size_limit(MAX_REGEX_SIZE)
        .build();
    Some((regex.ok()?, subject))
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
        memory::count_work(1);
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
        memory::count_work(1);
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

fn quoted(value: &Value) -> Traced {
    let mut result = Traced::default();
    double_quoted(&value.text(), &mut result);
    memory::count_work(result.as_str().len() / PARSED_BYTES_PER_STEP);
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
    let (regex, whole) = matching(pattern, value, limit)?;
    let new = new.known_text()?;
    if new.as_str().len() >= MAX_REGEX_REPLACEMENT {
        *limit = Some(RenderLimit::RegexInput);
        return None;
    }
    let replaced = regex.replace_all(whole.as_str(), new.as_str());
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
    let text = value.text();
    let lines = text.as_str().matches('\n').count() + 1;
    memory::count_work(lines);
    if lines >= MAX_ITEMS {
        *limit = Some(RenderLimit::Items);
        return None;
    }
    let indented = text.replaced("\n", &format!("\n{padding}"));
    Some(Traced::default().joined(&padding, &indented))
}

fn printf(format: &Traced, arguments: &[Value]) -> Option<Traced> {
    let mut arguments = arguments.iter();
    let mut result = Traced::default();
    let mut rest = format.as_str();
    while let Some((before, after)) = rest.split_once('%') {
        memory::count_work(1);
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
        ('q', Value::Text(_)) => return quoted(value),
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
