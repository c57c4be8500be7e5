//! A line scanner for YAML that no parser takes: templates, fragments and broken files.

use std::sync::LazyLock;

use regex::Regex;

use super::{shell, variables};
use crate::extract::PullPolicy;
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::heuristics::mention::{self, Hint};
use crate::extract::heuristics::shape;
use crate::extract::schema::split;
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::pattern;
use crate::source::{Form, Traced, lines};

/// How many lines away a sibling key is looked for. Indentation is weak evidence in text that
/// does not parse, so keys that lie far apart are not taken to belong together.
const SIBLING_REACH: usize = 12;
const TAG_OUT_OF_REACH: &str = "a `tag` that may be its own lies past the limit of 12 lines";

pub fn scan(text: &Traced, sink: &mut Sink) {
    static TEMPLATE_COMMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}"));
    for comment in TEMPLATE_COMMENT.find_iter(text.as_str()) {
        sink.claim(&text.slice(comment.range()));
    }
    let entries: Vec<Entry> = lines(text.as_str())
        .filter_map(|(_, line)| Entry::parse(line))
        .collect();
    for at in 0..entries.len() {
        let cursor = Cursor {
            text,
            entries: &entries,
            at,
        };
        scan_entry(cursor, sink);
    }
}

/// What [`scan`] adds to `sink`, for a caller that finishes the candidates itself.
pub fn candidates(text: &Traced, mut sink: Sink) -> Vec<Candidate> {
    scan(text, &mut sink);
    sink.into_candidates()
}

fn scan_entry(cursor: Cursor, sink: &mut Sink) {
    let entry = cursor.entry();
    if matches!(entry.key, "image" | "repository") {
        let Some(candidate) = reference_at(cursor) else {
            return;
        };
        if is_reference(candidate.spelling.as_str(), sink) {
            sink.add_unclaimed(candidate);
        }
    } else if let Some(hint) = setting_hint(cursor) {
        mention::scan_shapes(cursor.text, without_comment(entry.value), hint, sink);
    }
    scan_flow_mappings(cursor.text, entry.value, sink);
}

/// `None` unless the entry is an argument, a variable or a setting that may hold a reference.
fn setting_hint(cursor: Cursor) -> Option<Hint> {
    let entry = cursor.entry();
    match entry.key {
        "value" => Some(cursor.sibling("name").map_or(Hint::None, Hint::of_name)),
        "args" | "command" => Some(Hint::None),
        "" if entry.opens_item || is_image_setting(entry.value) => Some(Hint::None),
        key if shape::names_an_image(key) => Some(Hint::Image),
        _ => None,
    }
}

/// `{name: web, image: nginx}` on one line.
fn scan_flow_mappings(text: &Traced, value: &str, sink: &mut Sink) {
    static IMAGE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"[{,]\s*["']?image["']?\s*:\s*["']?([^\s"',}]+)["']?\s*[,}]"#));
    // Looking for captures allocates, and this runs for every line.
    if !IMAGE.is_match(value) {
        return;
    }
    for image in IMAGE.captures_iter(value).filter_map(|found| found.get(1)) {
        if shape::is_plausible(image.as_str()) {
            sink.add_unclaimed(Candidate::possible(&text.part(image.as_str())));
        }
    }
}

fn is_reference(spelling: &str, sink: &Sink) -> bool {
    shape::is_plausible(spelling)
        || sink.is_own(spelling)
        || has_empty_part(spelling)
        || (sink.is_for_rendered() && (has_malformed_tag(spelling) || spelling.starts_with(':')))
}

/// A good name, and after it something that no tag may be, such as `1.2.3+build` or `<nil>`.
fn has_malformed_tag(spelling: &str) -> bool {
    let mut cuts = spelling.match_indices(':').map(|(at, _)| &spelling[..at]);
    !spelling.contains("://") && cuts.any(|name| name.contains('/') && shape::is_plausible(name))
}

/// What a template renders from an empty tag or registry.
fn has_empty_part(spelling: &str) -> bool {
    spelling.ends_with(':')
        || spelling
            .strip_prefix('/')
            .is_some_and(shape::is_plausible_with_tag)
}

/// `sandbox_image = "…"` in TOML, INI or a shell script.
fn is_image_setting(line: &str) -> bool {
    let Some((name, _)) = line.split_once('=') else {
        return false;
    };
    !name.trim_end().contains(' ') && !name.starts_with('-') && shape::names_an_image(name)
}

/// What an `image` or `repository` entry spells, together with the keys beside it.
fn reference_at(cursor: Cursor) -> Option<Candidate> {
    let key = cursor.entry().key;
    // There the repository is a prefix, which is read with the `image` entry.
    if key == "repository" && cursor.filled_sibling("image").is_some() {
        return None;
    }
    let value = cursor.value()?;
    let is_bare = Layout::of(value.as_str()).is_bare();
    let mut candidate = if is_bare && let Some(tag) = cursor.filled_sibling("tag") {
        let digest = cursor.filled_sibling("digest");
        split::joined(&with_prefixes(value, cursor), Some(&tag), digest.as_ref())
    } else if is_bare && cursor.has_tag_out_of_reach() {
        Candidate {
            unresolved: Some(TAG_OUT_OF_REACH),
            ..Candidate::possible(&value)
        }
    } else if key == "image" {
        Candidate::possible(&value)
    } else {
        return None;
    };
    if is_bare && !candidate.is_split && cursor.has_sibling(&["version", "tag", "imageTag"]) {
        candidate.unresolved = Some(split::TAG_FROM_ELSEWHERE);
    }
    if let Some(policy) = cursor.filled_sibling("imagePullPolicy") {
        candidate.pull_policy = PullPolicy::written(policy.as_str());
    }
    candidate.used_at = cursor.text.part(key).first_spot().cloned();
    candidate.confidence = Confidence::Possible;
    Some(candidate)
}

