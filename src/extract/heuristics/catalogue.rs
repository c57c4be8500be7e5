//! Deploy files that offer several releases of an own image, and say which is which.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::{Occurrence, Syntax};
use crate::image::{Repository, VersionTag, without_v};
use crate::pattern;
use crate::source::lines;

/// How many lines above and below a reference can hold the version that it is offered under.
const ABOVE: usize = 4;
const BELOW: usize = 2;

/// `occurrences` are those of the one file that holds `text`.
pub fn mark(occurrences: &mut [Occurrence], text: &str, syntax: Syntax, own: &[Repository]) {
    let versioned: Vec<_> = occurrences
        .iter()
        .enumerate()
        .filter_map(|(index, found)| Some((index, own_release(found, own)?)))
        .collect();
    if versioned.len() < 2 {
        return;
    }
    let lines: Vec<&str> = lines(text).map(|(_, line)| line).collect();
    let mut offered: HashMap<&Repository, (HashSet<&str>, Vec<usize>)> = HashMap::new();
    for (index, (repository, tag)) in versioned {
        let at = occurrences[index].place.line.saturating_sub(1);
        let near = lines.get(at.saturating_sub(ABOVE)..lines.len().min(at + BELOW + 1));
        // A list would come to hold one line several times.
        if syntax == Syntax::List || near.unwrap_or_default().iter().any(|line| heads(line, tag)) {
            let (tags, entries) = offered.entry(repository).or_default();
            tags.insert(without_variant(tag));
            entries.push(index);
        }
    }
    let several = offered.into_values().filter(|(tags, _)| tags.len() > 1);
    let entries: Vec<usize> = several.flat_map(|(_, entries)| entries).collect();
    for index in entries {
        occurrences[index]
            .details
            .get_or_insert_default()
            .is_in_catalogue = true;
    }
}

fn own_release<'a>(found: &'a Occurrence, own: &[Repository]) -> Option<(&'a Repository, &'a str)> {
    let image = found
        .image()
        .filter(|image| own.contains(&image.repository))?;
    let tag = image.tag.as_ref()?.as_str();
    VersionTag::parse(tag).map(|_| (&image.repository, without_v(tag)))
}

fn without_variant(tag: &str) -> &str {
    tag.split('-').next().unwrap_or(tag)
}

/// Whether `line` has the version of `tag`, or its line, as a key or as a `version` or `name`.
fn heads(line: &str, tag: &str) -> bool {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^[ \t{-]*["']?(?:v?([0-9]+\.[0-9.]+)["']?[ \t]*[:=]"#,
            r#"|(?:version|name|release)["']?[ \t]*[:=][ \t]*["']?(?:[A-Za-z._-]*[._-])?v?([0-9]+\.[0-9.]*[0-9]))"#,
        ))
    });
    // Captures are slow, and most lines have no version at all.
    HEADING.is_match(line)
        && HEADING.captures(line).is_some_and(|parts| {
            let (_, [version]) = parts.extract();
            format!("{}.", without_variant(tag)).starts_with(&format!("{version}."))
        })
}
