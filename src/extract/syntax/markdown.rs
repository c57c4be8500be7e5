//! Markdown, and the code blocks of other markup.

use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{dockerfile, embedded, loose, shell};
use crate::extract::candidate::Sink;
use crate::extract::heuristics::mention;
use crate::image::Layout;
use crate::pattern;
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

/// reStructuredText and AsciiDoc: indented and delimited blocks are code, and so is text in backticks.
pub fn scan_other_markup(text: &Traced, sink: &mut Sink) {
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

fn inline_code(code: &Traced, sink: &mut Sink) {
    if !code.as_str().contains([':', '@']) {
        return;
    }
    let before = sink.candidates.len();
    if code.as_str().starts_with("FROM ") {
        dockerfile::scan(code, sink);
    }
    loose::scan(code, sink);
    shell::scan(code, sink);
    // Unlike a block, inline code often shows a name just to talk about it.
    let found = sink.candidates.split_off(before).into_iter();
    sink.candidates
        .extend(found.filter(|found| !Layout::of(found.spelling.as_str()).is_bare()));
    if !code.as_str().contains(' ') {
        mention::scan_shapes(code, code.as_str(), false, sink);
    }
}

fn code_block(code: &Traced, language: &str, sink: &mut Sink) {
    static FROM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)\A(\s*(#|ARG ).*\n)*\s*FROM "));
    let code = &without_output(code, language, sink);
    match language {
        "dockerfile" | "docker" | "containerfile" => dockerfile::scan(code, sink),
        "yaml" | "yml" | "json" | "jsonc" => embedded::scan(code, 0, sink),
        _ if FROM.is_match(code.as_str()) => dockerfile::scan(code, sink),
        _ => embedded::scan(code, 0, sink),
    }
    let is_data = matches!(language, "yaml" | "yml" | "json" | "jsonc")
        && !code.as_str().contains("docker ")
        && !code.as_str().contains("kubectl ");
    if !is_data {
        shell::scan(code, sink);
    }
}

/// The block without comments and pasted output, which are claimed so that nothing else reads them.
fn without_output(code: &Traced, language: &str, sink: &mut Sink) -> Traced {
    static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^\s*(\[?[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[IWEF][0-9]{4} [0-9]{2}:|time=|\[?(INFO|WARN|ERROR|DEBUG)|(Normal|Warning)  |[0-9a-f]{12}  ",
            r"|(Image|Image ID|Status|Digest|Error[a-z ]*|Step [0-9/]+ ):|Successfully |Unable to find image|=> |#[0-9]+ )",
            r"|(Pulling|[Pp]ulled|pulling|to pull|Container) image |Pulling from ",
        ))
    });
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\s*(CONTAINER ID|REPOSITORY|NAMES?|NAMESPACE|IMAGE|ID)( {2,}|\t)[A-Z]")
    });
    static PROMPT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*([\w.-]+@[\w.:~/-]+ ?[$#]|\$|❯|%) "));
    let mut kept = Traced::default();
    let mut is_output = matches!(language, "log" | "logs" | "output");
    let mut shows_file = false;
    let mut continues = false;
    for (_, line) in lines(code.as_str()) {
        let has_prompt = PROMPT.is_match(line);
        if has_prompt {
            shows_file = line.contains("<<")
                || line.contains(" cat ")
                || line.matches(['\'', '"']).count() % 2 == 1;
        }
        is_output = (is_output && !line.trim().is_empty()) || HEADER.is_match(line);
        let is_input = has_prompt || continues || shows_file;
        let is_comment = line.trim_start().starts_with('#')
            && !line.contains("syntax=")
            && !line.starts_with("# podman ");
        let is_diff = matches!(language, "diff" | "patch");
        if is_diff && let Some(changed) = line.strip_prefix(['+', '-']) {
            kept.push_str(" ");
            kept.push(&code.part(changed));
        } else if is_comment || (!is_input && (is_output || OUTPUT.is_match(line))) {
            sink.claim(&code.part(line));
        } else {
            kept.push(&code.part(line));
        }
        kept.push_str("\n");
        shows_file |= is_input && line.contains("<<");
        continues = is_input && line.trim_end().ends_with(['\\', '|', '&']);
        is_output |= has_prompt;
    }
    kept
}
