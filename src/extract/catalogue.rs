//! Files that show several releases of one image, of which none is then "the current one".

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::classify::{Category, FileKind, Syntax};
use super::pin::Pin;
use super::table;
use crate::image::{Line, Repository, VersionTag, is_one_off_build, without_v};
use crate::pattern;
use crate::source::Document;
use crate::words::WORDS;

/// How many lines above and below a reference can hold the version that it is offered under.
const ABOVE: usize = 4;
const BELOW: usize = 2;

/// `pins` are those of `document`.
pub fn mark(pins: &mut [Pin], document: &Document, file: FileKind, own: &[Repository]) {
    let entries = match file.category {
        _ if pins.len() < 2 => return,
        Category::Deploy => offered(pins, document, file.syntax, own),
        Category::Doc => shown(pins, document, own),
        Category::Script | Category::Source => return,
    };
    for index in entries {
        pins[index].details_mut().is_in_catalogue = true;
    }
}

/// In a deploy file, the own images of which it offers several releases, each under its version.
fn offered(pins: &[Pin], document: &Document, syntax: Syntax, own: &[Repository]) -> Vec<usize> {
    let mut offered: HashMap<&Repository, (HashSet<&str>, Vec<usize>)> = HashMap::new();
    for (index, pin) in pins.iter().enumerate() {
        let Some((repository, tag)) = own_release(pin, own) else {
            continue;
        };
        let mut near = pin.place.line.saturating_sub(ABOVE)..=pin.place.line + BELOW;
        // A list would come to hold one line several times.
        if syntax == Syntax::List || near.any(|number| heads(document.line(number), tag)) {
            let (tags, entries) = offered.entry(repository).or_default();
            tags.insert(without_variant(tag));
            entries.push(index);
        }
    }
    let several = offered.into_values().filter(|(tags, _)| tags.len() > 1);
    several.flat_map(|(_, entries)| entries).collect()
}

/// In a doc, the images of which it shows several releases. Own images are released together, so
/// one of them speaks for all.
fn shown(pins: &[Pin], document: &Document, own: &[Repository]) -> Vec<usize> {
    let mut shown: HashMap<&Repository, Shown> = HashMap::new();
    for pin in pins.iter().filter(|pin| pin.mark.is_none()) {
        if let Some(image) = pin.image() {
            let is_in_table = table::is_row(document.line(pin.place.line));
            let tag = pin.tag().unwrap_or("latest");
            shown
                .entry(&image.repository)
                .or_default()
                .add(tag, is_in_table);
        }
    }
    shown.retain(|_, shown| shown.is_several());
    let has_own = own.iter().any(|name| shown.contains_key(name));
    let is_entry = |name: &Repository| shown.contains_key(name) || (has_own && own.contains(name));
    (0..pins.len())
        .filter(|index| {
            pins[*index]
                .image()
                .is_some_and(|image| is_entry(&image.repository))
        })
        .collect()
}

/// What a doc has shown of one image so far.
#[derive(Default)]
struct Shown {
    lines: HashSet<Line>,
    patches: HashSet<u32>,
    has_version_in_table: bool,
    has_word_in_table: bool,
}

impl Shown {
    fn add(&mut self, tag: &str, is_in_table: bool) {
        let version = VersionTag::parse(tag);
        if is_in_table {
            let is_word = tag
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-');
            self.has_version_in_table |= version.is_some();
            self.has_word_in_table |=
                version.is_none() && is_word && !WORDS.placeholder_tag.has(tag);
        }
        if let Some(version) = version
            && !is_one_off_build(tag)
        {
            self.lines.insert(version.line);
            self.patches.extend(version.patch);
        }
    }

    /// `v1.34` beside `v1.34.2` is one release. In a table, `latest` beside a version is another.
    fn is_several(&self) -> bool {
        self.lines.len() > 1
            || self.patches.len() > 1
            || (self.has_version_in_table && self.has_word_in_table)
    }
}

fn own_release<'a>(pin: &'a Pin, own: &[Repository]) -> Option<(&'a Repository, &'a str)> {
    let image = pin
        .image()
        .filter(|image| own.contains(&image.repository))?;
    let tag = pin.tag()?;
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
