//! A line scanner for YAML that no parser takes: templates, fragments and broken files.

use std::sync::LazyLock;

use regex::Regex;

use super::{shell, variables};
use crate::extract::PullPolicy;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::{mention, shape};
use crate::extract::schema::split;
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::pattern;
use crate::source::{Form, Traced, lines};

/// How many lines away a sibling key is looked for.
const SIBLING_REACH: usize = 12;

struct Entry<'a> {
    indent: usize,
    opens_item: bool,
    key: &'a str,
    value: &'a str,
}

pub fn scan(text: &Traced, sink: &mut Sink) {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}"));
    static FLOW_IMAGE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"[{,]\s*["']?image["']?\s*:\s*["']?([^\s"',}]+)["']?\s*[,}]"#));
    for comment in COMMENT.find_iter(text.as_str()) {
        sink.claim(&text.slice(comment.range()));
    }
    let live = lines(text.as_str())
        .map(|(_, line)| line)
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let entries: Vec<Entry> = live.map(entry).collect();
    for (at, entry) in entries.iter().enumerate() {
        match entry.key {
            "image" | "repository" => {
                let Some(candidate) = image(text, &entries, at) else {
                    continue;
                };
                let spelling = candidate.spelling.as_str();
                // A template rendered it with an empty tag or registry.
                let is_cut = spelling.ends_with(':')
                    || spelling
                        .strip_prefix('/')
                        .is_some_and(shape::is_plausible_with_tag);
                if shape::is_plausible(spelling) || sink.is_own(spelling) || is_cut {
                    sink.add_unclaimed(candidate);
                }
            }
            key if matches!(key, "value" | "args" | "command")
                || (key.is_empty() && entry.opens_item)
                || shape::names_an_image(key) =>
            {
                let names_image = |name: &str| shape::names_an_image(name);
                let hint = names_image(key)
                    || (key == "value" && sibling(&entries, at, "name").is_some_and(names_image));
                mention::scan_shapes(text, without_comment(entry.value), hint, sink);
            }
            // `sandbox_image = "…"` in TOML, INI or a shell script.
            "" if entry
                .value
                .split_once('=')
                .is_some_and(|(name, _)| is_image_setting(name)) =>
            {
                mention::scan_shapes(text, without_comment(entry.value), false, sink);
            }
            _ => {}
        }
        for found in FLOW_IMAGE
            .captures_iter(entry.value)
            .filter_map(|found| found.get(1))
        {
            if shape::is_plausible(found.as_str()) {
                sink.add_unclaimed(Candidate::possible(&text.part(found.as_str())));
            }
        }
    }
}

/// What the `image` or `repository` entry at `at` spells, with the keys beside it.
fn image(text: &Traced, entries: &[Entry], at: usize) -> Option<Candidate> {
    let entry = &entries[at];
    let beside = |key: &str| {
        Some(scalar(text, sibling(entries, at, key)?)).filter(|value| !value.as_str().is_empty())
    };
    let below = entries
        .get(at + 1)
        .filter(|next| next.key.is_empty() && !next.opens_item && next.indent > entry.indent);
    let is_below = entry.value.is_empty() || entry.value.starts_with(['>', '|']);
    let value = scalar(text, if is_below { below?.value } else { entry.value });
    let is_bare = Layout::of(value.as_str()).is_bare();
    let is_image = entry.key == "image";
    let mut candidate = match is_bare.then(|| beside("tag")).flatten() {
        _ if !is_image && beside("image").is_some() => return None,
        Some(tag) => {
            let prefixes = [
                beside("registry"),
                beside("repository").filter(|_| is_image),
            ]
            .into_iter()
            .flatten();
            let name = prefixes.rfold(value, |name, prefix| prefix.joined("/", &name));
            split::joined(&name, Some(&tag), beside("digest").as_ref())
        }
        None if is_image => Candidate::possible(&value),
        None => return None,
    };
    if is_bare
        && !candidate.is_split
        && ["version", "tag", "imageTag"]
            .iter()
            .any(|key| sibling(entries, at, key).is_some())
    {
        candidate.unresolved = Some("a template or an operator supplies the tag");
    }
    candidate.pull_policy = beside("imagePullPolicy")
        .map(|policy| PullPolicy::written(policy.as_str()))
        .unwrap_or_default();
    Some(Candidate {
        user: text.part(entry.key).spots().next().cloned(),
        is_certain: false,
        ..candidate
    })
}

fn is_image_setting(name: &str) -> bool {
    !name.trim_end().contains(' ') && !name.starts_with('-') && shape::names_an_image(name)
}

fn entry(line: &str) -> Entry<'_> {
    let content = line.trim_start();
    let item = content.strip_prefix("- ").map(str::trim_start);
    let rest = item.unwrap_or(content);
    let is_key = |key: &str| {
        !key.is_empty()
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    };
    let pair = rest
        .split_once(':')
        .filter(|(_, value)| value.is_empty() || value.starts_with([' ', '\t', '\u{a0}', '"']));
    let pair = pair
        .map(|(key, value)| (shell::unquoted(key.trim_end()), value))
        .filter(|(key, _)| is_key(key));
    let (key, value) = pair.unwrap_or((&rest[..0], rest));
    Entry {
        indent: line.len() - rest.len(),
        opens_item: item.is_some(),
        key,
        value: value.trim(),
    }
}

fn sibling<'a>(entries: &[Entry<'a>], at: usize, key: &str) -> Option<&'a str> {
    let indent = entries[at].indent;
    let after = entries[at + 1..]
        .iter()
        .take_while(|entry| entry.indent > indent || (entry.indent == indent && !entry.opens_item));
    let before = entries[..=at].windows(2).rev().take_while(|pair| {
        pair[0].indent >= indent && !(pair[1].opens_item && pair[1].indent == indent)
    });
    let mut near = after
        .take(SIBLING_REACH)
        .chain(before.take(SIBLING_REACH).map(|pair| &pair[0]));
    near.find(|entry| entry.indent == indent && entry.key == key)
        .map(|entry| entry.value)
}

fn without_comment(value: &str) -> &str {
    value.split(" #").next().unwrap_or(value).trim_end()
}

/// The value without its anchor, quotes, comment and JSON comma.
fn scalar(text: &Traced, value: &str) -> Traced {
    let value = without_comment(value).trim_end_matches(',');
    let value = value
        .strip_prefix('&')
        .and_then(|rest| rest.split_once(' '))
        .map_or(value, |(_, rest)| rest.trim_start());
    let inside = shell::unquoted(value);
    let traced = text.part(inside);
    let is_plain =
        inside.len() == value.len() && !variables::is_present(value) && traced.spots().count() == 1;
    if is_plain {
        traced.with_form(Form::Plain)
    } else {
        traced
    }
}
