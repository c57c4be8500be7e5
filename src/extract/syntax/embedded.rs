//! Text of unknown syntax inside something else: a block scalar, a heredoc, an untagged fence.

use std::sync::LazyLock;

use regex::Regex;

use super::{loose, structured};
use crate::extract::kind::Dialect;
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, lines};

/// YAML in a heredoc in a block scalar in a fence is about as deep as real files go.
const MAX_LAYERS: usize = 5;

/// Reads `text` as YAML if it is that, and else as a script. `depth` counts the layers around it.
pub fn scan(text: &Traced, depth: usize, sink: &mut Sink) {
    scan_as(text, Dialect::Generic, depth, sink);
}

/// The same, where what holds the text says which YAML it would be.
pub fn scan_as(text: &Traced, dialect: Dialect, depth: usize, sink: &mut Sink) {
    if depth >= MAX_LAYERS {
        sink.note_limit(format!(
            "text is embedded in text deeper than the limit of {MAX_LAYERS} layers"
        ));
        return;
    }
    let Some(trees) = structured::parse_data(text) else {
        scan_script(text, depth, sink);
        return;
    };
    for tree in &trees {
        structured::scan_tree(tree, dialect, depth + 1, sink);
    }
}

/// Reads each heredoc's body on its own, and the lines between them with the line scanner.
fn scan_script(text: &Traced, depth: usize, sink: &mut Sink) {
    let mut rest = lines(text.as_str());
    let mut unread = 0;
    while let Some((start, line)) = rest.next() {
        let Some(delimiter) = heredoc_delimiter(line) else {
            continue;
        };
        let Some((end, _)) = rest.find(|(_, line)| line.trim() == delimiter) else {
            break;
        };
        loose::scan(&text.slice(unread..start), sink);
        scan(&text.slice(start + line.len()..end), depth + 1, sink);
        unread = end;
    }
    loose::scan(&text.slice(unread..text.as_str().len()), sink);
}

fn heredoc_delimiter(line: &str) -> Option<&str> {
    static OPENER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<<-?[ \t]*["'\\]?([A-Za-z_][A-Za-z0-9_]*)"#));
    Some(OPENER.captures(line)?.get(1)?.as_str())
}
