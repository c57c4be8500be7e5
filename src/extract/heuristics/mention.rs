//! References as words in running text: own images anywhere, and others by their shape.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::{command, shape};
use crate::extract::Role;
use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::extract::syntax::variables;
use crate::pattern;
use crate::source::Traced;

/// Where a word is cut. The longest reference, with a host that DNS allows, has 780 bytes.
const MAX_WORD: usize = 1000;
/// How many bytes on each side of a mention are read for a comment sign or a command, which
/// keeps a minified file linear. A mention counts if they show neither.
const MAX_CONTEXT: usize = 1000;

/// What the key, flag or variable that holds some text says about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    None,
    /// It is called an image, so a less telling shape will do.
    Image,
    /// It is called a password or the like, so it is no reference whatever its shape.
    Credential,
}

impl Hint {
    pub fn of_name(name: &str) -> Self {
        if shape::names_an_image(name) {
            Self::Image
        } else if shape::names_a_credential(name) {
            Self::Credential
        } else {
            Self::None
        }
    }
}

/// Finds each word of `part`, which is borrowed from `text`, that is a reference by its shape or
/// by the name that it is assigned to.
pub fn scan_shapes(text: &Traced, part: &str, hint: Hint, sink: &mut Sink) {
    let mut rest = part;
    let mut previous = "";
    while let Some(start) = rest.bytes().position(is_word_byte) {
        let (gap, from_word) = rest.split_at(start);
        let word = first_word(from_word);
        if let Some(reference) = tagged_part(word, gap)
            && !goes_on(&from_word[word.len()..])
        {
            let hint = match hint {
                Hint::None if is_assignment(previous, gap) => Hint::of_name(previous),
                hint => hint,
            };
            let candidate = Candidate::possible(&text.part(reference));
            if has_shape(candidate.spelling.as_str(), hint) {
                sink.add_unclaimed(candidate);
            }
        }
        previous = word;
        rest = &from_word[word.len().max(1)..];
    }
}

/// The part of `word` that may be a reference with a tag or digest. `gap` comes before the word.
fn tagged_part<'a>(mut word: &'a str, gap: &str) -> Option<&'a str> {
    // `${NAME:-default}` reads as one word up to its closing brace.
    if gap.ends_with('{')
        && let Some((_, default)) = word.split_once(":-")
    {
        word = default;
    }
    let word = word.strip_prefix("docker://").unwrap_or(word);
    let continues_gap = gap.ends_with(['$', '\\', '~', '+']);
    if continues_gap || !word.contains([':', '@']) {
        return None;
    }
    Some(word)
}

/// Whether what follows `name` and `gap` is its value: `NAME=value` or `--name value`.
fn is_assignment(name: &str, gap: &str) -> bool {
    gap.contains('=') || (name.starts_with("--") && gap.trim_matches([' ', '"', '\'']).is_empty())
}

fn has_shape(spelling: &str, hint: Hint) -> bool {
    match hint {
        Hint::Credential => false,
        _ if shape::is_unmistakable(spelling) => true,
        Hint::Image => shape::is_plausible_with_tag(spelling) && shape::stands_alone(spelling),
        Hint::None => false,
    }
}

/// Finds each own image's name that a tag or digest follows.
pub fn scan_own(text: &Traced, sink: &mut Sink) {
    for repository in sink.own {
        // A single word, such as `nginx`, says too little.
        let short = repository.familiar();
        if short.contains('/') && short != repository.as_str() {
            scan_name(text, short, sink);
        }
        scan_name(text, repository.as_str(), sink);
    }
}

