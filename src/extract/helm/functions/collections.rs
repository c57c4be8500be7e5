//! Functions on lists and maps.

use super::text::split;
use crate::extract::helm::limit::{MAX_ITEMS, RenderLimit};
use crate::extract::helm::value::{Map, OnConflict, Value};
use crate::yaml::Tree;

pub fn call(name: &str, arguments: &[Value], limit: &mut Option<RenderLimit>) -> Option<Value> {
    match (name, arguments) {
        ("dict", _) => dict(arguments),
        ("list" | "tuple", _) => Some(Value::list(arguments.iter().cloned())),
        ("index", [start, keys @ ..]) => index(start, keys),
        ("get", [start, key]) => dig(start, std::slice::from_ref(key), &Value::Text("".into())),
        ("dig", [keys @ .., fallback, start]) => dig(start, keys, fallback),
        // A map prints as unknown, so it can stand for its own text until that is parsed back.
        ("toYaml" | "toJson", [map @ Value::Map(_)]) => Some(map.clone()),
        ("deepCopy" | "mustDeepCopy" | "fromYaml" | "fromJson", [Value::Map(map)]) => {
            Some(Value::Map(deep_copy(map)))
        }
        ("fromYaml" | "fromJson", [text]) => parse(text),
        ("pick", [Value::Map(map), keys @ ..]) => {
            let keys = key_names(keys)?;
            Some(filtered(map, |key| keys.contains(key)))
        }
        ("omit", [Value::Map(map), keys @ ..]) => {
            let keys = key_names(keys)?;
            Some(filtered(map, |key| !keys.contains(key)))
        }
        ("len", [value]) => length(value).map(Value::integer),
        ("append", [Value::List(items), item]) => append(items, item, limit),
        ("compact", [Value::List(items)]) => compact(items),
        ("first", [Value::List(items)]) => Some(items.first().cloned().unwrap_or_default()),
        ("last", [Value::List(items)]) => Some(items.last().cloned().unwrap_or_default()),
        ("splitList", [separator, whole]) => Some(Value::list(parts(whole, separator, limit)?)),
        ("split", [separator, whole]) => {
            let numbered = parts(whole, separator, limit)?.into_iter().enumerate();
            let pairs = numbered.map(|(index, part)| (format!("_{index}"), part));
            Some(Value::Map(pairs.collect()))
        }
        _ => None,
    }
}

/// A copy of `base` with `sources` merged in. Unknown if one of them is neither a map nor nil.
pub fn merged(base: &Map, sources: &[Value], on_conflict: OnConflict) -> Option<Map> {
    let result = deep_copy(base);
    for source in sources {
        match source {
            Value::Map(source) => result.merge(source, on_conflict),
            Value::Nil => {}
            _ => return None,
        }
    }
    Some(result)
}

fn deep_copy(map: &Map) -> Map {
    let copy = Map::default();
    copy.merge(map, OnConflict::Replace);
    copy
}

fn dict(keys_and_values: &[Value]) -> Option<Value> {
    let map = Map::default();
    let (pairs, _odd_key) = keys_and_values.as_chunks();
    for [key, value] in pairs {
        map.set(key.known_text()?.as_str(), value.clone());
    }
    Some(Value::Map(map))
}

fn index(start: &Value, keys: &[Value]) -> Option<Value> {
    let mut value = start.clone();
    for key in keys {
        value = value.field(key.known_text()?.as_str());
    }
    Some(value)
}

/// A key that holds nil is there.
fn dig(start: &Value, keys: &[Value], fallback: &Value) -> Option<Value> {
    let mut value = start.clone();
    for key in key_names(keys)? {
        let found = match &value {
            Value::Map(map) => map.lookup(&key),
            Value::Nil => None,
            _ => return None,
        };
        let Some(found) = found else {
            return Some(fallback.clone());
        };
        value = found;
    }
    Some(value)
}

fn parse(text: &Value) -> Option<Value> {
    let text = text.known_text()?;
    let tree = Tree::parse_first(&text)?;
    Some(Value::from_yaml(tree.root()?))
}

fn key_names(keys: &[Value]) -> Option<Vec<String>> {
    keys.iter()
        .map(|key| Some(key.known_text()?.as_str().to_owned()))
        .collect()
}

fn filtered(map: &Map, is_kept: impl Fn(&String) -> bool) -> Value {
    let kept = map.pairs().into_iter().filter(|(key, _)| is_kept(key));
    Value::Map(kept.collect())
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::List(items) => Some(items.len()),
        Value::Map(map) => Some(map.len()),
        Value::Text(_) => Some(value.known_text()?.as_str().len()),
        _ => None,
    }
}

fn append(items: &[Value], item: &Value, limit: &mut Option<RenderLimit>) -> Option<Value> {
    if items.len() >= MAX_ITEMS {
        *limit = Some(RenderLimit::Items);
        return None;
    }
    Some(Value::list(items.iter().chain([item]).cloned()))
}

fn compact(items: &[Value]) -> Option<Value> {
    let mut kept = Vec::new();
    for item in items {
        if item.truth()? {
            kept.push(item.clone());
        }
    }
    Some(Value::list(kept))
}

fn parts(whole: &Value, separator: &Value, limit: &mut Option<RenderLimit>) -> Option<Vec<Value>> {
    let parts = split(
        &whole.known_text()?,
        separator.known_text()?.as_str(),
        limit,
    )?;
    Some(parts.into_iter().map(Value::Text).collect())
}
