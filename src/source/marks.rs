//! `tagbuoy: ignore` and `tagbuoy: live` comments.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::lines;
use crate::pattern;

/// Ordered so that the greater, `Ignore`, wins where both apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Live,
    Ignore,
}

/// How many blank and comment lines may lie between a comment and what it covers.
const MAX_GAP: usize = 100;
const COMMENT_OPENERS: [&str; 8] = ["#", "//", "<!--", "/*", "{#", ";", "-- ", ".. "];

/// The stretches of `text` that comments cover, in order.
pub(super) fn find(text: &str) -> Vec<(Range<usize>, Mark)> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"tagbuoy:[ \t]*(ignore|live)\b"));
    if memchr::memmem::find(text.as_bytes(), b"tagbuoy:").is_none() {
        return Vec::new();
    }
    let mut marks = Vec::new();
    for (start, line) in lines(text) {
        let Some(found) = DIRECTIVE.find(line) else {
            continue;
        };
        let before = &line[..found.start()];
        if !COMMENT_OPENERS.iter().any(|opener| before.contains(opener)) {
            continue;
        }
        let mark = if found.as_str().ends_with("live") {
            Mark::Live
        } else {
            Mark::Ignore
        };
        let end = start + line.len();
        let text_follows = line
            .split_once("-->")
            .is_some_and(|(_, rest)| !rest.trim().is_empty());
        let stands_alone = is_comment(before) && !text_follows;
        marks.push((
            start
                ..end
                    + if stands_alone {
                        next_item(&text[end..])
                    } else {
                        0
                    },
            mark,
        ));
    }
    marks
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let line = line
        .strip_prefix("{{")
        .map_or(line, |rest| rest.trim_start_matches(['-', ' ']));
    COMMENT_OPENERS
        .iter()
        .any(|opener| line.starts_with(opener))
}

/// How far into `text` the next line reaches, with its continuations, or the fence that it opens.
fn next_item(text: &str) -> usize {
    fn content(line: &str) -> &str {
        line.trim_start_matches([' ', '\t', '>'])
    }
    let is_gap = |line: &str| content(line).is_empty() || is_comment(line);
    let mut rest = lines(text)
        .enumerate()
        .skip_while(|(at, (_, line))| *at < MAX_GAP && is_gap(line))
        .map(|(_, line)| line);
    let Some(first) = rest.next() else { return 0 };
    let opening = content(first.1);
    let fence = &opening[..opening.len() - opening.trim_start_matches(['`', '~']).len()];
    let last = if fence.len() >= 3 {
        rest.find(|(_, line)| content(line).starts_with(fence))
    } else {
        std::iter::once(first)
            .chain(rest)
            .find(|(_, line)| !line.ends_with('\\'))
    };
    last.map_or(text.len(), |(start, line)| start + line.len())
}