fn scan_name(text: &Traced, name: &str, sink: &mut Sink) {
    let all = text.as_str();
    for start in memmem::find_iter(all.as_bytes(), name) {
        let mut origins = text.origins(start..start + name.len());
        if origins.any(|(spot, _)| sink.is_claimed(&spot)) {
            continue;
        }
        let word = first_word(&all[start..]);
        let after_name = word.get(name.len()..).unwrap_or_default();
        if !after_name.starts_with([':', '@'])
            || !is_word_start(&all[..start])
            || goes_on(&all[start + word.len()..])
        {
            continue;
        }
        let is_commented_out = sink.role != Role::Doc && is_in_comment(all.as_bytes(), start);
        if !is_commented_out && !is_in_writing_command(all.as_bytes(), start) {
            sink.add(Candidate::possible(&text.part(word)));
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-:/@".contains(&byte)
}

/// The reference that starts `text`, with any variable or placeholder in it, and without the
/// punctuation after it. Cutting at `<` or `{` instead would leave a false tag.
fn first_word(text: &str) -> &str {
    let mut end = 0;
    while end < MAX_WORD
        && let Some(&byte) = text.as_bytes().get(end)
    {
        if is_word_byte(byte) {
            end += 1;
            continue;
        }
        let (word, rest) = text.split_at(end);
        if rest.starts_with(['$', '{']) {
            end += variables::length(rest).max(1);
        } else if expects_more(word) && opens_placeholder(rest) {
            end += 1;
        } else if rest.starts_with('…') {
            end += '…'.len_utf8();
        } else {
            break;
        }
    }
    let (word, rest) = text.split_at(end);
    if is_unfinished(word, rest) {
        return word;
    }
    word.trim_end_matches(['.', ':', '_'])
}

/// Whether `word` ends where a part of a reference has to follow.
fn expects_more(word: &str) -> bool {
    word.ends_with([':', '/', '-', '.', '_', '@']) || word.ends_with(":v")
}

/// `<tag>`, `[tag]`, `*` or `%s`, but not the markup that may close a sentence.
fn opens_placeholder(text: &str) -> bool {
    let is_markup = ["</", "<br", "**"]
        .iter()
        .any(|markup| text.starts_with(markup));
    text.starts_with(['<', '[', '*', '%']) && !is_markup
}

/// Whether the punctuation that ends `word` stands for more: an ellipsis, a `__BLANK__`, or a
/// string that code appends to.
fn is_unfinished(word: &str, rest: &str) -> bool {
    if word.ends_with("...") || word.ends_with("__") {
        return true;
    }
    let Some(after_quote) = rest.strip_prefix(['"', '\'']) else {
        return false;
    };
    word.ends_with(['-', ':']) || after_quote.starts_with(" + ") || after_quote.starts_with('+')
}

/// Whether `rest` shows the word before it to be the front of something else: a pattern such as
/// `v1\.1` or `v1.1.?`, a version with build metadata, or a word that the next line continues.
fn goes_on(rest: &str) -> bool {
    static SEQUEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:\\+[.d]|\\\r?\n[A-Za-z0-9._-]|\.[?(+]|\.\\d|[+~?][A-Za-z0-9]|\?\?)")
    });
    SEQUEL.is_match(rest)
}

/// Whether a name that follows `before` starts there, and is not the end of a longer one.
fn is_word_start(before: &str) -> bool {
    let is_joined = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "._-/".contains(c));
    // A variable's default, a transport, an escaped line break, and Markdown's emphasis.
    let openers = [":-", "docker://", "\\n", " _"];
    !is_joined || openers.iter().any(|opener| before.ends_with(opener))
}

fn is_in_comment(text: &[u8], offset: usize) -> bool {
    let context = &text[offset.saturating_sub(MAX_CONTEXT)..offset];
    let before = String::from_utf8_lossy(&context[last_line_start(context)..]);
    let opening = before.trim_start();
    opening.starts_with('#')
        || opening.starts_with("//")
        || before.contains(" # ")
        || before.contains(" // ")
}

/// Whether `offset` lies in a command, which may have begun on an earlier line, that builds,
/// pushes or edits what it names.
fn is_in_writing_command(text: &[u8], offset: usize) -> bool {
    let context_start = offset.saturating_sub(MAX_CONTEXT);
    let behind = &text[context_start..offset];
    let mut start = last_line_start(behind);
    while behind[..start].trim_ascii_end().ends_with(b"\\") {
        start = last_line_start(&behind[..start - 1]);
    }
    let start = context_start + start;

    let ahead = &text[offset..text.len().min(offset + MAX_CONTEXT)];
    let end = offset + memchr::memchr(b'\n', ahead).unwrap_or(ahead.len());
    command::is_writing_at(&String::from_utf8_lossy(&text[start..end]), offset - start)
}

fn last_line_start(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)
}
