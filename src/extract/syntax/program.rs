//! Go and jsonnet: the strings that spell a whole reference, as an operator's defaults do.

use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::classify::Dialect;
use crate::extract::lex::{shape, variables};
use crate::extract::sink::Sink;
use crate::image::Repository;
use crate::pattern;
use crate::source::Traced;
use crate::words::WORDS;

/// How many bytes before a string are searched for the name that it is given.
const MAX_LEAD: usize = 200;

pub fn scan(text: &Traced, dialect: Dialect, sink: &mut Sink) {
    static MAY_BE_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"["'`][a-z0-9][a-z0-9./_-]*[:@][A-Za-z0-9][A-Za-z0-9./:@_-]*["'`]"#)
    });
    // Comments, strings of each kind, and braces.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?s)(?://|#)[^\n]*|/\*.*?\*/|\|\|\|.*?\|\|\||`[^`]*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}]"#,
        )
    });
    let all = text.as_str();
    if !MAY_BE_REFERENCE.is_match(all) {
        return;
    }
    // For each open brace, whether it holds images by name, as jsonnet's `_images+:: {` does.
    let mut blocks = Vec::new();
    for token in TOKEN.find_iter(all) {
        let lead = || lead(&all[..token.start()]);
        match token.as_str() {
            "{" => blocks.push(lists_images(lead(), dialect)),
            "}" => drop(blocks.pop()),
            quoted if quoted.starts_with(['"', '\'', '`']) && quoted.contains([':', '@']) => {
                let value = &quoted[1..quoted.len() - 1];
                let is_named = blocks.last() == Some(&true) || shape::names_an_image(lead());
                if is_whole(value, lead(), &all[token.end()..]) && is_reference(value, is_named) {
                    sink.add(Candidate::possible(&text.part(value)));
                }
            }
            _ => {}
        }
    }
}

/// The end of `before` that lies on its last line.
fn lead(before: &str) -> &str {
    let starts = before.len().saturating_sub(MAX_LEAD)..before.len();
    let near = starts.into_iter().find_map(|start| before.get(start..));
    near.and_then(|near| near.rsplit('\n').next())
        .unwrap_or_default()
}

/// In Go, a brace after such a name opens a function more often than a map.
fn lists_images(lead: &str, dialect: Dialect) -> bool {
    shape::names_an_image(lead) && (dialect == Dialect::Jsonnet || lead.ends_with("string"))
}

/// False for a part of a longer string, for a format, and for a target or a login.
fn is_whole(value: &str, lead: &str, after: &str) -> bool {
    !variables::is_present(value)
        && !lead.trim_end().ends_with('+')
        && !after.trim_start_matches(' ').starts_with(['+', '%'])
        && !WORDS.target_name.has(lead)
        && !WORDS.credential_name.has(lead)
}

fn is_reference(value: &str, is_named: bool) -> bool {
    (is_named && shape::is_plausible_with_tag(value) && is_distinct(value))
        || (shape::has_registry(value) && shape::is_unmistakable(value))
}

/// `image:1` and the label `example.com/image:pinned` are strings about images, and name none.
fn is_distinct(value: &str) -> bool {
    shape::is_unmistakable(value)
        || (value.contains('/') && Repository::written_host(value).is_none())
}

/// Keeps the search for own images out of `/* … */`.
pub fn claim_block_comments(text: &Traced, sink: &mut Sink) {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^[ \t]*/\*.*?\*/"));
    for comment in COMMENT.find_iter(text.as_str()) {
        sink.claim(&text.slice(comment.range()));
    }
}
