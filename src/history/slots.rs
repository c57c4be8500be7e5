//! The places in a text that can hold a version: numbers such as `v1.2.0-rc.1`, and words such as `canary`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::source::lines;
use crate::words::WORDS;

/// How many bytes on each side of a slot can be a part of its word.
const MAX_WORD: usize = 200;
/// A word of this length is a checksum or a commit, which changes with the version beside it.
const MIN_HASH: usize = 40;

/// A text, with its slots found.
pub struct Text<'a> {
    pub text: &'a str,
    pub lines: Vec<Line<'a>>,
    /// In order.
    pub slots: Vec<Range<usize>>,
}

pub struct Line<'a> {
    start: usize,
    /// Without its indentation.
    pub text: &'a str,
    /// Equal for lines that differ only in their slots.
    pub shape: u64,
    /// Its part of [`Text::slots`].
    pub slots: Range<usize>,
}

impl<'a> Text<'a> {
    /// `unusual` are versions that end in a way that no rule knows.
    pub fn read(text: &'a str, unusual: &[&str]) -> Self {
        let mut slots = Vec::new();
        let mut read_line = |(start, line): (usize, &'a str)| {
            let (first, line, start) = (
                slots.len(),
                line.trim(),
                start + line.len() - line.trim_start().len(),
            );
            let (mut shape, mut hashed, mut at) = (DefaultHasher::new(), 0, 0);
            while let Some(gap) = line[at..].find(|c: char| c.is_ascii_alphanumeric()) {
                at += gap;
                let length = slot_length(&line[..at], &line[at..], unusual);
                let end = at + length.max(run(&line[at..], char::is_ascii_alphanumeric));
                if length > 0 {
                    slots.push(start + at..start + at + length);
                }
                if length > 0 || end - at >= MIN_HASH {
                    line[hashed..at].hash(&mut shape);
                    hashed = if length > 0 { at + length } else { end };
                }
                at = end;
            }
            line[hashed..].hash(&mut shape);
            Line {
                start,
                text: line,
                shape: shape.finish(),
                slots: first..slots.len(),
            }
        };
        let lines = lines(text).map(&mut read_line).collect();
        Self { text, lines, slots }
    }

    pub fn slot(&self, index: usize) -> &'a str {
        &self.text[self.slots[index].clone()]
    }

    /// The line that holds `offset`, without its indentation.
    pub fn line_at(&self, offset: usize) -> &'a str {
        let after = self.lines.partition_point(|line| line.start <= offset);
        self.lines[..after].last().map_or("", |line| line.text)
    }

    /// The name of the image whose tag starts at the slot, with its colon. Empty if there is none.
    pub fn name_before(&self, index: usize) -> &'a str {
        let before = self.near(index).0;
        let start = before
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "._-/:".contains(c))
            .len();
        Some(&before[start..])
            .filter(|name| name.ends_with(':') && name.contains('/'))
            .unwrap_or_default()
    }

    /// What a slot is known by when its line has changed: the rest of its word, without the
    /// registry or host, or else the last word with letters before it.
    pub fn context(&self, index: usize) -> (&'a str, &'a str) {
        let (before, after) = self.near(index);
        let after = after
            .split(|c: char| c.is_whitespace() || c == '@')
            .next()
            .unwrap_or_default();
        let word = before
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        let lead = match word.trim_end_matches('/').rfind('/') {
            Some(slash) => &word[slash..],
            None => before
                .split_whitespace()
                .rfind(|word| word.contains(char::is_alphabetic))
                .unwrap_or_default(),
        };
        (lead, after.trim_end_matches(|c: char| !c.is_alphanumeric()))
    }

    /// The text on each side of a slot.
    fn near(&self, index: usize) -> (&'a str, &'a str) {
        let Range { start, end } = self.slots[index];
        let before =
            (start.saturating_sub(MAX_WORD)..=start).find_map(|at| self.text.get(at..start));
        let after = (end..=self.text.len().min(end + MAX_WORD))
            .rev()
            .find_map(|at| self.text.get(end..at));
        (before.unwrap_or_default(), after.unwrap_or_default())
    }
}

