//! A line scanner for YAML that no parser takes: templates, fragments and broken files.

use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::{Candidate, Confidence, TAG_FROM_ELSEWHERE};
use crate::extract::lex::entries::{self, Cursor};
use crate::extract::lex::{kubernetes, shape};
use crate::extract::pin::{PullPolicy, Renaming};
use crate::extract::sink::Sink;
use crate::extract::text::mention::{self, Hint};
use crate::image::Layout;
use crate::pattern;
use crate::source::Traced;

const TAG_OUT_OF_REACH: &str = "a `tag` that may be its own lies past the limit of 12 lines";

pub fn scan(text: &Traced, sink: &mut Sink) {
    static TEMPLATE_COMMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}"));
    for comment in TEMPLATE_COMMENT.find_iter(text.as_str()) {
        sink.claim(&text.slice(comment.range()));
    }
    let entries = entries::read(text.as_str());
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
    if kubernetes::holds_secrets(entry.kind, entry.top_key) {
        sink.claim(&cursor.text.part(entry.value));
        return;
    }
    if matches!(entry.key, "image" | "repository") {
        let Some(mut candidate) = reference_at(cursor) else {
            return;
        };
        if entry.key == "repository" {
            candidate.renaming = Renaming::Unknown;
        }
        let is_container =
            kubernetes::lists_containers(entry.parent_key) && !kubernetes::is_policy(entry.kind);
        if is_container && kubernetes::is_workload(entry.kind) {
            candidate.confidence = Confidence::Certain;
        }
        if is_container || is_reference(candidate.spelling.as_str(), sink) {
            sink.add_unclaimed(candidate);
        }
    } else if let Some(hint) = setting_hint(cursor) {
        mention::scan_shapes(cursor.text, entry.without_comment(), hint, sink);
    }
    scan_flow_mappings(cursor.text, entry.value, sink);
}

/// `None` unless the entry is an argument, a variable or a setting that may hold a reference.
fn setting_hint(cursor: Cursor) -> Option<Hint> {
    let entry = cursor.entry();
    match entry.key {
        "value" => Some(
            cursor
                .sibling("name")
                .map_or(Hint::None, |name| Hint::of_name(name.scalar())),
        ),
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
        || (sink.is_for_rendered && (has_malformed_tag(spelling) || spelling.starts_with(':')))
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
        Candidate::joined(&with_prefixes(value, cursor), Some(&tag), digest.as_ref())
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
    let has_version_key = || {
        ["version", "tag", "imageTag"]
            .iter()
            .any(|key| cursor.sibling(key).is_some())
    };
    if is_bare
        && !candidate.is_split
        && (has_version_key() || kubernetes::supplies_tags(cursor.entry().kind))
    {
        candidate.unresolved = Some(TAG_FROM_ELSEWHERE);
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
