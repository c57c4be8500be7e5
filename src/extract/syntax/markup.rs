//! reStructuredText and AsciiDoc: indented and delimited blocks are code, and so is text in
//! backticks.

use super::snippet;
use crate::extract::sink::Sink;
use crate::source::{Traced, lines};

pub fn scan(text: &Traced, sink: &mut Sink) {
    let is_restructured_text = text.as_str().contains("\n.. ");
    let mut code = Traced::default();
    let mut is_delimited = false;
    for (_, line) in lines(text.as_str()) {
        if is_delimiter(line) {
            let underlines_title = is_restructured_text && line.starts_with("----");
            is_delimited = !is_delimited && !underlines_title;
        } else if (is_delimited && line != ".") || is_blank_or_indented(line) {
            code.push(&text.part(line));
            code.push_str("\n");
            continue;
        }
        snippet::scan_block(&std::mem::take(&mut code), "", sink);
        for span in spans_in_backticks(line) {
            snippet::scan_inline(&text.part(span), sink);
        }
    }
    snippet::scan_block(&code, "", sink);
}

fn is_blank_or_indented(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t'])
}

fn is_delimiter(line: &str) -> bool {
    matches!(line.trim_end(), "----" | "....") || line.starts_with("```")
}

/// A run of backticks counts as one, since reStructuredText doubles them.
fn spans_in_backticks(line: &str) -> impl Iterator<Item = &str> {
    let from_first_span = line.split_once('`').map_or("", |(_, rest)| rest);
    from_first_span
        .split('`')
        .filter(|part| !part.is_empty())
        .step_by(2)
}
