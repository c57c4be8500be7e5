//! Finding a version in text, and the words around it.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::Bump;
use crate::pattern;

/// How far on each side of a mention its line is read, which keeps a minified file linear.
const MAX_CONTEXT: usize = 1000;
const NEAR_LINES: usize = 60;
/// The lines on each side are read no further than this, for the same reason.
const NEAR_BYTES: usize = NEAR_LINES * MAX_CONTEXT;

/// One whole mention of an old version.
#[derive(Clone)]
pub struct Mention<'a> {
    pub bump: &'a Bump,
    /// The whole file.
    pub text: &'a str,
    /// The version, without its `v`.
    pub span: Range<usize>,
    /// Where it starts with its `v`.
    pub start: usize,
    pub line: Range<usize>,
}

/// Every whole mention of the old versions, in order.
pub fn find<'a>(text: &'a str, bumps: &[&'a Bump]) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    for bump in bumps {
        for span in whole(text, &bump.old) {
            let mention = Mention {
                bump,
                text,
                start: span.start - usize::from(text[..span.start].ends_with(['v', 'V'])),
                line: line_around(text, &span),
                span,
            };
            // A plain word, such as `canary`, is a version only as the whole of a value.
            if bump.old.contains(['.', '-']) || mention.key().is_some() {
                mentions.push(mention);
            }
        }
    }
    mentions.sort_by_key(|mention| mention.span.start);
    mentions.dedup_by(|later, kept| later.span.start < kept.span.end);
    mentions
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
    static LONGER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:[0-9A-Za-z]|\.[0-9]|\.\*|\\\r?\n|-[0-9]+-g[0-9a-f]{6}",
            r"|[-.~](?i-u:alpha|beta|preview|pre|rc|dev|snapshot|canary|head|nightly)(?:[^A-Za-z]|$))",
        ))
    });
    // Build metadata is a downstream's release, as in `+k3s1`, unless it marks a local build.
    match after.strip_prefix('+') {
        Some(build) => build.starts_with("dev") || !build.starts_with(char::is_alphanumeric),
        None => !LONGER.is_match(after),
    }
}

pub fn line_around(text: &str, span: &Range<usize>) -> Range<usize> {
    let earliest = span.start.saturating_sub(MAX_CONTEXT);
    let latest = text.len().min(span.end + MAX_CONTEXT);
    let start = match memchr::memrchr(b'\n', &text.as_bytes()[earliest..span.start]) {
        Some(at) => earliest + at + 1,
        None => (earliest..span.start)
            .find(|at| text.is_char_boundary(*at))
            .unwrap_or(span.start),
    };
    let end = match memchr::memchr(b'\n', &text.as_bytes()[span.end..latest]) {
        Some(at) => span.end + at,
        None => (span.end..=latest)
            .rfind(|at| text.is_char_boundary(*at))
            .unwrap_or(span.end),
    };
    start
        ..start
            + text[start..end]
                .trim_end_matches('\r')
                .len()
                .max(span.end - start)
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"'`<>()[],;|".contains(c)
}

/// The word that starts `text`.
pub fn first_word(text: &str) -> &str {
    text.split(ends_word).next().unwrap_or_default()
}

impl<'a> Mention<'a> {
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

    /// The shell command that it is in, with its continued lines, cut at the mention.
    pub fn command(&self) -> (&'a str, &'a str) {
        let mut lines = self.line.clone();
        while self.line.start - lines.start < MAX_CONTEXT
            && let Some(earlier) = self.text[..lines.start].strip_suffix('\n')
            && earlier.trim_end_matches('\r').ends_with('\\')
        {
            lines.start = line_around(self.text, &(earlier.len()..earlier.len())).start;
        }
        while lines.end - self.line.end < MAX_CONTEXT
            && self.text[..lines.end].ends_with('\\')
            && let Some(later) = self.text[lines.end..]
                .trim_start_matches('\r')
                .strip_prefix('\n')
        {
            let start = self.text.len() - later.len();
            lines.end = line_around(self.text, &(start..start)).end;
        }
        let separators = [';', '|', '&', '`'];
        let before = self.text[lines.start..self.start].rsplit(separators).next();
        let after = self.text[self.span.end..lines.end].split(separators).next();
        (before.unwrap_or_default(), after.unwrap_or_default())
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
    fn a_whole_mention_is_no_part_of_another_version() {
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
