//! Code that a doc shows, inline or as a block.

use std::sync::LazyLock;

use regex::Regex;

use super::{dockerfile, embedded, loose};
use crate::extract::heuristics::console::without_output;
use crate::extract::heuristics::{command, mention};
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::pattern;
use crate::source::Traced;

pub fn inline_code(code: &Traced, sink: &mut Sink) {
    if !code.as_str().contains([':', '@']) {
        return;
    }
    let before = sink.candidates.len();
    if code.as_str().starts_with("FROM ") {
        dockerfile::scan(code, sink);
    }
    loose::scan(code, sink);
    command::scan(code, sink);
    // Unlike a block, inline code often shows a name just to talk about it.
    let found = sink.candidates.split_off(before).into_iter();
    sink.candidates
        .extend(found.filter(|found| !Layout::of(found.spelling.as_str()).is_bare()));
    if !code.as_str().contains(' ') {
        mention::scan_shapes(code, code.as_str(), false, sink);
    }
}

pub fn code_block(code: &Traced, language: &str, sink: &mut Sink) {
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
        command::scan(code, sink);
    }
}
