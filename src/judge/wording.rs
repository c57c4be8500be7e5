//! How a name looks. This is the weakest evidence, so it matches only whole parts of a name.

use crate::extract::is_unknown_word;
use crate::image::{ImageRef, Repository, is_example_host, without_v};
use crate::words::WORDS;

/// Whether `text`, which is no valid reference, has a blank to fill in: `<your-repo>/app`, `app:{version}`, `IMAGE`.
pub fn has_blank(text: &str) -> bool {
    // Go prints these for a template's mistake.
    if text.contains("<nil>") || text.contains("{{") {
        return false;
    }
    let has_brackets = |(open, close): (char, char)| {
        text.contains(open) && text.matches(open).count() == text.matches(close).count()
    };
    let is_constant = |part: &str| part.contains('_') && is_in_capitals(part);
    [('<', '>'), ('{', '}'), ('[', ']')]
        .into_iter()
        .any(has_brackets)
        || is_in_capitals(text)
        || text.contains("...")
        || text.contains('…')
        || WORDS.blank_word.has(text)
        || text.split(['/', ':', '.', '@']).any(is_constant)
        || text
            .split(['/', ':'])
            .any(|part| WORDS.placeholder_name.has(part))
}

/// `text` is the reference as it is written, since a parsed host has lost its capitals.
pub fn has_placeholder_host(text: &str) -> bool {
    Repository::written_host(text)
        .is_some_and(|host| WORDS.blank_word.has(host) || host.starts_with("your-"))
}

pub fn has_placeholder_path(name: &Repository) -> bool {
    name.path()
        .split('/')
        .any(|segment| WORDS.placeholder_name.has(segment))
}

/// `TAG`, `v1.x`, `set-by-chartpress`, or a digest of zeros.
pub fn has_placeholder_version(image: &ImageRef) -> bool {
    if let Some(digest) = &image.digest {
        return digest
            .as_str()
            .split_once(':')
            .is_some_and(|(_, hex)| hex.bytes().all(|digit| digit == b'0'));
    }
    image
        .tag
        .as_ref()
        .map(|tag| tag.as_str())
        .is_some_and(|tag| {
            let number = without_v(tag);
            is_in_capitals(number)
                || tag.contains("...")
                || has_wildcard(number)
                || WORDS.placeholder_tag.has(tag)
                || WORDS.blank_word.has(tag)
        })
}

/// Whether a doc's or a sample's author made the name up. In a deploy file it would be a real one.
pub fn is_made_up(name: &Repository, text: &str) -> bool {
    let is_made_up_segment = |segment: &str| {
        WORDS
            .made_up_name
            .has(segment.trim_end_matches(|c: char| c.is_ascii_digit()))
            || is_possessive(segment)
    };
    is_unknown_word(name.familiar())
        || is_made_up_host(name.host())
        || has_placeholder_host(text)
        || has_placeholder_path(name)
        || name.path().split('/').any(is_made_up_segment)
}

pub fn is_made_up_host(host: &str) -> bool {
    is_example_host(host) || WORDS.made_up_host.has(host) || host.split('.').any(is_possessive)
}

pub fn is_made_up_tag(tag: &str) -> bool {
    WORDS.made_up_tag.has(tag) || is_possessive(tag)
}

/// `my`, `my-web` and `yourusername`, but not `mysql`.
fn is_possessive(word: &str) -> bool {
    let mut cuts = (1..=word.len()).filter_map(|at| word.split_at_checked(at));
    let starts_with_noun = |rest: &str| {
        (1..=rest.len()).any(|end| {
            rest.get(..end)
                .is_some_and(|noun| WORDS.made_up_noun.has(noun))
        })
    };
    cuts.find(|(start, _)| WORDS.possessive.has(start))
        .is_some_and(|(_, rest)| !rest.starts_with(char::is_alphanumeric) || starts_with_noun(rest))
}

fn is_in_capitals(text: &str) -> bool {
    let text = text.strip_prefix('v').unwrap_or(text);
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || b"_.-".contains(&byte))
}

/// `3.x`, `x.y.z` and `1.N.0`: a version with a letter for a number.
fn has_wildcard(version: &str) -> bool {
    let is_wildcard = |part: &str| !part.is_empty() && part.chars().all(|c| "xyznXYZN".contains(c));
    let numbers = version
        .split('-')
        .next()
        .unwrap_or(version)
        .trim_start_matches('v');
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    (numbers.contains('.') || numbers.starts_with("xx"))
        && numbers.split('.').any(is_wildcard)
        && numbers
            .split('.')
            .all(|part| is_wildcard(part) || is_number(part))
}
