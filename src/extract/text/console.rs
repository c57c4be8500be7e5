//! Telling what a reader is to type from the output that a doc pastes with it.

use std::sync::LazyLock;

use regex::Regex;

use crate::extract::lex::shell;
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, lines};
use crate::words::WORDS;

/// The block without comments and pasted output, which are claimed so that nothing else reads them.
pub fn without_output(block: &Traced, language: &str, sink: &mut Sink) -> Traced {
    let is_diff = matches!(language, "diff" | "patch");
    let mut session = Session {
        in_output: matches!(language, "log" | "logs" | "output"),
        in_file: false,
        in_command: false,
    };
    let mut kept = Traced::default();
    for (_, line) in lines(block.as_str()) {
        let is_output = session.is_output(line);
        if is_diff && let Some(changed) = line.strip_prefix(['+', '-']) {
            kept.push_str(" ");
            kept.push(&block.part(changed));
        } else if is_output || is_comment(line) {
            sink.claim(&block.part(line));
        } else {
            kept.push(&block.part(line));
        }
        kept.push_str("\n");
    }
    kept
}

/// What the lines so far say about the next one.
struct Session {
    /// After a prompt or a table's header, and up to a blank line.
    in_output: bool,
    /// After a heredoc, a `cat` or an open quote, and up to the next prompt.
    in_file: bool,
    /// The last line was a command that goes on.
    in_command: bool,
}

impl Session {
    /// Takes the next line, and returns true if a program printed it.
    fn is_output(&mut self, line: &str) -> bool {
        let has_prompt = has_prompt(line);
        if has_prompt {
            let has_open_quote = line.matches(['"', '\'']).count() % 2 == 1;
            self.in_file = line.contains(" cat ") || has_open_quote;
        }
        if has_prompt || is_table_header(line) {
            self.in_output = true;
        } else if line.trim().is_empty() {
            self.in_output = false;
        }
        if has_prompt || self.in_command || self.in_file {
            if line.contains("<<") {
                self.in_file = true;
            }
            self.in_command = line.trim_end().ends_with(['\\', '|', '&']);
            return false;
        }
        self.in_output || is_log_line(line)
    }
}

/// A Dockerfile's `# syntax=` names an image, so it is none.
fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
        && !line.contains("syntax=")
        && !shell::starts_with_root_prompt(line)
}

fn has_prompt(line: &str) -> bool {
    static PROMPT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*([\w.-]+@[\w.:~/-]+ ?[$#]|\$|❯|%) "));
    PROMPT.is_match(line)
}

/// The first line that `docker ps`, `docker images` or `kubectl get` prints.
fn is_table_header(line: &str) -> bool {
    let line = line.trim_start();
    let columns = line.split_once("  ").or(line.split_once('\t'));
    columns.is_some_and(|(first, rest)| {
        WORDS.table_header.has(first) && rest.trim_start().starts_with(char::is_uppercase)
    })
}

/// A line of a log, of `kubectl describe`, or of a build's or a pull's progress.
fn is_log_line(line: &str) -> bool {
    // A date, klog's header, a container's id, or a step of BuildKit.
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^\s*(\[?[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[IWEF][0-9]{4} [0-9]{2}:|[0-9a-f]{12}  |=> |#[0-9]+ )",
        )
    });
    STAMP.is_match(line) || WORDS.log_line.has(line)
}
