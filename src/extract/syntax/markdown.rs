//! Markdown.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::snippet::{code_block, inline_code};
use crate::extract::heuristics::mention;
use crate::extract::sink::Sink;
use crate::source::{Traced, lines};

pub fn scan(text: &Traced, sink: &mut Sink) {
    let all = text.as_str();
    let mut block: Option<(String, Traced)> = None;
    let mut comment: Option<usize> = None;
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(all, options).into_offset_iter() {
        let Some(raw) = all.get(range.clone()) else {
            continue;
        };
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind {
                    info
                } else {
                    ""
                };
                let language = info
                    .trim_start_matches(['{', '.', ' '])
                    .split(|c: char| !c.is_ascii_alphanumeric())
                    .next();
                block = Some((
                    language.unwrap_or_default().to_ascii_lowercase(),
                    Traced::default(),
                ));
            }
            Event::Text(content) => match &mut block {
                Some((_, code)) if raw == &*content => code.push(&text.slice(range)),
                Some((_, code)) => code.push_str(&content),
                None => {}
            },
            Event::End(TagEnd::CodeBlock) => block
                .take()
                .into_iter()
                .for_each(|(language, code)| code_block(&code, &language, sink)),
            Event::Code(_) => inline_code(&text.part(raw.trim_matches('`').trim()), sink),
            Event::End(TagEnd::TableCell) => mention::scan_shapes(text, raw, false, sink),
            Event::End(TagEnd::HtmlBlock) if !raw.contains("<!--") => {
                html_block(&text.slice(range), sink)
            }
            Event::Html(_) | Event::InlineHtml(_) => {
                comment = comment.or(raw.find("<!--").map(|at| range.start + at));
                if let Some((start, end)) = comment.zip(raw.rfind("-->")) {
                    sink.claim(&text.slice(start..range.start + end));
                    comment = None;
                }
            }
            _ => {}
        }
    }
}

/// A fence straight after a tag, as in `<details>` and MDX's tabs, is part of the HTML to a parser.
fn html_block(html: &Traced, sink: &mut Sink) {
    let mut code: Option<Traced> = None;
    for (_, line) in lines(html.as_str()).chain([(0, "</pre")]) {
        let content = line.trim_start();
        let opens = content.starts_with("```") || content.starts_with("<pre");
        match &mut code {
            Some(open) if !opens && !content.starts_with("</") => {
                open.push(&html.part(line));
                open.push_str("\n");
            }
            Some(open) => {
                code_block(open, "", sink);
                code = None;
            }
            None if content.contains("<code>") || content.contains("<td") => {
                mention::scan_shapes(html, line, false, sink)
            }
            None => code = opens.then(Traced::default),
        }
    }
}
