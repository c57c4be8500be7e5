//! Functions that choose, compare and test.

use super::numbers::number;
use super::text::matching;
use crate::extract::helm::limit::RenderLimit;
use crate::extract::helm::memory;
use crate::extract::helm::value::Value;

pub fn call(name: &str, arguments: &[Value], limit: &mut Option<RenderLimit>) -> Option<Value> {
    match (name, arguments) {
        ("default", [fallback]) => Some(fallback.clone()),
        ("default", [fallback, value]) => choose(value, value, fallback),
        ("ternary", [yes, no, condition]) => choose(condition, yes, no),
        ("required", [_message, value]) if value.truth() == Some(true) => Some(value.clone()),
        ("or", _) => or(arguments),
        ("coalesce", _) => or(&[arguments, &[Value::Nil]].concat()),
        ("and", _) => and(arguments),
        ("kindOf", [value]) if !matches!(value, Value::Integer(_)) => {
            Some(Value::Text(kind_of(value)?.into()))
        }
        ("regexMatch", [pattern, whole]) => {
            let (regex, whole) = matching(pattern, whole, limit)?;
            Some(Value::Bool(regex.is_match(whole.as_str())))
        }
        _ => test(name, arguments).map(Value::Bool),
    }
}

/// The result of a function that gives a boolean.
fn test(name: &str, arguments: &[Value]) -> Option<bool> {
    let holds = match (name, arguments) {
        ("not" | "empty", [value]) => !value.truth()?,
        ("eq", [left, others @ ..]) => is_among(left, others)?,
        ("ne", [left, right]) => !is_equal(left, right)?,
        ("gt", [left, right]) => number(left)? > number(right)?,
        ("ge", [left, right]) => number(left)? >= number(right)?,
        ("lt", [left, right]) => number(left)? < number(right)?,
        ("le", [left, right]) => number(left)? <= number(right)?,
        ("has", [wanted, Value::List(items)]) => is_among(wanted, items)?,
        ("hasKey", [Value::Map(map), key]) => map.lookup(key.known_text()?.as_str()).is_some(),
        ("hasKey", [Value::Nil, _]) => false,
        ("hasPrefix", [part, whole]) => whole
            .known_text()?
            .as_str()
            .starts_with(part.known_text()?.as_str()),
        ("hasSuffix", [part, whole]) => whole
            .known_text()?
            .as_str()
            .ends_with(part.known_text()?.as_str()),
        ("contains", [part, whole]) => whole
            .known_text()?
            .as_str()
            .contains(part.known_text()?.as_str()),
        // It is an `int` or an `int64`.
        ("kindIs", [kind, Value::Integer(_)]) if kind.text().as_str().starts_with("int") => {
            return None;
        }
        ("kindIs", [kind, value]) => kind.text().as_str() == kind_of(value)?,
        ("typeIs", [kind, value]) if kind.text().as_str() == "string" => {
            kind_of(value)? == "string"
        }
        _ => return None,
    };
    Some(holds)
}

fn choose(condition: &Value, yes: &Value, no: &Value) -> Option<Value> {
    Some(if condition.truth()? { yes } else { no }.clone())
}

/// The first true value, or else the last.
fn or(values: &[Value]) -> Option<Value> {
    for value in values {
        if value.truth()? {
            return Some(value.clone());
        }
    }
    values.last().cloned()
}

/// The first false value, or else the last.
fn and(values: &[Value]) -> Option<Value> {
    // `and unknown false` is false either way.
    if let Some(value) = values.iter().find(|value| value.truth() == Some(false)) {
        return Some(value.clone());
    }
    if values.iter().any(|value| value.truth().is_none()) {
        return None;
    }
    values.last().cloned()
}

/// Unknown if any of the comparisons is.
pub fn is_among(wanted: &Value, values: &[Value]) -> Option<bool> {
    let mut is_found = false;
    for value in values {
        memory::count_bytes(wanted.weight() + value.weight());
        if memory::is_spent() {
            return None;
        }
        if is_equal(wanted, value)? {
            is_found = true;
        }
    }
    Some(is_found)
}

fn is_equal(left: &Value, right: &Value) -> Option<bool> {
    // Where `eq` would fail on two kinds, `has` finds them unequal.
    let is_number = |value: &Value| matches!(value, Value::Number(_) | Value::Integer(_));
    if kind_of(left)? != kind_of(right)? {
        return if is_number(left) && is_number(right) {
            None
        } else {
            Some(false)
        };
    }
    Some(left.known_text()?.as_str() == right.known_text()?.as_str())
}

/// The name that Go's reflection gives.
fn kind_of(value: &Value) -> Option<&'static str> {
    match value {
        Value::Unknown | Value::Files(_) => None,
        Value::Nil => Some("invalid"),
        Value::Bool(_) => Some("bool"),
        Value::Number(_) => Some("float64"),
        Value::Integer(_) => Some("int"),
        Value::Text(_) => Some("string"),
        Value::List(_) => Some("slice"),
        Value::Map(_) => Some("map"),
    }
}