/// `name` behind the repository and the registry that stand beside it.
fn with_prefixes(mut name: Traced, cursor: Cursor) -> Traced {
    if cursor.entry().key == "image"
        && let Some(repository) = cursor.filled_sibling("repository")
    {
        name = repository.joined("/", &name);
    }
    if let Some(registry) = cursor.filled_sibling("registry") {
        name = registry.joined("/", &name);
    }
    name
}

/// One line, read as `key: value`.
struct Entry<'a> {
    /// The column of the key, after any `- `.
    indent: usize,
    opens_item: bool,
    /// Empty if the line has none; the value is then all of it.
    key: &'a str,
    value: &'a str,
}

impl<'a> Entry<'a> {
    /// `None` for a blank line or a comment.
    fn parse(line: &'a str) -> Option<Self> {
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') {
            return None;
        }
        let item = content.strip_prefix("- ").map(str::trim_start);
        let content = item.unwrap_or(content);
        let (key, value) = key_and_value(content).unwrap_or(("", content));
        Some(Self {
            indent: line.len() - content.len(),
            opens_item: item.is_some(),
            key,
            value: value.trim(),
        })
    }

    /// Whether this goes on with the mapping above it, whose keys stand at `indent`.
    fn continues_mapping(&self, indent: usize) -> bool {
        self.indent > indent || (self.indent == indent && !self.opens_item)
    }
}

fn key_and_value(content: &str) -> Option<(&str, &str)> {
    let (key, value) = content.split_once(':')?;
    if !value.is_empty() && !value.starts_with([' ', '\t', '\u{a0}', '"']) {
        return None;
    }
    let key = shell::unquoted(key.trim_end());
    if key.is_empty() || !key.bytes().all(is_key_byte) {
        return None;
    }
    Some((key, value))
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

/// One entry among those around it.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a Traced,
    entries: &'a [Entry<'a>],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn entry(self) -> &'a Entry<'a> {
        &self.entries[self.at]
    }

    /// The entry's scalar, which may stand on the next line.
    fn value(self) -> Option<Traced> {
        let entry = self.entry();
        if !entry.value.is_empty() && !entry.value.starts_with(['>', '|']) {
            return Some(scalar(self.text, entry.value));
        }
        let below = self.entries.get(self.at + 1)?;
        if !below.key.is_empty() || below.opens_item || below.indent <= entry.indent {
            return None;
        }
        Some(scalar(self.text, below.value))
    }

    /// The later lines of this entry's mapping.
    fn following(self) -> impl Iterator<Item = &'a Entry<'a>> {
        let indent = self.entry().indent;
        self.entries[self.at + 1..]
            .iter()
            .take_while(move |entry| entry.continues_mapping(indent))
    }

    /// The earlier lines of this entry's mapping, nearest first.
    fn preceding(self) -> impl Iterator<Item = &'a Entry<'a>> {
        let indent = self.entry().indent;
        self.entries[..=self.at]
            .windows(2)
            .rev()
            .take_while(move |pair| pair[1].continues_mapping(indent) && pair[0].indent >= indent)
            .map(|pair| &pair[0])
    }

    /// The value of `key` in the same mapping, as it is written.
    fn sibling(self, key: &str) -> Option<&'a str> {
        let following = self.following().take(SIBLING_REACH);
        let preceding = self.preceding().take(SIBLING_REACH);
        following
            .chain(preceding)
            .find(|entry| entry.indent == self.entry().indent && entry.key == key)
            .map(|entry| entry.value)
    }

    fn has_tag_out_of_reach(self) -> bool {
        self.sibling("tag").is_none()
            && (self.has_tag_among(self.following()) || self.has_tag_among(self.preceding()))
    }

    fn has_tag_among(self, lines: impl Iterator<Item = &'a Entry<'a>>) -> bool {
        let own = self.entry();
        lines
            .filter(|entry| entry.indent == own.indent)
            // A repeated key belongs to another mapping. Stopping there also keeps this linear.
            .take_while(|entry| entry.key != own.key && entry.value != "---")
            .any(|entry| entry.key == "tag" && !scalar(self.text, entry.value).is_empty())
    }

    fn has_sibling(self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.sibling(key).is_some())
    }

    /// The scalar under `key` in the same mapping, unless it is empty.
    fn filled_sibling(self, key: &str) -> Option<Traced> {
        let value = scalar(self.text, self.sibling(key)?);
        if value.is_empty() { None } else { Some(value) }
    }
}

fn without_comment(value: &str) -> &str {
    value.split(" #").next().unwrap_or(value).trim_end()
}

fn without_anchor(value: &str) -> &str {
    match value.split_once(' ') {
        Some((first, rest)) if first.starts_with('&') => rest.trim_start(),
        _ => value,
    }
}

/// The value without its anchor, quotes, comment and JSON comma.
fn scalar(text: &Traced, value: &str) -> Traced {
    let written = without_anchor(without_comment(value).trim_end_matches(','));
    let inside = shell::unquoted(written);
    let traced = text.part(inside);
    let is_quoted = inside.len() < written.len();
    if is_quoted || variables::is_present(written) || !traced.is_one_piece() {
        return traced;
    }
    traced.with_form(Form::Plain)
}
