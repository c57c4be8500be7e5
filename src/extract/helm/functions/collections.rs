//! Functions on lists and maps.

use super::MAX_ITEMS;
use super::text::pieces;
use crate::extract::helm::value::{Map, Value};
use crate::source::Traced;
use crate::yaml::Tree;

pub fn collection(name: &str, arguments: &[Value]) -> Option<Value> {
    let descend = |start: &Value, keys: &[Value]| {
        keys.iter().try_fold(start.clone(), |value, key| {
            Some(value.field(key.known_text()?.as_str()))
        })
    };
    Some(match (name, arguments) {
        ("dict", _) => {
            let pairs =
                arguments.as_chunks().0.iter().map(|[key, value]| {
                    Some((key.known_text()?.as_str().to_owned(), value.clone()))
                });
            Value::Map(pairs.collect::<Option<Map>>()?)
        }
        ("list" | "tuple", _) => Value::list(arguments.iter().cloned()),
        ("index" | "get", [start, keys @ ..]) => descend(start, keys)?,
        ("dig", [keys @ .., fallback, start]) => Some(descend(start, keys)?)
            .filter(|found| !found.is_nil())
            .unwrap_or_else(|| fallback.clone()),
        // A map prints as unknown, so it can stand for its own text until that is parsed back.
        ("toYaml" | "toJson", [map @ Value::Map(_)]) => map.clone(),
        ("deepCopy" | "mustDeepCopy" | "fromYaml" | "fromJson", [Value::Map(map)]) => {
            Value::Map(merged(map, &[], true)?)
        }
        ("fromYaml" | "fromJson", [text]) => {
            Value::from_yaml(Tree::parse_first(&text.known_text()?)?.root()?)
        }
        ("pick" | "omit", [Value::Map(map), keys @ ..]) => {
            let keys: Vec<Traced> = keys.iter().map(Value::known_text).collect::<Option<_>>()?;
            let is_kept =
                |key: &str| keys.iter().any(|named| named.as_str() == key) == (name == "pick");
            Value::Map(
                map.pairs()
                    .into_iter()
                    .filter(|(key, _)| is_kept(key))
                    .collect(),
            )
        }
        ("len", [value]) => {
            let length = match value {
                Value::List(items) => items.len(),
                Value::Map(map) => map.pairs().len(),
                _ => value.known_text()?.as_str().len(),
            };
            Value::Number(length.to_string().as_str().into())
        }
        ("append", [Value::List(items), item]) if items.len() < MAX_ITEMS => {
            Value::list(items.iter().chain([item]).cloned())
        }
        ("compact", [Value::List(items)]) => {
            let kept = items
                .iter()
                .map(|item| Some(item.truth()?.then(|| item.clone())));
            Value::list(kept.collect::<Option<Vec<_>>>()?.into_iter().flatten())
        }
        ("first", [Value::List(items)]) => items.first().cloned().unwrap_or_default(),
        ("last", [Value::List(items)]) => items.last().cloned().unwrap_or_default(),
        ("splitList", [separator, whole]) => Value::list(
            pieces(&whole.known_text()?, separator)?
                .into_iter()
                .map(Value::Text),
        ),
        ("split", [separator, whole]) => {
            let parts = pieces(&whole.known_text()?, separator)?
                .into_iter()
                .enumerate();
            Value::Map(
                parts
                    .map(|(index, part)| (format!("_{index}"), Value::Text(part)))
                    .collect(),
            )
        }
        _ => return None,
    })
}

/// A copy of `base` with `sources` merged in as Sprig does it: empty values count as absent.
pub fn merged(base: &Map, sources: &[Value], overwrite: bool) -> Option<Map> {
    let result = Map::default();
    result.merge(base, &|_, _| true);
    for source in sources.iter().filter(|source| !source.is_nil()) {
        let Value::Map(source) = source else {
            return None;
        };
        result.merge(source, &|old, _| overwrite || old.truth() == Some(false));
    }
    Some(result)
}
