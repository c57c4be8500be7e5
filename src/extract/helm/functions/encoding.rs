//! `toYaml`, `fromYaml` and their kin. Each key and scalar keeps its origin on the way out and back.

use crate::extract::helm::limit::{MAX_TEXT, PARSED_BYTES_PER_STEP};
use crate::extract::helm::memory;
use crate::extract::helm::value::{Map, UNKNOWN, UNKNOWN_IN_YAML, Value};
use crate::source::{Traced, lines};
use crate::yaml::{Tree, number_read_back};

/// A template can make a map that holds itself. What lies deeper is unknown.
const MAX_DEPTH: usize = 64;

pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let [value] = arguments else { return None };
    match (name, value) {
        (_, Value::Unknown) => None,
        ("toYaml" | "mustToYaml" | "toYamlPretty", _) => encoded(|out| yaml(value, 0, out)),
        ("toJson" | "mustToJson" | "toRawJson" | "mustToRawJson", _) => {
            encoded(|out| json(value, 0, out))
        }
        ("fromYaml" | "fromJson" | "mustFromJson", Value::Text(text)) => match decoded(text)? {
            Value::Nil if name == "fromYaml" => Some(Value::Map(Map::default())),
            map @ Value::Map(_) => Some(map),
            _ => None,
        },
        ("fromYamlArray" | "fromJsonArray", Value::Text(text)) => match decoded(text)? {
            Value::Nil if name == "fromYamlArray" => Some(Value::list([])),
            list @ Value::List(_) => Some(list),
            _ => None,
        },
        _ => None,
    }
}

fn encoded(write: impl FnOnce(&mut Traced)) -> Option<Value> {
    let mut out = Traced::default();
    write(&mut out);
    memory::count_work(out.as_str().len() / PARSED_BYTES_PER_STEP);
    Some(Value::Text(out))
}

fn decoded(text: &Traced) -> Option<Value> {
    memory::count_work(text.as_str().len() / PARSED_BYTES_PER_STEP);
    if text.as_str().trim().is_empty() {
        return Some(Value::Nil);
    }
    let text = for_parser(text);
    Some(Value::from_yaml(Tree::parse_first(&text)?.root()?))
}

/// An unknown line among a mapping's keys would not parse, so it is left out. The keys around it,
/// such as `image`, are still known.
fn for_parser(text: &Traced) -> Traced {
    if !text.as_str().contains(UNKNOWN) {
        return text.clone();
    }
    let filled: Vec<(usize, &str)> = lines(text.as_str())
        .filter(|(_, line)| !line.trim().is_empty())
        .collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut kept, mut copied) = (Traced::default(), 0);
    for (index, (start, line)) in filled.iter().enumerate() {
        if !line.trim().trim_start_matches(UNKNOWN).is_empty() {
            continue;
        }
        let above = filled[..index].last();
        let is_whole_value = above.is_none_or(|(_, above)| {
            above.trim_end().ends_with([':', '-']) && indent(above) < indent(line)
        }) && filled
            .get(index + 1)
            .is_none_or(|(_, below)| indent(below) < indent(line));
        if !is_whole_value {
            kept.push_slice(text, copied..*start);
            copied = start + line.len();
        }
    }
    kept.push_slice(text, copied..text.as_str().len());
    kept.replaced(UNKNOWN, UNKNOWN_IN_YAML)
}

/// The interpreter refuses text past its limit, so there is no use in writing more.
fn is_full(out: &Traced) -> bool {
    out.as_str().len() > MAX_TEXT
}

