//! The functions that references are put together with. Any other gives an unknown value.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::value::Value;
use crate::source::{Form, Traced};

/// A function gives no more text than this. No reference is near as long.
const MAX_TEXT: usize = 1 << 16;

/// `None` means unknown.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("tostring" | "tomap" | "tolist" | "toset" | "sensitive" | "nonsensitive", [value]) => {
            Some(value.clone())
        }
        // What fails is unknown here, as is what is only not known yet.
        ("try", [first, ..]) => Some(first.clone()),
        ("coalesce", _) => coalesce(arguments),
        ("lookup", [Value::Map(map), key, fallback @ ..]) => {
            map.get(key.known()?.as_str()).or(fallback.first()).cloned()
        }
        ("merge", _) => merge(arguments),
        _ => text(name, arguments).map(Value::from),
    }
}

fn text(name: &str, arguments: &[Value]) -> Option<Traced> {
    match (name, arguments) {
        ("format", [format, rest @ ..]) => formatted(format.known()?, rest),
        ("join", [separator, Value::List(items)]) => {
            let mut joined = Traced::default();
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    joined.push(separator.known()?);
                }
                joined.push(&item.text());
                if joined.weight() > MAX_TEXT {
                    return None;
                }
            }
            Some(joined)
        }
        ("trimspace", [Value::Text(text)]) => Some(text.trimmed()),
        ("chomp", [Value::Text(text)]) => {
            Some(text.part(text.as_str().trim_end_matches(['\r', '\n'])))
        }
        ("trimprefix", [whole, part]) => {
            let (whole, part) = (whole.known()?, part.known()?.as_str());
            Some(whole.part(whole.as_str().strip_prefix(part).unwrap_or(whole.as_str())))
        }
        ("trimsuffix", [whole, part]) => {
            let (whole, part) = (whole.known()?, part.known()?.as_str());
            Some(whole.part(whole.as_str().strip_suffix(part).unwrap_or(whole.as_str())))
        }
        ("lower", [text]) => {
            let text = text.known()?;
            (text.as_str() == text.as_str().to_lowercase()).then(|| text.clone())
        }
        ("replace", [whole, old, new]) => {
            let [whole, old, new] = [whole.known()?, old.known()?, new.known()?];
            // A pattern between slashes is a regular expression.
            let is_plain =
                !old.is_empty() && (old.as_str() == "/" || !old.as_str().starts_with('/'));
            let is_small = whole.as_str().len() * new.as_str().len() < MAX_TEXT;
            (is_plain && is_small).then(|| {
                whole
                    .replaced(old.as_str(), new.as_str())
                    .with_form(Form::Fixed)
            })
        }
        _ => None,
    }
}

/// The first that is neither null nor empty.
fn coalesce(values: &[Value]) -> Option<Value> {
    for value in values {
        if !matches!(value, Value::Null) && !value.known()?.is_empty() {
            return Some(value.clone());
        }
    }
    None
}

fn merge(maps: &[Value]) -> Option<Value> {
    let mut merged = BTreeMap::new();
    for map in maps {
        match map {
            Value::Map(map) => merged.extend(BTreeMap::clone(map)),
            Value::Null => {}
            _ => return None,
        }
    }
    Some(Value::Map(Rc::new(merged)))
}

fn formatted(format: &Traced, arguments: &[Value]) -> Option<Traced> {
    let (mut result, mut arguments) = (Traced::default(), arguments.iter());
    let mut rest = format.as_str();
    while let Some((before, after)) = rest.split_once('%') {
        result.push(&format.part(before));
        rest = after.strip_prefix(['s', 'v'])?;
        result.push(&arguments.next()?.text());
    }
    result.push(&format.part(rest));
    Some(result)
}
