//! Functions that give text.

use super::MAX_ITEMS;
use super::logic::regex;
use crate::extract::helm::value::{UNKNOWN, Value};
use crate::source::{Form, Traced};

pub fn text(name: &str, arguments: &[Value]) -> Option<Traced> {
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

pub fn pieces(whole: &Traced, separator: &Value) -> Option<Vec<Traced>> {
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
