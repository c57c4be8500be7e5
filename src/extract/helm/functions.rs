//! The pure template functions that image lines use. Any other gives an unknown value.

use regex::{Regex, RegexBuilder};

use super::value::{Map, UNKNOWN, Value};
use crate::source::{Form, Traced};
use crate::yaml::Tree;

const MAX_ITEMS: usize = 10_000;

/// `None` is unknown.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    logic(name, arguments)
        .or_else(|| collection(name, arguments))
        .or_else(|| text(name, arguments).map(Value::Text))
}

fn logic(name: &str, arguments: &[Value]) -> Option<Value> {
    let test = |part: &Value, whole: &Value, holds: fn(&str, &str) -> bool| {
        Some(holds(
            whole.known_text()?.as_str(),
            part.known_text()?.as_str(),
        ))
    };
    let truth = match (name, arguments) {
        ("default", [fallback]) => return Some(fallback.clone()),
        ("default", [fallback, value]) => {
            return Some(if value.truth()? { value } else { fallback }.clone());
        }
        ("ternary", [yes, no, condition]) => {
            return Some(if condition.truth()? { yes } else { no }.clone());
        }
        ("required", [_, value]) => return value.truth()?.then(|| value.clone()),
        ("or" | "coalesce", _) => return first_that_is(true, arguments),
        ("and", _) => return first_that_is(false, arguments),
        ("not" | "empty", [value]) => !value.truth()?,
        ("eq", [left, rest @ ..]) => rest
            .iter()
            .map(|right| equal(left, right))
            .collect::<Option<Vec<_>>>()?
            .contains(&true),
        ("ne", [left, right]) => !equal(left, right)?,
        ("gt", [left, right]) => number(left)? > number(right)?,
        ("ge", [left, right]) => number(left)? >= number(right)?,
        ("lt", [left, right]) => number(left)? < number(right)?,
        ("le", [left, right]) => number(left)? <= number(right)?,
        ("int" | "int64" | "float64", [value]) => {
            return Some(Value::Number(number(value)?.to_string().as_str().into()));
        }
        ("regexMatch", [pattern, whole]) => regex(pattern)?.is_match(whole.known_text()?.as_str()),
        ("has", [wanted, Value::List(items)]) => items
            .iter()
            .map(|item| equal(wanted, item))
            .collect::<Option<Vec<_>>>()?
            .contains(&true),
        ("hasPrefix", [part, whole]) => test(part, whole, |whole, part| whole.starts_with(part))?,
        ("hasSuffix", [part, whole]) => test(part, whole, |whole, part| whole.ends_with(part))?,
        ("contains", [part, whole]) => test(part, whole, |whole, part| whole.contains(part))?,
        ("hasKey", [Value::Map(map), key]) => map.lookup(key.known_text()?.as_str()).is_some(),
        ("hasKey", [Value::Nil, _]) => false,
        ("kindIs", [kind, value]) => kind.text().as_str() == kind_of(value)?,
        ("typeIs", [kind, value]) if kind.text().as_str() == "string" => {
            kind_of(value)? == "string"
        }
        _ => return None,
    };
    Some(Value::Bool(truth))
}

fn first_that_is(wanted: bool, values: &[Value]) -> Option<Value> {
    for value in values {
        match value.truth() {
            Some(truth) if truth == wanted => return Some(value.clone()),
            Some(_) => {}
            // `and unknown false` is false either way.
            None => {
                return values
                    .iter()
                    .find(|later| !wanted && later.truth() == Some(false))
                    .cloned();
            }
        }
    }
    values.last().cloned()
}

fn equal(left: &Value, right: &Value) -> Option<bool> {
    Some(
        left.is_nil() == right.is_nil()
            && left.known_text()?.as_str() == right.known_text()?.as_str(),
    )
}

fn number(value: &Value) -> Option<f64> {
    value.known_text()?.as_str().parse().ok()
}

fn regex(pattern: &Value) -> Option<Regex> {
    RegexBuilder::new(pattern.known_text()?.as_str())
        .size_limit(1 << 16)
        .build()
        .ok()
}

fn kind_of(value: &Value) -> Option<&'static str> {
    Some(match value {
        Value::Unknown => return None,
        Value::Nil => "invalid",
        Value::Bool(_) => "bool",
        Value::Number(_) => "float64",
        Value::Text(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
    })
}

