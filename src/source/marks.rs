//! `tagbuoy: ignore`, `tagbuoy: live` and `tagbuoy: version` comments.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::lines;
use crate::pattern;

const COMMENT_OPENERS: [&str; 8] = ["#", "//", "<!--", "/*", "{#", ";", "-- ", ".. "];

/// What a marker comment says. The greater wins where several apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Live,
    /// The old version here follows each release.
    Version,
    Ignore,
}

/// The stretches of one file that marker comments cover.
///
/// A comment covers its own line. One that stands alone also covers the next item: a line with
/// its continuations, or a whole fence.
#[derive(Default)]
pub(super) struct Marks(BTreeMap<Mark, Stretches>);

impl Marks {
    pub fn find(text: &str) -> Self {
        let mut marks = Self::default();
        if memchr::memmem::find(text.as_bytes(), b"tagbuoy:").is_none() {
            return marks;
        }
        // The comments of one run share their item, so the run is read once.
        let mut item = 0..0;
        for (start, line) in lines(text) {
            let Some(comment) = Comment::on(line) else {
                continue;
            };
            let mut end = start + line.len();
            if comment.stands_alone {
                if item.start < end {
                    item = next_item(text, end);
                }
                if !item.is_empty() {
                    end = item.end;
                }
            }
            marks.0.entry(comment.mark).or_default().add(start..end);
        }
        marks
    }

    pub fn has_version(&self) -> bool {
        self.0.contains_key(&Mark::Version)
    }

    pub fn at(&self, offset: usize) -> Option<Mark> {
        let (mark, _) = self
            .0
            .iter()
            .rfind(|(_, stretches)| stretches.covers(offset))?;
        Some(*mark)
    }
}

/// Sorted, and none overlaps another. Each also covers the offset at which it ends.
#[derive(Default)]
struct Stretches(Vec<Range<usize>>);

impl Stretches {
    /// `new` must not start before any that was added.
    fn add(&mut self, new: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if new.start <= last.end => last.end = last.end.max(new.end),
            _ => self.0.push(new),
        }
    }

    fn covers(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|stretch| stretch.end < offset);
        self.0
            .get(next)
            .is_some_and(|stretch| stretch.start <= offset)
    }
}

struct Comment {
    mark: Mark,
    /// Nothing else is on its line.
    stands_alone: bool,
}

impl Comment {
    fn on(line: &str) -> Option<Self> {
        static DIRECTIVE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"tagbuoy:[ \t]*(ignore|live|version)\b"));
        let directive = DIRECTIVE.find(line)?;
        let before = &line[..directive.start()];
        if !COMMENT_OPENERS.iter().any(|opener| before.contains(opener)) {
            return None;
        }
        let mark = if directive.as_str().ends_with("live") {
            Mark::Live
        } else if directive.as_str().ends_with("version") {
            Mark::Version
        } else {
            Mark::Ignore
        };
        let text_follows = line
            .split_once("-->")
            .is_some_and(|(_, rest)| !rest.trim().is_empty());
        Some(Self {
            mark,
            stands_alone: is_comment(before) && !text_follows,
        })
    }
}

/// The line without its indentation and Markdown's quote marks.
fn content(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>'])
}

fn is_comment(line: &str) -> bool {
    let mut line = content(line);
    if let Some(action) = line.strip_prefix("{{") {
        line = action.trim_start_matches(['-', ' ']);
    }
    COMMENT_OPENERS
        .iter()
        .any(|opener| line.starts_with(opener))
}

/// The first line after `offset` that is neither blank nor a comment, with its continuations or
/// with the fence that it opens. Empty, at the end of the text, if there is none.
fn next_item(text: &str, offset: usize) -> Range<usize> {
    let mut rest =
        lines(&text[offset..]).skip_while(|(_, line)| content(line).is_empty() || is_comment(line));
    let Some((start, first)) = rest.next() else {
        return text.len()..text.len();
    };
    let last = if let Some(fence) = opening_fence(first) {
        rest.find(|(_, line)| content(line).starts_with(fence))
    } else if first.ends_with('\\') {
        rest.find(|(_, line)| !line.ends_with('\\'))
    } else {
        Some((start, first))
    };
    let end = last.map_or(text.len(), |(start, line)| offset + start + line.len());
    offset + start..end
}

/// The three or more backticks or tildes that open `line`.
fn opening_fence(line: &str) -> Option<&str> {
    let line = content(line);
    let length = line.len() - line.trim_start_matches(['`', '~']).len();
    if length < 3 {
        return None;
    }
    Some(&line[..length])
}
