//! Functions on numbers and versions.

use crate::extract::helm::limit::PARSED_BYTES_PER_STEP;
use crate::extract::helm::memory;
use crate::extract::helm::value::{Map, Value};
use crate::image::{Constraint, chart_version};
use crate::source::{Form, Traced};
use crate::yaml::number_read_back;

pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("int" | "int64", [value]) | ("atoi", [value @ Value::Text(_)]) => integer(value),
        ("float64", [value]) => {
            let printed = number_read_back(&number(value)?.to_string())?;
            Some(Value::Number(printed.as_str().into()))
        }
        ("add", _) => fold(arguments, i64::checked_add),
        ("add1", [value]) => whole(value)?.checked_add(1).map(Value::integer),
        ("sub", [_, _]) => fold(arguments, i64::checked_sub),
        ("mul", _) => fold(arguments, i64::checked_mul),
        ("max", _) => fold(arguments, |a, b| Some(a.max(b))),
        ("min", _) => fold(arguments, |a, b| Some(a.min(b))),
        ("semverCompare", [range, version]) => {
            let range = Constraint::parse(to_parse(range)?.as_str())?;
            let version = chart_version(to_parse(version)?.as_str())?;
            Some(Value::Bool(range.admits(&version)))
        }
        ("semver", [version]) => {
            let version = chart_version(to_parse(version)?.as_str())?;
            Some(Value::Map(Map::from_iter([
                ("Major", Value::integer(version.major)),
                ("Minor", Value::integer(version.minor)),
                ("Patch", Value::integer(version.patch)),
                ("Prerelease", Value::Text(version.pre.as_str().into())),
                ("Metadata", Value::Text(version.build.as_str().into())),
                ("Original", Value::Unknown),
                ("String", Value::Text(version.to_string().as_str().into())),
            ])))
        }
        _ => None,
    }
}

fn to_parse(value: &Value) -> Option<Traced> {
    let text = value.known_text()?;
    memory::count_work(text.as_str().len() / PARSED_BYTES_PER_STEP);
    Some(text)
}

fn fold(values: &[Value], combine: fn(i64, i64) -> Option<i64>) -> Option<Value> {
    let (first, rest) = values.split_first()?;
    let mut result = whole(first)?;
    for value in rest {
        result = combine(result, whole(value)?)?;
    }
    Some(Value::integer(result))
}

/// What Sprig's arithmetic takes `value` for.
pub fn whole(value: &Value) -> Option<i64> {
    integer(value)?.text().as_str().parse().ok()
}

/// Go orders text by its letters, so only a number compares as one.
pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(text) | Value::Integer(text) => text.as_str().parse().ok(),
        _ => None,
    }
}

/// A float loses its fraction, and what is no number at all is 0.
fn integer(value: &Value) -> Option<Value> {
    let text = match value {
        Value::Number(written) => written.clone(),
        _ => value.known_text()?,
    };
    let digits = text.as_str();
    let whole = match value {
        Value::Bool(flag) => return Some(Value::integer(u8::from(*flag))),
        Value::Number(_) if digits.contains(['e', 'E']) => return None,
        Value::Number(_) => digits.split('.').next()?,
        _ if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+') => {
            return Some(Value::integer(0));
        }
        _ => digits,
    };
    // Other spellings, such as `010` and `1.5` in quotes, differ between versions of Helm.
    let is_plain = whole
        .parse::<i64>()
        .is_ok_and(|number| number.to_string() == whole);
    let form = if whole == digits {
        Form::Text
    } else {
        Form::Fixed
    };
    is_plain.then(|| Value::Integer(text.part(whole).with_form(form)))
}
