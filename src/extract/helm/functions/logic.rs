//! Functions that choose, compare and test.

use regex::{Regex, RegexBuilder};

use crate::extract::helm::value::Value;

pub fn logic(name: &str, arguments: &[Value]) -> Option<Value> {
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

pub fn regex(pattern: &Value) -> Option<Regex> {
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
