//! Functions on lists and maps.

use std::collections::BTreeSet;

use super::logic::is_among;
use super::numbers::whole;
use super::text::split;
use crate::extract::helm::limit::{MAX_ITEMS, RenderLimit};
use crate::extract::helm::value::{Map, OnConflict, Value};

pub fn call(name: &str, arguments: &[Value], limit: &mut Option<RenderLimit>) -> Option<Value> {
    match (name, arguments) {
        ("dict", _) => dict(arguments),
        ("list" | "tuple", _) => Some(Value::list(arguments.iter().cloned())),
        ("index", [start, keys @ ..]) => index(start, keys),
        ("get", [start, key]) => dig(start, std::slice::from_ref(key), &Value::Text("".into())),
        ("dig", [keys @ .., fallback, start]) => dig(start, keys, fallback),
        ("deepCopy" | "mustDeepCopy", [Value::Map(map)]) => {
            let copy = Map::default();
            copy.merge(map, OnConflict::Replace);
            Some(Value::Map(copy))
        }
        ("keys", [Value::Map(map)]) => Some(Value::list(
            map.pairs()
                .iter()
                .map(|(key, _)| Value::Text((**key).into())),
        )),
        ("pick", [Value::Map(map), keys @ ..]) => {
            let keys = BTreeSet::from_iter(key_names(keys)?);
            Some(filtered(map, |key| keys.contains(key)))
        }
        ("omit", [Value::Map(map), keys @ ..]) => {
            let keys = BTreeSet::from_iter(key_names(keys)?);
            Some(filtered(map, |key| !keys.contains(key)))
        }
        ("len", [value]) => length(value).map(Value::integer),
        ("append" | "mustAppend", [Value::List(items), item]) => {
            bounded(items.iter().chain([item]).cloned(), limit)
        }
        ("prepend" | "mustPrepend", [Value::List(items), item]) => {
            bounded([item].into_iter().chain(items.iter()).cloned(), limit)
        }
        ("concat", lists) => concat(lists, limit),
        ("until", [count]) => bounded(
            (0..u64::try_from(whole(count)?).ok()?).map(Value::integer),
            limit,
        ),
        ("reverse", [Value::List(items)]) => Some(Value::list(items.iter().rev().cloned())),
        ("rest", [Value::List(items)]) if !items.is_empty() => {
            Some(Value::list(items[1..].iter().cloned()))
        }
        ("slice", [Value::List(items), bounds @ ..]) => slice(items, bounds),
        ("without", [Value::List(items), unwanted @ ..]) => {
            retained(items, |item, _| Some(!is_among(item, unwanted)?))
        }
        ("uniq", [Value::List(items)]) => {
            retained(items, |item, kept| Some(!is_among(item, kept)?))
        }
        ("sortAlpha", [Value::List(items)]) => sorted(items),
        ("compact", [Value::List(items)]) => retained(items, |item, _| item.truth()),
        ("first", [Value::List(items)]) => Some(items.first().cloned().unwrap_or_default()),
        ("last", [Value::List(items)]) => Some(items.last().cloned().unwrap_or_default()),
        ("splitList", [separator, whole]) => Some(Value::list(parts(whole, separator, limit)?)),
        ("split", [separator, whole]) => {
            let numbered = parts(whole, separator, limit)?.into_iter().enumerate();
            let map = Map::default();
            for (index, part) in numbered {
                map.set(format!("_{index}").as_str(), part);
            }
            Some(Value::Map(map))
        }
        _ => None,
    }
}

fn dict(keys_and_values: &[Value]) -> Option<Value> {
    let map = Map::default();
    let (pairs, _odd_key) = keys_and_values.as_chunks();
    for [key, value] in pairs {
        map.set(key.known_text()?, value.clone());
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

fn key_names(keys: &[Value]) -> Option<Vec<String>> {
    keys.iter()
        .map(|key| Some(key.known_text()?.as_str().to_owned()))
        .collect()
}

fn filtered(map: &Map, is_kept: impl Fn(&str) -> bool) -> Value {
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

fn bounded(items: impl Iterator<Item = Value>, limit: &mut Option<RenderLimit>) -> Option<Value> {
    let list = Value::list(items.take(MAX_ITEMS + 1));
    if length(&list)? > MAX_ITEMS {
        *limit = Some(RenderLimit::Items);
        return None;
    }
    Some(list)
}

fn concat(lists: &[Value], limit: &mut Option<RenderLimit>) -> Option<Value> {
    let mut all = Vec::new();
    for list in lists {
        let Value::List(items) = list else {
            return None;
        };
        all.push(items.iter().cloned());
    }
    bounded(all.into_iter().flatten(), limit)
}

fn slice(items: &[Value], bounds: &[Value]) -> Option<Value> {
    let bound = |index: usize, default: usize| match bounds.get(index) {
        Some(bound) => usize::try_from(whole(bound)?).ok(),
        None => Some(default),
    };
    if items.is_empty() {
        return Some(Value::Nil);
    }
    let part = items.get(bound(0, 0)?..bound(1, items.len())?)?;
    Some(Value::list(part.iter().cloned()))
}

/// `is_kept` is given an item, and those that are kept so far.
fn retained(items: &[Value], is_kept: impl Fn(&Value, &[Value]) -> Option<bool>) -> Option<Value> {
    let mut kept = Vec::new();
    for item in items {
        if is_kept(item, &kept)? {
            kept.push(item.clone());
        }
    }
    Some(Value::list(kept))
}

fn sorted(items: &[Value]) -> Option<Value> {
    let present = items.iter().filter(|item| !item.is_nil());
    let mut texts: Vec<_> = present.map(Value::known_text).collect::<Option<_>>()?;
    texts.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    Some(Value::list(texts.into_iter().map(Value::Text)))
}

fn parts(whole: &Value, separator: &Value, limit: &mut Option<RenderLimit>) -> Option<Vec<Value>> {
    let parts = split(
        &whole.known_text()?,
        separator.known_text()?.as_str(),
        limit,
    )?;
    Some(parts.into_iter().map(Value::Text).collect())
}
