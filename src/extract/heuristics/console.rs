//! Telling what a reader types from the output that a doc pastes with it.

use std::sync::LazyLock;

use regex::Regex;

use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, lines};

/// The block without comments and pasted output, which are claimed so that nothing else reads them.
pub fn without_output(code: &Traced, language: &str, sink: &mut Sink) -> Traced {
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
