//! Text of unknown syntax inside something else: a block scalar, a heredoc, an untagged fence.

use std::sync::LazyLock;

use regex::Regex;

use super::{loose, structured};
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, lines};

/// YAML in a heredoc in a block scalar in a fence is about as deep as real files go.
const MAX_DEPTH: usize = 4;

pub fn scan(text: &Traced, depth: usize, sink: &mut Sink) {
    if depth > MAX_DEPTH || structured::scan_embedded(text, depth + 1, sink) {
        return;
    }
    scan_heredocs(text, depth, sink);
}

/// Reads each heredoc's body on its own, and the lines between them with the line scanner.
pub fn scan_heredocs(text: &Traced, depth: usize, sink: &mut Sink) {
    static OPENER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<<-?[ \t]*["'\\]?([A-Za-z_][A-Za-z0-9_]*)"#));
    let mut rest = lines(text.as_str());
    let mut outside = 0;
    while let Some((start, line)) = rest.next() {
        let Some(delimiter) = OPENER.captures(line).and_then(|found| found.get(1)) else {
            continue;
        };
        let Some((end, _)) = rest.find(|(_, line)| line.trim() == delimiter.as_str()) else {
            break;
        };
        loose::scan(&text.slice(outside..start), sink);
        scan(&text.slice(start + line.len()..end), depth + 1, sink);
        outside = end;
    }
    loose::scan(&text.slice(outside..text.as_str().len()), sink);
}
