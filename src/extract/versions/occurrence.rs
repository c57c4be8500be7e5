//! Finding a version in text, and the words around it.

use std::ops::Range;

use memchr::memmem;

use crate::extract::lex::shell::{self, MAX_CONTEXT};
use crate::extract::table::VERSION;
use crate::image::without_v;
use crate::words::WORDS;

const NEAR_LINES: usize = 60;
/// The lines on each side are read no further than this, which keeps a minified file linear.
const NEAR_BYTES: usize = NEAR_LINES * MAX_CONTEXT;

/// One place where a version stands, and is no part of a longer one.
pub struct Occurrence<'a> {
    /// The whole file.
    pub text: &'a str,
    /// The version, without its `v`.
    pub span: Range<usize>,
    /// Where it starts with its `v`.
    pub start: usize,
    pub line: Range<usize>,
}

/// The words of a command with a version in it.
pub struct Command<'a> {
    pub words: Vec<&'a str>,
    /// The index of the word that holds the version.
    at: usize,
}

impl<'a> Command<'a> {
    /// The words between the last `program` and the version's word, and all those after `program`.
    pub fn arguments_of(&self, program: &str) -> Option<(&[&'a str], &[&'a str])> {
        let start = 1 + self
            .words
            .get(..self.at)?
            .iter()
            .rposition(|word| word.rsplit(['/', '(']).next() == Some(program))?;
        Some((&self.words[start..self.at], &self.words[start..]))
    }

    /// Whether the version is the value of one of `flags`.
    pub fn is_value_of(&self, flags: &[&str]) -> bool {
        let attached = self
            .words
            .get(self.at)
            .and_then(|word| word.split_once('='));
        let earlier = self
            .words
            .get(self.at.wrapping_sub(1))
            .map(|flag| flag.trim_end_matches('='));
        attached
            .map(|(flag, _)| flag)
            .or(earlier)
            .is_some_and(|flag| flags.contains(&flag))
    }
}

/// Every occurrence of `versions`, and those at the `known` spans, in order. Of two that overlap,
/// the one that is given first counts.
pub fn find<'a>(
    text: &'a str,
    known: &[Range<usize>],
    versions: &[&'a str],
) -> Vec<Occurrence<'a>> {
    let at = |start: usize, span: Range<usize>| Occurrence {
        text,
        start,
        line: shell::line_around(text, &span),
        span,
    };
    let with_v = |span: &Range<usize>| {
        let number = without_v(text.get(span.clone())?);
        Some(at(span.start, span.end - number.len()..span.end))
    };
    let mut all: Vec<Occurrence> = known.iter().filter_map(with_v).collect();
    for version in versions {
        let found = whole(text, version).map(|span| {
            at(
                span.start - usize::from(text[..span.start].ends_with(['v', 'V'])),
                span,
            )
        });
        // A plain word, such as `canary`, is a version only as the whole of a value.
        all.extend(found.filter(|one| version.contains(['.', '-']) || one.key().is_some()));
    }
    all.sort_by_key(|one| one.span.start);
    all.dedup_by(|later, kept| later.span.start < kept.span.end);
    all
}

/// Where `version` stands in `text`, and is no part of a longer one.
pub fn whole<'a>(text: &'a str, version: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    memmem::find_iter(text.as_bytes(), version)
        .map(|start| start..start + version.len())
        .filter(|span| is_start(&text[..span.start]) && is_end(&text[span.end..]))
}

fn is_start(before: &str) -> bool {
    let before = before.strip_suffix(['v', 'V']).unwrap_or(before);
    match before.strip_suffix('.') {
        Some(rest) => !rest.ends_with(|c: char| c.is_ascii_digit()),
        None => !before.ends_with(|c: char| c.is_ascii_alphanumeric()),
    }
}

