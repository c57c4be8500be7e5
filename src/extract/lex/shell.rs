//! Cuts shell text into commands and words. It takes any fragment, and never fails.

use std::ops::Range;

use super::variables;

/// How far a line or a sentence is read on each side of something in it, which keeps a minified file linear.
pub const MAX_CONTEXT: usize = 1000;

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

/// What each line holds before any `#`, where that is anything.
pub fn uncommented_lines(text: &str) -> impl Iterator<Item = &str> {
    let without_comments = text.lines().filter_map(|line| line.split('#').next());
    without_comments
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// The values of `--flag value` and `--flag=value`.
pub fn flag_values<'a>(words: &[&'a str], flags: &[&str]) -> impl Iterator<Item = &'a str> {
    words
        .iter()
        .enumerate()
        .filter_map(move |(at, word)| match word.split_once('=') {
            Some((flag, value)) if flags.contains(&flag) => Some(value),
            None if flags.contains(word) => words.get(at + 1).copied(),
            _ => None,
        })
        .map(unquoted)
}

/// The words after one of `programs`, which may follow `sudo` or a prompt, and have a path.
pub fn arguments_of<'c, 'a>(programs: &[&str], command: &'c [&'a str]) -> Option<&'c [&'a str]> {
    let at = command.iter().position(|word| {
        let program = word.rsplit('/').next().unwrap_or(word);
        programs.contains(&program)
    })?;
    Some(&command[at + 1..])
}

/// The line that holds `span`, without its ending, and cut at [`MAX_CONTEXT`] bytes on each side.
pub fn line_around(text: &str, span: &Range<usize>) -> Range<usize> {
    let earliest = span.start.saturating_sub(MAX_CONTEXT);
    let before = (earliest..=span.start).find_map(|at| text.get(at..span.start));
    let after = (span.end..=text.len().min(span.end + MAX_CONTEXT))
        .rev()
        .find_map(|at| text.get(span.end..at));
    let before = before.and_then(|before| before.rsplit('\n').next());
    let after = after.and_then(|after| after.lines().next());
    span.start - before.map_or(0, str::len)..span.end + after.map_or(0, str::len)
}

/// The same, with the lines that a `\` joins to it.
pub fn continued_line(text: &str, span: &Range<usize>) -> Range<usize> {
    let mut lines = line_around(text, span);
    while span.start - lines.start < MAX_CONTEXT
        && let Some(above) = text[..lines.start].strip_suffix('\n')
        && above.trim_end_matches('\r').ends_with('\\')
    {
        lines.start = line_around(text, &(above.len()..above.len())).start;
    }
    while lines.end - span.end < MAX_CONTEXT
        && text[..lines.end].ends_with('\\')
        && let Some(below) = text[lines.end..]
            .trim_start_matches('\r')
            .strip_prefix('\n')
    {
        let start = text.len() - below.len();
        lines.end = line_around(text, &(start..start)).end;
    }
    lines
}
