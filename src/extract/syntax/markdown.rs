//! Markdown: its code, its tables and the HTML in it. Running text is left to the search for
//! own images.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::snippet;
use crate::extract::sink::Sink;
use crate::extract::text::mention::{self, Hint};
use crate::source::{Traced, lines};

pub fn scan(text: &Traced, sink: &mut Sink) {
    // A code block's language, and its text without the indentation and quote marks around it.
    let mut block: Option<(String, Traced)> = None;
    // One comment may span many HTML events.
    let mut comment_start = None;
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(text.as_str(), options).into_offset_iter() {
        let Some(raw) = text.as_str().get(range.clone()) else {
            continue;
        };
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                block = Some((language_of(&kind), Traced::default()));
            }
            Event::Text(content) => match &mut block {
                Some((_, code)) if raw == &*content => code.push(&text.slice(range)),
                // The parser made this up, as it does the spaces for part of a tab.
                Some((_, code)) => code.push_str(&content),
                None => {}
            },
            Event::End(TagEnd::CodeBlock) => {
                if let Some((language, code)) = block.take() {
                    snippet::scan_block(&code, &language, sink);
                }
            }
            Event::Code(_) => snippet::scan_inline(&text.part(raw.trim_matches('`').trim()), sink),
            Event::End(TagEnd::TableCell) => mention::scan_shapes(text, raw, Hint::None, sink),
            Event::End(TagEnd::HtmlBlock) if !raw.contains("<!--") => {
                scan_html(&text.slice(range), sink);
            }
            Event::Html(_) | Event::InlineHtml(_) => {
                comment_start = comment_start.or_else(|| Some(range.start + raw.find("<!--")?));
                if let Some(end) = raw.rfind("-->")
                    && let Some(start) = comment_start.take()
                {
                    sink.claim(&text.slice(start..range.start + end));
                }
            }
            _ => {}
        }
    }
}

/// The first word after a fence, in lower case: `yaml` for `{.YAML title=a}`.
fn language_of(kind: &CodeBlockKind) -> String {
    let CodeBlockKind::Fenced(info) = kind else {
        return String::new();
    };
    info.trim_start_matches(['{', '.', ' '])
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

/// A fence straight after a tag, as in `<details>` and MDX's tabs, is part of the HTML to a parser.
fn scan_html(html: &Traced, sink: &mut Sink) {
    let mut open_block: Option<Traced> = None;
    for (_, line) in lines(html.as_str()) {
        let content = line.trim_start();
        let is_fence = content.starts_with("```") || content.starts_with("<pre");
        if let Some(code) = &mut open_block {
            if is_fence || content.starts_with("</") {
                snippet::scan_block(code, "", sink);
                open_block = None;
            } else {
                code.push(&html.part(line));
                code.push_str("\n");
            }
        } else if content.contains("<code>") || content.contains("<td") {
            mention::scan_shapes(html, line, Hint::None, sink);
        } else if is_fence {
            open_block = Some(Traced::default());
        }
    }
    if let Some(code) = open_block {
        snippet::scan_block(&code, "", sink);
    }
}