fn is_end(after: &str) -> bool {
    let word = |from: usize| {
        after[from..]
            .split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .unwrap_or_default()
    };
    match after.as_bytes() {
        // Build metadata is a downstream's release, as in `+k3s1`, unless it marks a local build.
        [b'+', next, ..] => !next.is_ascii_alphanumeric() || word(1).starts_with("dev"),
        [b'.', b'0'..=b'9' | b'*', ..] | [b'\\', b'\r' | b'\n', ..] => false,
        [b'-', b'0'..=b'9', ..] => !after[1..]
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with("-g"),
        [b'-' | b'.' | b'~', ..] => !WORDS.prerelease_suffix.has(word(1)),
        [next, ..] => !next.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// `text` without its versions and its indentation.
pub fn shape(text: &str) -> String {
    VERSION.replace_all(text.trim(), "\0").into_owned()
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"'`<>()[],;|".contains(c)
}

/// The word that starts `text`.
pub fn first_word(text: &str) -> &str {
    text.split(ends_word).next().unwrap_or_default()
}

impl<'a> Occurrence<'a> {
    pub fn version(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    pub fn line(&self) -> &'a str {
        &self.text[self.line.clone()]
    }

    /// Its line, up to its `v`.
    pub fn before(&self) -> &'a str {
        &self.text[self.line.start..self.start]
    }

    /// The rest of its line.
    pub fn after(&self) -> &'a str {
        &self.text[self.span.end..self.line.end]
    }

    /// The nearest first.
    pub fn lines_above(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let above = &self.text[..self.line.start];
        let near = (above.len().saturating_sub(NEAR_BYTES)..).find_map(|start| above.get(start..));
        near.unwrap_or_default().lines().rev().take(NEAR_LINES)
    }

    /// The nearest first.
    pub fn lines_below(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let below = &self.text[self.line.end..];
        let near = (0..=below.len().min(NEAR_BYTES))
            .rev()
            .find_map(|end| below.get(..end));
        near.unwrap_or_default().lines().skip(1).take(NEAR_LINES)
    }

    /// The part of its word, such as a URL, that stands before it.
    pub fn word_before(&self) -> &'a str {
        self.before().rsplit(ends_word).next().unwrap_or_default()
    }

    /// The part of its word that follows it.
    pub fn word_after(&self) -> &'a str {
        first_word(self.after())
    }

    /// The key or variable whose whole value it is, after any `=`, `~`, `^` or `>=` of a range.
    pub fn key(&self) -> Option<&'a str> {
        if !self.word_after().trim_end_matches('}').is_empty() {
            return None;
        }
        key_ending(self.before().trim_end_matches(['~', '^', '>', '=', ' ']))
            .or_else(|| key_ending(self.before()))
    }

    /// The words of the command that it is in. `sentence` is the one around it, in which inline
    /// code may be wrapped.
    pub fn command(&self, sentence: Range<usize>) -> Command<'a> {
        let is_inline = self.text[sentence.start..self.start].matches('`').count() % 2 == 1;
        let around = if is_inline {
            sentence
        } else {
            shell::continued_line(self.text, &self.span)
        };
        let separators = [';', '|', '&', '`'];
        let before = self.text[around.start..self.start]
            .rsplit(separators)
            .next()
            .unwrap_or_default();
        let after = self.text[self.start..around.end]
            .split(separators)
            .next()
            .unwrap_or_default();
        let words = |text: &'a str| {
            let words = text.split(|c: char| c.is_whitespace() || "\"'".contains(c));
            words.filter(|word| !matches!(*word, "" | "\\" | ">"))
        };
        let whole = &self.text[self.start - before.len()..self.start + after.len()];
        let is_inside_word = before.ends_with(|c: char| !c.is_whitespace() && !"\"'".contains(c));
        let at = words(before)
            .count()
            .saturating_sub(usize::from(is_inside_word));
        let mut words: Vec<&str> = words(whole).collect();
        words.truncate(
            words
                .iter()
                .skip(at)
                .position(|word| word.starts_with('#'))
                .map_or(usize::MAX, |comment| at + comment),
        );
        Command { words, at }
    }
}

/// The key in text that ends with `key: `, `"key": "` or `KEY ?= `.
pub fn key_ending(text: &str) -> Option<&str> {
    let assignment = text.trim_end_matches([' ', '\t', '"', '\'']);
    let key = assignment.strip_suffix([':', '='])?;
    let key = key.trim_end_matches([' ', '\t', '"', '\'', ':', '?']);
    key.rsplit(|c: char| ends_word(c) || c == '{').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_occurrence_is_no_part_of_another_version() {
        for text in [
            "v1.2.1",
            "=1.2.1.",
            "app_1.2.1_linux",
            "app-v1.2.1.yaml",
            "1.2.1-alpine",
        ] {
            assert_eq!(whole(text, "1.2.1").count(), 1, "{text}");
        }
        for text in [
            "11.2.1",
            "1.2.10",
            "10.1.2.1",
            "1.2.1.4",
            "go1.2.1",
            "v1.2.1-rc.1",
            "1.2.1rc1",
            "v1.2.1+k3s1",
            "v1.2.1-4-gabcdef0",
            "1.2.1-dev",
        ] {
            assert_eq!(whole(text, "1.2.1").count(), 0, "{text}");
        }
    }
}