/// The length of the slot that starts `text`, which starts a word and follows `before`. 0 if there is none.
fn slot_length(before: &str, text: &str, unusual: &[&str]) -> usize {
    let number = text.strip_prefix(['v', 'V']).unwrap_or(text);
    let continues_number = before
        .strip_suffix('.')
        .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
    let digits = dotted(number);
    let mut length = if !number[..digits].contains('.') || continues_number {
        development_word(text)
    } else {
        let known = unusual
            .iter()
            .filter(|version| number.starts_with(**version))
            .map(|version| version.len());
        text.len() - number.len() + known.max().unwrap_or(digits)
    };
    if length > 0 && digits > 0 {
        length += revision(&text[length..]);
    }
    // `-rc.1`, `.dev0`, `-SNAPSHOT` and `-head` make another version of it.
    while length > 0 {
        let rest = text[length..]
            .strip_prefix(['-', '.', '_', '~'])
            .unwrap_or(&text[length..]);
        let word = &rest[..run(rest, char::is_ascii_alphabetic)];
        if !WORDS.prerelease_suffix.has(word) && development_word(word) == 0 {
            break;
        }
        let count = &rest[word.len()..];
        let count = count
            .strip_prefix(['.', '-'])
            .filter(|count| dotted(count) > 0)
            .unwrap_or(count);
        length = text.len() - count.len() + dotted(count);
    }
    length
}

/// The length of the `-1`, `-20260519` or PEP 440's `-b7` that starts `text`. In `-3.4.0` another version starts.
fn revision(text: &str) -> usize {
    let rest = text.strip_prefix('-').unwrap_or_default();
    let rest = rest.strip_prefix(['a', 'b']).unwrap_or(rest);
    let digits = run(rest, char::is_ascii_digit);
    let is_whole = digits == dotted(rest) && digits == run(rest, char::is_ascii_alphanumeric);
    if digits > 0 && is_whole {
        text.len() - rest.len() + digits
    } else {
        0
    }
}

/// The length of the word that starts `text`, if it names a branch's builds.
fn development_word(text: &str) -> usize {
    let word = &text[..run(text, char::is_ascii_alphanumeric)];
    if word == "latest" || WORDS.development_word.has(word) {
        word.len()
    } else {
        0
    }
}

/// The length of the numbers, with dots between them, that start `text`.
fn dotted(text: &str) -> usize {
    let mut length = run(text, char::is_ascii_digit);
    while length > 0
        && let Some(rest) = text[length..].strip_prefix('.')
        && let digits @ 1.. = run(rest, char::is_ascii_digit)
    {
        length += 1 + digits;
    }
    length
}

fn run(text: &str, belongs: fn(&char) -> bool) -> usize {
    text.find(|c: char| !belongs(&c)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_a_whole_version_or_a_branchs_tag() {
        for (line, expected) in [
            ("app:v1.2.0-windows", &["v1.2.0"][..]),
            ("1.2.1-0.dev app_1.2.0-1_all", &["1.2.1-0.dev", "1.2.0-1"]),
            ("app:canary-windows-hp", &["canary"]),
            ("v1.2.0-3.4.0 app_1.2.0.deb", &["v1.2.0", "3.4.0", "1.2.0"]),
            (
                "1.3.0-SNAPSHOT, v1.3.0-rc.1.",
                &["1.3.0-SNAPSHOT", "v1.3.0-rc.1"],
            ),
            (
                "1.3.0rc1 master-head v2.0.1-b7",
                &["1.3.0rc1", "master-head", "v2.0.1-b7"],
            ),
            ("é go1.22.3 v1 mainly 1.2.0-alpine", &["1.2.0"]),
        ] {
            let text = Text::read(line, &["2.0.1-b7"]);
            let found: Vec<_> = (0..text.slots.len())
                .map(|index| text.slot(index))
                .collect();
            assert_eq!(found, expected);
        }
    }
}
