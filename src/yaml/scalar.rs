//! Matching a scalar's value to the bytes that spell it.

use std::ops::Range;

use super::tree::Quoting;
use crate::source::Traced;

/// The value, traced to the source wherever quoting, escapes and folding left it as written.
pub(super) fn trace(source: &Traced, span: Range<usize>, value: &str, quoting: Quoting) -> Traced {
    let start = match quoting {
        Quoting::Single | Quoting::Double => span.start + 1,
        Quoting::Plain | Quoting::Verbatim => span.start,
    };
    let mut written = source.as_str().get(start..span.end).unwrap_or_default();
    if written == value {
        return source.slice(start..span.end);
    }
    let mut traced = Traced::default();
    let mut rest = value;
    while let Some(next) = rest.chars().next() {
        let shared = shared_length(written, rest, quoting);
        if shared > 0 {
            traced.push(&source.part(&written[..shared]));
            written = &written[shared..];
            rest = &rest[shared..];
            continue;
        }
        match difference(written, next, quoting) {
            Some(Difference::Dropped { length }) => {
                written = written.get(length..).unwrap_or_default();
            }
            Some(Difference::Respelled { length }) => {
                written = written.get(length..).unwrap_or_default();
                traced.push_str(&rest[..next.len_utf8()]);
                rest = &rest[next.len_utf8()..];
            }
            None => break,
        }
    }
    traced.push_str(rest);
    traced
}

/// Why the written text and the value part ways. Each length counts written bytes.
enum Difference {
    /// Indentation or a line break, which is no part of the value.
    Dropped { length: usize },
    /// An escape or a fold, which gives the value's next character.
    Respelled { length: usize },
}

fn is_escape(character: char, quoting: Quoting) -> bool {
    match quoting {
        Quoting::Double => character == '\\',
        Quoting::Single => character == '\'',
        Quoting::Plain | Quoting::Verbatim => false,
    }
}

/// How many bytes at the start of `value` are written just as they read.
fn shared_length(written: &str, value: &str, quoting: Quoting) -> usize {
    written
        .chars()
        .zip(value.chars())
        .take_while(|(a, b)| a == b && !is_escape(*a, quoting))
        .map(|(character, _)| character.len_utf8())
        .sum()
}

/// `next` is the value's next character. `None` if nothing explains it.
fn difference(written: &str, next: char, quoting: Quoting) -> Option<Difference> {
    if written.starts_with(|first| is_escape(first, quoting)) {
        return Some(escape(written, next));
    }
    if written.starts_with([' ', '\t', '\r', '\n']) {
        return Some(Difference::Dropped { length: 1 });
    }
    if next.is_whitespace() {
        return Some(Difference::Respelled { length: 0 });
    }
    None
}

fn escape(written: &str, next: char) -> Difference {
    let length = match written.as_bytes() {
        [b'\\', b'\r' | b'\n', ..] => return Difference::Dropped { length: 2 },
        [b'\\', b'x', ..] => r"\x00".len(),
        [b'\\', b'u', ..] => r"\u0000".len() * next.len_utf16(),
        [b'\\', b'U', ..] => r"\U00000000".len(),
        _ => 2,
    };
    Difference::Respelled { length }
}
