//! Code that a doc shows, inline or as a block. Its language is often a guess.

use super::{dockerfile, loose, structured};
use crate::extract::classify::Dialect;
use crate::extract::lex::shell;
use crate::extract::sink::Sink;
use crate::extract::text::mention::{self, Hint};
use crate::extract::text::{command, console};
use crate::source::Traced;

pub fn scan_inline(code: &Traced, sink: &mut Sink) {
    if !code.as_str().contains([':', '@']) {
        return;
    }
    let code = &on_one_line(code);
    let text = code.as_str();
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

/// A line break in inline code is a space.
fn on_one_line(code: &Traced) -> Traced {
    let mut lines = code.as_str().lines();
    let first = code.part(lines.next().unwrap_or_default());
    lines.fold(first, |joined, line| {
        joined.joined(" ", &code.part(line.trim_start_matches([' ', '\t', '>'])))
    })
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
        structured::scan_embedded(&code, Dialect::Generic, 0, sink);
    }
    // Commands get fenced as YAML too.
    if !says_data || text.contains("docker ") || text.contains("kubectl ") {
        command::scan(&code, sink);
    }
}

/// Whether only comments and `ARG`s come before a `FROM`.
fn starts_with_from(text: &str) -> bool {
    let first = shell::uncommented_lines(text).find(|line| !line.starts_with("ARG "));
    first.is_some_and(|line| line.starts_with("FROM "))
}
