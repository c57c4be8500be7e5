//! Code that a doc shows, inline or as a block. Its language is often a guess.

use std::sync::LazyLock;

use regex::Regex;

use super::{dockerfile, embedded, loose};
use crate::extract::heuristics::mention::{self, Hint};
use crate::extract::heuristics::{command, console};
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::Traced;

pub fn scan_inline(code: &Traced, sink: &mut Sink) {
    let text = code.as_str();
    if !text.contains([':', '@']) {
        return;
    }
    // Unlike a block, inline code often shows a name just to talk about it.
    sink.without_bare_names(|sink| {
        if text.starts_with("FROM ") {
            dockerfile::scan(code, sink);
        }
        loose::scan(code, sink);
        command::scan(code, sink);
    });
    if !text.contains(' ') {
        mention::scan_shapes(code, text, Hint::None, sink);
    }
}

/// `language` is in lower case, and empty if the block names none.
pub fn scan_block(block: &Traced, language: &str, sink: &mut Sink) {
    let code = console::without_output(block, language, sink);
    let text = code.as_str();
    let says_dockerfile = matches!(language, "dockerfile" | "docker" | "containerfile");
    let says_data = matches!(language, "yaml" | "yml" | "json" | "jsonc");
    if says_dockerfile || (!says_data && starts_with_from(text)) {
        dockerfile::scan(&code, sink);
    } else {
        embedded::scan(&code, 0, sink);
    }
    // Commands get fenced as YAML too.
    if !says_data || text.contains("docker ") || text.contains("kubectl ") {
        command::scan(&code, sink);
    }
}

/// Whether only comments and `ARG`s come before a `FROM`.
fn starts_with_from(text: &str) -> bool {
    static FROM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)\A(\s*(#|ARG ).*\n)*\s*FROM "));
    FROM.is_match(text)
}
