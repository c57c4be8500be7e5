//! Cuts shell text into commands and words. It takes any fragment, and never fails.

use super::variables;

/// The words of each command, quotes kept. Continuations join lines; comments are left out.
pub fn commands(text: &str) -> Vec<Vec<&str>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = if let Some(length) = continuation_length(rest) {
            length
        } else if matches!(first, '\n' | ';' | '|' | '&' | '(' | ')') {
            if !words.is_empty() {
                commands.push(std::mem::take(&mut words));
            }
            1
        } else if first == '#' && !starts_with_root_prompt(rest) {
            rest.find('\n').unwrap_or(rest.len())
        } else if first.is_whitespace() {
            first.len_utf8()
        } else {
            let length = word_length(rest).max(first.len_utf8());
            let whole = joined_length(rest, length);
            // A word that lies on two lines keeps its place, but neither half is read for it.
            words.push(if whole == length {
                &rest[..length]
            } else {
                &rest[..0]
            });
            whole
        };
        rest = &rest[length..];
    }
    if !words.is_empty() {
        commands.push(words);
    }
    commands
}

/// `word` without the quotes around it.
pub fn unquoted(word: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|quote| word.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(word)
}

/// Whether `text` opens a quote that it does not close, or closes one that it did not open.
pub fn has_unpaired_quote(text: &str) -> bool {
    text.matches(['"', '\'']).count() % 2 == 1
}

/// `# podman run …` is how Red Hat's docs show a root shell; `# docker run …` is commented out.
pub fn starts_with_root_prompt(text: &str) -> bool {
    text.starts_with("# podman ")
}

/// The length, through its line break, of a continuation of sh, PowerShell or cmd.
fn continuation_length(text: &str) -> Option<usize> {
    let next_line = text
        .strip_prefix(['\\', '`', '^'])?
        .trim_start_matches(|c: char| c.is_whitespace() && c != '\n')
        .strip_prefix('\n')?;
    Some(text.len() - next_line.len())
}

/// The length of the word that starts `text`, with any part that a `\` joins to its first `length` bytes.
fn joined_length(text: &str, mut length: usize) -> usize {
    while let Some(gap) = continuation_length(&text[length..])
        && text[length + gap..].starts_with(|c: char| c.is_ascii_digit() || c == '.')
    {
        length += gap + word_length(&text[length + gap..]);
    }
    length
}

fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1);
        at += match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&' | b')' => break,
            b'\\' if matches!(next, Some(b'\r' | b'\n')) => break,
            b'$' => variables::length(&text[at..]),
            b'{' if next == Some(&b'{') => variables::length(&text[at..]),
            b'"' | b'\'' => quoted_length(&bytes[at..], byte).unwrap_or(1),
            _ => 1,
        };
    }
    at
}

/// The length through the `quote` that closes the one at the start of `text`, on the same line.
fn quoted_length(text: &[u8], quote: u8) -> Option<usize> {
    let end = 1 + memchr::memchr2(quote, b'\n', &text[1..])?;
    if text[end] == b'\n' {
        return None;
    }
    Some(end + 1)
}
