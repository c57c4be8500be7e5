//! Words for people: counts, suggestions, and text that stays inert wherever it is shown.

mod escape;

use std::sync::LazyLock;

use regex::Regex;

pub use escape::{code_span, fence_for, is_unprintable, printable, printable_lines, prose};

use crate::pattern;

/// `1 branch`, `2 branches`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The candidate that reads most like `word`.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(word, candidate);
    candidates.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// `text` with the credentials of any URL in it masked.
pub fn without_userinfo(text: &str) -> String {
    static USERINFO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(https?://)[^/\s]*@"));
    USERINFO.replace_all(text, "$1***@").into_owned()
}