fn collection(name: &str, arguments: &[Value]) -> Option<Value> {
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

fn text(name: &str, arguments: &[Value]) -> Option<Traced> {
    let strip = |value: &Value, part: &Value, cut: for<'a> fn(&'a str, &str) -> Option<&'a str>| {
        let whole = value.text();
        Some(whole.part(cut(whole.as_str(), part.known_text()?.as_str()).unwrap_or(whole.as_str())))
    };
    // A transformed value no longer reads as it is written, so it must not be edited.
    let mapped = |value: &Value, change: &dyn Fn(&str) -> String| {
        let old = value.known_text()?;
        let new = change(old.as_str());
        Some(if new == old.as_str() {
            old
        } else {
            new.as_str().into()
        })
    };
    match (name, arguments) {
        ("toString" | "toYaml" | "print", [value]) => Some(value.text()),
        ("print", _) => Some(join(arguments.iter().map(Value::text), "")),
        ("cat", _) => Some(join(arguments.iter().map(Value::text), " ")),
        ("printf", [format, rest @ ..]) => printf(&format.known_text()?, rest),
        ("quote" | "squote" | "toJson", [value]) => Some(
            Traced::default()
                .joined("\"", &value.text())
                .joined("\"", &Traced::default()),
        ),
        ("join", [separator, Value::List(items)]) => Some(join(
            items.iter().map(Value::text),
            separator.known_text()?.as_str(),
        )),
        ("trim", [value]) => Some(value.text().trimmed()),
        ("trimPrefix", [part, value]) => strip(value, part, |whole, part| whole.strip_prefix(part)),
        ("trimSuffix", [part, value]) => strip(value, part, |whole, part| whole.strip_suffix(part)),
        ("trimAll", [part, value]) => strip(value, part, |whole, part| {
            Some(whole.trim_matches(|c| part.contains(c)))
        }),
        ("nospace", [value]) => Some(join(
            pieces(&value.text(), &Value::Text(" ".into()))?.into_iter(),
            "",
        )),
        ("lower", [value]) => mapped(value, &str::to_lowercase),
        ("upper", [value]) => mapped(value, &str::to_uppercase),
        ("trunc", [length, value]) => {
            let length: usize = length.known_text()?.as_str().parse().ok()?;
            mapped(value, &|text| text.chars().take(length).collect())
        }
        ("replace", [old, new, value]) => {
            let parts = pieces(&value.known_text()?, old)?;
            let is_changed = parts.len() > 1;
            let replaced = join(parts.into_iter(), new.known_text()?.as_str());
            Some(if is_changed {
                replaced.with_form(Form::Fixed)
            } else {
                replaced
            })
        }
        ("regexReplaceAll", [pattern, value, new]) => {
            let (pattern, new) = (
                regex(pattern)?,
                new.known_text().filter(|new| new.as_str().len() < 256)?,
            );
            let whole = value
                .known_text()
                .filter(|whole| whole.as_str().len() < 4096)?;
            let replaced = pattern.replace_all(whole.as_str(), new.as_str());
            // Where it only trims, the rest can still be traced.
            let kept = whole
                .as_str()
                .find(&*replaced)
                .map(|start| whole.slice(start..start + replaced.len()));
            Some(kept.map_or_else(
                || (*replaced).into(),
                |kept| {
                    if kept == whole {
                        kept
                    } else {
                        kept.with_form(Form::Fixed)
                    }
                },
            ))
        }
        ("indent" | "nindent", [width, value]) => {
            let pad = format!(
                "\n{}",
                " ".repeat(width.text().as_str().parse().unwrap_or(0).min(64))
            );
            let body = join(
                pieces(&value.text(), &Value::Text("\n".into()))?.into_iter(),
                &pad,
            );
            Some(Traced::default().joined(&pad[usize::from(name == "indent")..], &body))
        }
        _ => None,
    }
}

fn pieces(whole: &Traced, separator: &Value) -> Option<Vec<Traced>> {
    let separator = separator
        .known_text()
        .filter(|separator| !separator.as_str().is_empty())?;
    let parts: Vec<Traced> = whole
        .as_str()
        .split(separator.as_str())
        .take(MAX_ITEMS)
        .map(|part| whole.part(part))
        .collect();
    (parts.len() < MAX_ITEMS).then_some(parts)
}

fn join(parts: impl Iterator<Item = Traced>, separator: &str) -> Traced {
    let mut result = Traced::default();
    for (index, part) in parts.enumerate() {
        if result.as_str().len() > 1 << 20 {
            return UNKNOWN.into();
        }
        result = result.joined(if index == 0 { "" } else { separator }, &part);
    }
    result
}

fn printf(format: &Traced, arguments: &[Value]) -> Option<Traced> {
    let mut arguments = arguments.iter();
    let mut result = Traced::default();
    let mut rest = format.as_str();
    while let Some((before, after)) = rest.split_once('%') {
        result.push(&format.part(before));
        result = match after.bytes().next()? {
            b'%' => result.joined("%", &Traced::default()),
            b's' | b'v' | b'd' => result.joined(
                "",
                &Some(arguments.next()?)
                    .filter(|value| !value.is_nil())?
                    .text(),
            ),
            b'q' => result
                .joined("\"", &arguments.next()?.text())
                .joined("\"", &Traced::default()),
            _ => return None,
        };
        rest = &after[1..];
    }
    Some(result.joined("", &format.part(rest)))
}
