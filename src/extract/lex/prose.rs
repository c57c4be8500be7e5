//! The sentence around a version, and what it says of that version.
//!
//! A line break inside a paragraph is a space like any other, so wrapping changes nothing.

use std::ops::Range;

use super::shell::MAX_CONTEXT;
use crate::source::lines;
use crate::words::WORDS;

/// No entry of the lists that stand next to a version is longer, with the word that may follow it.
const MAX_WORDS: usize = 5;
const COMMENT_MARKS: [&str; 2] = ["//", "#"];
/// What Markdown puts around a word, and before the lines of a quote.
const MARKUP: [char; 6] = ['*', '_', '`', '[', ']', '>'];

/// A text, cut into paragraphs. Each line of code is one by itself.
pub struct Prose<'a> {
    text: &'a str,
    paragraph_starts: Vec<usize>,
}

/// One sentence, cut at the version in it.
pub struct Sentence<'a> {
    pub span: Range<usize>,
    pub before: &'a str,
    pub after: &'a str,
}

impl<'a> Prose<'a> {
    /// Outside a doc, and in its fences, only comments run on over several lines.
    pub fn of(text: &'a str, is_doc: bool) -> Self {
        let mut paragraph_starts = Vec::new();
        let mut blocks = CodeBlocks::default();
        let (mut above, mut was_code) = ("", false);
        for (start, line) in lines(text) {
            let is_code = !is_doc || blocks.has(line);
            let line = line.trim_start_matches([' ', '\t', '>']);
            let runs_on = if is_code || was_code {
                let mut marks = COMMENT_MARKS.iter();
                marks.any(|mark| above.starts_with(mark) && line.starts_with(mark))
            } else {
                !stands_alone(above) && !stands_alone(line) && !opens_item(line)
            };
            if !runs_on {
                paragraph_starts.push(start);
            }
            (above, was_code) = (line, is_code);
        }
        Self {
            text,
            paragraph_starts,
        }
    }

    pub fn sentence(&self, span: Range<usize>) -> Sentence<'a> {
        let starts = &self.paragraph_starts;
        let (earlier, later) =
            starts.split_at(starts.partition_point(|start| *start <= span.start));
        let first = earlier
            .last()
            .map_or(0, |start| *start)
            .max(span.start.saturating_sub(MAX_CONTEXT));
        let last = later
            .first()
            .map_or(self.text.len(), |start| *start)
            .min(span.end + MAX_CONTEXT);
        let before = (first..=span.start)
            .find_map(|at| self.text.get(at..span.start))
            .unwrap_or_default();
        let after = (span.end..=last)
            .rev()
            .find_map(|at| self.text.get(span.end..at))
            .unwrap_or_default();
        let before = &before[sentence_ends(before).last().unwrap_or(0)..];
        let after = &after[..sentence_ends(after).next().unwrap_or(after.len())];
        Sentence {
            span: span.start - before.len()..span.end + after.len(),
            before,
            after,
        }
    }
}

impl Sentence<'_> {
    /// Whether it is true of that version alone: "since v1.2.1", "v1.2.1 or later", "do not use v1.2.1".
    pub fn singles_out(&self) -> bool {
        // The version may end a URL or a file's name.
        let lead = self.before.trim_end_matches(|c: char| !c.is_whitespace());
        let is_own_word = self.before[lead.len()..].trim_matches(MARKUP).is_empty();
        let mut before: Vec<&str> = words(lead).rev().take(MAX_WORDS).collect();
        before.reverse();
        let leads_up = |words: &[&str]| {
            let phrase = words.join(" ");
            phrase.ends_with(char::is_alphabetic)
                && (WORDS.warning_before.has(&phrase)
                    || (is_own_word && WORDS.dating_before.has(&phrase)))
        };
        let with_word_between = match &before[..] {
            [rest @ .., "the", word] if WORDS.warning_before.has(&rest.join(" ")) => {
                word.ends_with(char::is_alphabetic)
            }
            [rest @ .., word] => word.ends_with(char::is_alphabetic) && leads_up(rest),
            [] => false,
        };
        leads_up(&before)
            || with_word_between
            || WORDS.going_back.has(self.before)
            || self.dates_after()
    }

    fn dates_after(&self) -> bool {
        let after = self.after.trim_start_matches(MARKUP);
        if let Some(rest) = after.strip_prefix('+') {
            return !rest.starts_with(char::is_alphanumeric);
        }
        let phrase = words(after).take(MAX_WORDS).collect::<Vec<_>>().join(" ");
        after.starts_with(char::is_whitespace) && WORDS.dating_after.has(&phrase)
    }
}