/// Writes `value` in block style. Its later lines are indented by `depth` levels.
fn yaml(value: &Value, depth: usize, out: &mut Traced) {
    let new_line = |depth: usize, out: &mut Traced| {
        out.push_str("\n");
        (0..depth).for_each(|_| out.push_str("  "));
    };
    match value {
        _ if depth > MAX_DEPTH => out.push_str(UNKNOWN),
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                if is_full(out) {
                    break;
                }
                if index > 0 {
                    new_line(depth, out);
                }
                out.push_str("- ");
                yaml(item, depth + 1, out);
            }
        }
        Value::Map(map) if map.len() > 0 => {
            for (index, (key, item)) in map.pairs().iter().enumerate() {
                if is_full(out) {
                    break;
                }
                if index > 0 {
                    new_line(depth, out);
                }
                yaml_line(key.traced(), out);
                out.push_str(":");
                let inner = depth + usize::from(!matches!(item, Value::List(_)));
                match (item, item.truth()) {
                    (Value::List(_) | Value::Map(_), Some(true)) => new_line(inner, out),
                    _ => out.push_str(" "),
                }
                yaml(item, inner, out);
            }
        }
        Value::Text(text) if fits_block(text.as_str()) => {
            let ends_line = text.as_str().ends_with('\n');
            out.push_str(if ends_line { "|" } else { "|-" });
            for line in text.as_str().split_terminator('\n') {
                new_line(depth.max(1), out);
                out.push(&text.part(line));
            }
        }
        Value::Text(text) => yaml_line(text, out),
        _ => json(value, depth, out),
    }
}

fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.contains(|c: char| c.is_control() && c != '\n')
}

/// Writes text on one line, with the quotes that Go's encoder would give it.
fn yaml_line(text: &Traced, out: &mut Traced) {
    let plain = text.as_str();
    let reads_as_other = plain.is_empty()
        || number_read_back(plain).is_some()
        || [
            "true", "false", "null", "~", "yes", "no", "on", "off", "y", "n",
        ]
        .iter()
        .any(|word| plain.eq_ignore_ascii_case(word));
    let is_flag = plain.starts_with('-') && plain != "-" && !plain.starts_with("- ");
    let breaks_syntax = (plain.starts_with(|c| " -?:,[]{}#&*!|>'\"%@`".contains(c)) && !is_flag)
        || plain.starts_with("---")
        || plain.ends_with([' ', ':'])
        || plain.contains(": ")
        || plain.contains(" #");
    if reads_as_other || plain.contains(char::is_control) {
        double_quoted(text, out);
    } else if breaks_syntax {
        out.push_str("'");
        out.push(&text.replaced("'", "''"));
        out.push_str("'");
    } else {
        out.push(text);
    }
}

fn json(value: &Value, depth: usize, out: &mut Traced) {
    match value {
        _ if depth > MAX_DEPTH => out.push_str(UNKNOWN),
        Value::Nil => out.push_str("null"),
        Value::Text(text) => double_quoted(text, out),
        // JSON spells a large number in another way than Go prints it.
        Value::Number(text) if text.as_str().contains('e') => out.push_str(UNKNOWN),
        Value::List(items) => {
            out.push_str("[");
            for (index, item) in items.iter().enumerate() {
                if is_full(out) {
                    break;
                }
                out.push_str(if index > 0 { "," } else { "" });
                json(item, depth + 1, out);
            }
            out.push_str("]");
        }
        Value::Map(map) => {
            out.push_str("{");
            for (index, (key, item)) in map.pairs().iter().enumerate() {
                if is_full(out) {
                    break;
                }
                out.push_str(if index > 0 { "," } else { "" });
                double_quoted(key.traced(), out);
                out.push_str(":");
                json(item, depth + 1, out);
            }
            out.push_str("}");
        }
        _ => out.push(&value.text()),
    }
}

/// Writes a string as JSON does, which YAML and Go read alike.
pub fn double_quoted(text: &Traced, out: &mut Traced) {
    out.push_str("\"");
    let mut copied = 0;
    let is_special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    for (at, special) in text.as_str().match_indices(is_special) {
        out.push_slice(text, copied..at);
        let escaped = serde_json::Value::from(special).to_string();
        out.push_str(&escaped[1..escaped.len() - 1]);
        copied = at + special.len();
    }
    out.push_slice(text, copied..text.as_str().len());
    out.push_str("\"");
}
