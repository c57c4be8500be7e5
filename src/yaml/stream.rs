//! Cutting a stream into its documents.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// The length of `\n---` and of `\n...`.
const MARKER_LENGTH: usize = 4;

/// The ranges of a stream's documents. Parsed apart, one bad document spoils no other.
pub fn documents(text: &str) -> impl Iterator<Item = Range<usize>> {
    static START: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n---"));
    static END: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n..."));
    let bytes = text.as_bytes();
    let mut cuts = Vec::new();
    for at in START.find_iter(bytes) {
        let next = bytes.get(at + MARKER_LENGTH);
        if next.is_none_or(u8::is_ascii_whitespace) {
            cuts.push(before_directives(text, at + 1));
        }
    }
    for at in END.find_iter(bytes) {
        if matches!(bytes.get(at + MARKER_LENGTH), Some(b'\r' | b'\n')) {
            cuts.push(at + MARKER_LENGTH);
        }
    }
    cuts.sort_unstable();

    let mut start = 0;
    cuts.into_iter().chain([text.len()]).map(move |end| {
        let document = start..end;
        start = end;
        document
    })
}

/// `%YAML` and `%TAG` lines belong to the document that follows them.
fn before_directives(text: &str, marker: usize) -> usize {
    let directives: usize = text[..marker]
        .split_inclusive('\n')
        .rev()
        .take_while(|line| line.starts_with("%YAML") || line.starts_with("%TAG"))
        .map(str::len)
        .sum();
    marker - directives
}
