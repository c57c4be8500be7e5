//! reStructuredText and AsciiDoc: indented and delimited blocks are code, and so is text in
//! backticks.

use super::snippet;
use crate::extract::sink::Sink;
use crate::source::{Traced, lines};

pub fn scan(text: &Traced, sink: &mut Sink) {
    let is_restructured_text = text.as_str().contains("\n.. ");
    let mut code = Traced::default();
    let mut is_delimited = false;
    // Inline code may be wrapped, so it is looked for in whole paragraphs.
    let mut paragraph = 0..0;
    for (start, line) in lines(text.as_str()) {
        if is_delimiter(line) {
            let underlines_title = is_restructured_text && line.starts_with("----");
            is_delimited = !is_delimited && !underlines_title;
        } else if (is_delimited && line != ".") || is_blank_or_indented(line) {
            code.push(&text.part(line));
            code.push_str("\n");
            continue;
        }
        snippet::scan_block(&std::mem::take(&mut code), "", sink);
        if !matches!(&text.as_str()[paragraph.end..start], "\n" | "\r\n") {
            scan_paragraph(&text.slice(paragraph), sink);
            paragraph = start..start;
        }
        paragraph.end = start + line.len();
    }
    scan_paragraph(&text.slice(paragraph), sink);
    snippet::scan_block(&code, "", sink);
}

fn scan_paragraph(paragraph: &Traced, sink: &mut Sink) {
    for span in spans_in_backticks(paragraph.as_str()) {
        snippet::scan_inline(&paragraph.part(span), sink);
    }
}

fn is_blank_or_indented(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t'])
}

fn is_delimiter(line: &str) -> bool {
    matches!(line.trim_end(), "----" | "....") || line.starts_with("```")
}

/// A run of backticks counts as one, since reStructuredText doubles them.
fn spans_in_backticks(text: &str) -> impl Iterator<Item = &str> {
    let from_first_span = text.split_once('`').map_or("", |(_, rest)| rest);
    from_first_span
        .split('`')
        .filter(|part| !part.is_empty())
        .step_by(2)
}
