//! The YAML around a mention, read line by line, since it may lie in a template or a doc.

use std::ops::Range;

use super::mention::Mention;
use crate::source::lines;

/// `key: value` on one line.
pub struct Entry<'a> {
    pub key: &'a str,
    pub value: &'a str,
    /// Where the key starts.
    column: usize,
    starts_item: bool,
}

impl<'a> Entry<'a> {
    pub fn on(line: &'a str) -> Option<Self> {
        let content = line.trim_start_matches([' ', '-']);
        let column = line.len() - content.len();
        let (key, value) = content.split_once(':')?;
        let value = value.split(" #").next().unwrap_or_default();
        let padding = [' ', '"', '\'', ',', '{', '}'];
        Some(Self {
            key: key.trim_matches(padding),
            value: value.trim_matches(padding),
            column,
            starts_item: line[..column].contains('-'),
        })
    }
}

/// The other keys of the mapping in which `mention` is a value.
pub fn siblings<'a>(mention: &Mention<'a>) -> Vec<Entry<'a>> {
    if let Some((_, flow)) = mention.before().rsplit_once('{') {
        let rest = mention.after().split('}').next().unwrap_or_default();
        return flow
            .split(',')
            .chain(rest.split(','))
            .filter_map(Entry::on)
            .collect();
    }
    let Some(own) = Entry::on(mention.line()) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    if !own.starts_item {
        for entry in mention.lines_above().filter_map(content) {
            let (column, starts_item) = (entry.column, entry.starts_item);
            if column == own.column {
                entries.push(entry);
            }
            if column < own.column || (column == own.column && starts_item) {
                break;
            }
        }
    }
    for entry in mention.lines_below().filter_map(content) {
        if entry.column < own.column || (entry.column == own.column && entry.starts_item) {
            break;
        }
        if entry.column == own.column {
            entries.push(entry);
        }
    }
    entries
}

fn content(line: &str) -> Option<Entry<'_>> {
    if line.trim_start().starts_with('#') {
        return None;
    }
    Entry::on(line)
}

/// The YAML documents of `text`, which may be a doc with fences.
pub fn objects(text: &str) -> Vec<Range<usize>> {
    let mut objects = Vec::new();
    let mut start = 0;
    for (offset, line) in lines(text) {
        if ["---", "```", "~~~"]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark))
        {
            objects.push(start..offset);
            start = offset;
        }
    }
    objects.push(start..text.len());
    objects
}
