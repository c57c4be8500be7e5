//! reStructuredText and AsciiDoc.

use super::snippet::{code_block, inline_code};
use crate::extract::sink::Sink;
use crate::source::{Traced, lines};

/// reStructuredText and AsciiDoc: indented and delimited blocks are code, and so is text in backticks.
pub fn scan(text: &Traced, sink: &mut Sink) {
    let mut code = Traced::default();
    let mut is_delimited = false;
    let has_directives = text.as_str().contains("\n.. ");
    for (_, line) in lines(text.as_str()).chain([(0, ".")]) {
        let is_delimiter =
            matches!(line.trim_end(), "----" | "...." | "```") || line.starts_with("```");
        let follows_title = !is_delimited && line.starts_with("----") && has_directives;
        if !is_delimiter
            && line != "."
            && (is_delimited || line.is_empty() || line.starts_with([' ', '\t']))
        {
            code.push(&text.part(line));
            code.push_str("\n");
            continue;
        }
        is_delimited ^= is_delimiter && !follows_title;
        code_block(&std::mem::take(&mut code), "", sink);
        for span in line
            .split('`')
            .filter(|span| !span.is_empty())
            .skip(usize::from(!line.starts_with('`')))
            .step_by(2)
        {
            inline_code(&text.part(span), sink);
        }
    }
}
