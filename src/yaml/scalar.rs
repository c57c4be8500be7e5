//! Matching a scalar's value to the bytes that spell it.

use std::ops::Range;

use super::Style;
use crate::source::Traced;

/// The value, linked to the source wherever quoting, escapes and folding left it as written.
pub(super) fn trace(source: &Traced, span: Range<usize>, value: &str, style: Style) -> Traced {
    let quote = usize::from(matches!(style, Style::SingleQuoted | Style::DoubleQuoted));
    let start = span.start + quote;
    let raw = source.as_str().get(start..span.end).unwrap_or_default();
    if raw == value {
        return source.slice(start..span.end);
    }
    let mut traced = Traced::default();
    let (mut raw_rest, mut rest) = (raw, value);
    while let Some(next) = rest.chars().next() {
        let is_escape = |c: char| match style {
            Style::DoubleQuoted => c == '\\',
            Style::SingleQuoted => c == '\'',
            _ => false,
        };
        let same = raw_rest
            .chars()
            .zip(rest.chars())
            .take_while(|(a, b)| a == b && !is_escape(*a));
        let shared: usize = same.map(|(c, _)| c.len_utf8()).sum();
        if shared > 0 {
            traced.push(&source.part(&raw_rest[..shared]));
            (raw_rest, rest) = (&raw_rest[shared..], &rest[shared..]);
            continue;
        }
        let (skipped, spells_next) = match raw_rest.as_bytes() {
            [b'\\', b'\r' | b'\n', ..] if is_escape('\\') => (2, false),
            [b'\\', b'x', ..] if is_escape('\\') => (4, true),
            [b'\\', b'u', ..] if is_escape('\\') => {
                (if next.len_utf16() == 2 { 12 } else { 6 }, true)
            }
            [b'\\', b'U', ..] if is_escape('\\') => (10, true),
            [first, ..] if is_escape(char::from(*first)) => (2, true),
            [b' ' | b'\t' | b'\r' | b'\n', ..] => (1, false),
            _ if next.is_whitespace() => (0, true),
            _ => break,
        };
        raw_rest = raw_rest.get(skipped..).unwrap_or_default();
        if spells_next {
            traced.push_str(&rest[..next.len_utf8()]);
            rest = &rest[next.len_utf8()..];
        }
    }
    traced.push_str(rest);
    traced
}
