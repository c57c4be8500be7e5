//! Cuts shell text into commands and words.

use super::variables;

pub fn unquoted(word: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|quote| word.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(word)
}

/// The words of each command, quotes kept. Continuations join lines; comments are left out.
pub fn commands(text: &str) -> Vec<Vec<&str>> {
    let mut commands = vec![Vec::new()];
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let line =
            &rest[..memchr::memchr(b'\n', &rest.as_bytes()[..rest.len().min(64)]).unwrap_or(0)];
        let length = match first {
            '\\' | '`' | '^' if line.trim_end().len() == 1 => line.len() + 1,
            '\n' | ';' | '|' | '&' | '(' | ')' => {
                if commands.last().is_some_and(|command| !command.is_empty()) {
                    commands.push(Vec::new());
                }
                1
            }
            '#' if !is_root_prompt(rest) => rest.find('\n').unwrap_or(rest.len()),
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                let length = word_length(rest).max(first.len_utf8());
                commands
                    .last_mut()
                    .into_iter()
                    .for_each(|command| command.push(&rest[..length]));
                length
            }
        };
        rest = &rest[length..];
    }
    commands
}

/// `# podman run …` is how Red Hat's docs show a root shell; `# docker run …` is commented out.
fn is_root_prompt(text: &str) -> bool {
    text.starts_with("# podman ")
}

fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        at += match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&' | b')' => break,
            b'\\' if matches!(bytes.get(at + 1), Some(b'\r' | b'\n')) => break,
            b'$' => variables::length(&text[at..]),
            b'{' if bytes.get(at + 1) == Some(&b'{') => variables::length(&text[at..]),
            b'"' | b'\'' => {
                let line = bytes[at + 1..]
                    .iter()
                    .take(4096)
                    .take_while(|byte| **byte != b'\n');
                line.into_iter()
                    .position(|other| *other == byte)
                    .map_or(1, |inside| inside + 2)
            }
            _ => 1,
        };
    }
    at
}
