//! Words for people: counts, suggestions, and text that stays inert wherever it is shown.

mod escape;
mod mask;

pub use escape::{code_span, fence_for, is_unprintable, printable, printable_lines, prose};
pub use mask::{masked, masked_with_span, secrets};

/// `1 branch`, `2 branches`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The first `max_chars` of `text`, and an ellipsis if there are more.
pub fn truncated(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that reads most like `word`.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(word, candidate);
    candidates.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