/// The words of `text`, without their markup or the marks that open its lines.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text
        .split_whitespace()
        .map(|word| word.trim_matches(MARKUP));
    words.filter(|word| !word.is_empty() && !COMMENT_MARKS.contains(word))
}

/// The offset after each full stop that white space follows.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let ends = text.match_indices(['.', '!', '?']).map(|(at, _)| at + 1);
    ends.filter(|end| {
        text[*end..].starts_with(char::is_whitespace)
            && !text[..*end].ends_with("e.g.")
            && !text[..*end].ends_with("i.e.")
    })
}

/// Follows the code blocks of Markdown, reStructuredText and AsciiDoc through a doc's lines.
#[derive(Default)]
struct CodeBlocks<'a> {
    /// How the line starts that ends the block.
    fence: Option<&'a str>,
    /// The least indentation of the block's lines.
    indent: Option<usize>,
    /// The last line that was not blank, and whether a blank one followed.
    above: &'a str,
    is_after_blank: bool,
}

impl<'a> CodeBlocks<'a> {
    /// Whether the next line is code, or a fence.
    fn has(&mut self, line: &'a str) -> bool {
        let content = line.trim_start_matches([' ', '\t', '>']);
        let is_after_blank = std::mem::replace(&mut self.is_after_blank, content.is_empty());
        if let Some(fence) = self.fence {
            self.fence = self.fence.filter(|_| !content.starts_with(fence));
            return true;
        }
        let indent_of = |line: &str| {
            line.len() - line.trim_start().len() + 3 * usize::from(line.starts_with('\t'))
        };
        if content.is_empty() || self.indent.is_some_and(|least| indent_of(line) >= least) {
            return self.indent.is_some();
        }
        let above = std::mem::replace(&mut self.above, line);
        // Under a title, dashes only underline it.
        let is_delimiter =
            matches!(content, "----" | "....") && (is_after_blank || above.ends_with(']'));
        let is_fence = content.starts_with("```") || content.starts_with("~~~");
        self.fence = content.get(..3).filter(|_| is_fence || is_delimiter);
        let is_announced =
            above.contains(".. code") || (above.ends_with("::") && !above.contains(".. "));
        // The text of a list's item or of an admonition is indented too.
        let is_nested =
            opens_item(above.trim_start()) || above.trim_start().starts_with(['!', '?', '=', '.']);
        let least = indent_of(above)
            + if is_announced {
                1
            } else if is_nested {
                8
            } else {
                4
            };
        self.indent = (is_after_blank && indent_of(line) >= least).then_some(least);
        if self.indent.is_some() || (is_announced && content.starts_with(':')) {
            self.above = above;
        }
        self.fence.is_some() || self.indent.is_some()
    }
}

/// A blank line, a heading or a table's row.
fn stands_alone(line: &str) -> bool {
    line.is_empty() || line.starts_with(['#', '|'])
}

fn opens_item(line: &str) -> bool {
    let is_numbered = line.starts_with(|c: char| c.is_ascii_digit())
        && line
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(". ");
    let defines_link = line.starts_with('[')
        && line
            .split_once(']')
            .is_some_and(|(_, rest)| rest.starts_with(':'));
    is_numbered
        || defines_link
        || ["- ", "* ", "+ ", "<li", "<tr", "<p"]
            .iter()
            .any(|mark| line.starts_with(mark))
}
