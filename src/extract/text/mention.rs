//! References as words in running text: own images anywhere, and others by their shape.

use std::cell::LazyCell;
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::writes;
use crate::extract::candidate::Candidate;
use crate::extract::classify::Category;
use crate::extract::lex::prose::Prose;
use crate::extract::lex::{shape, shell, variables};
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::Traced;
use crate::words::WORDS;

/// Where a word is cut. The longest reference, with a host that DNS allows, has 780 bytes.
const MAX_WORD: usize = 1000;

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
        } else if WORDS.credential_name.has(name) {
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
    let prose = LazyCell::new(|| Prose::of(all, true));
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
        let span = start..start + word.len();
        let mut around = shell::continued_line(all, &span);
        if sink.category == Category::Doc {
            let sentence = prose.sentence(span.clone()).span;
            let is_one_line = around == shell::line_around(all, &span);
            around = if is_one_line {
                sentence.start..span.end
            } else {
                around
            };
        } else if is_in_comment(&all[shell::line_around(all, &span).start..start]) {
            continue;
        }
        if !writes::is_writing_at(&all[around.clone()], start - around.start) {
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
    rest.starts_with(['"', '\'']) && word.ends_with(['-', ':'])
}

/// Whether `rest` shows the word before it to be the front of something else: a pattern such as
/// `v1\.1` or `v1.1.?`, a version with build metadata, a string that code appends to, or a word that the next line continues.
fn goes_on(rest: &str) -> bool {
    static SEQUEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^(?:["'] ?\+|\\+[.d]|\\\r?\n[A-Za-z0-9._-]|\.[?(+]|\.\\d|[+~?][A-Za-z0-9]|\?\?)"#,
        )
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

/// Whether a comment opens in `before`, which is the start of a line.
fn is_in_comment(before: &str) -> bool {
    let opening = before.trim_start();
    opening.starts_with('#')
        || opening.starts_with("//")
        || before.contains(" # ")
        || before.contains(" // ")
}
