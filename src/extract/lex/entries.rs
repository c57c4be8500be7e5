//! YAML read line by line, for text that no parser takes: templates, fragments and broken files.

use std::ops::Range;

use super::{shell, variables};
use crate::source::{Form, Traced, lines};

/// How many lines away a sibling key is looked for. Indentation is weak evidence in text that
/// does not parse, so keys that lie far apart are not taken to belong together.
const SIBLING_REACH: usize = 12;

/// One line, read as `key: value`.
pub struct Entry<'a> {
    pub line: Range<usize>,
    /// The column of the key, after any `- `.
    indent: usize,
    pub opens_item: bool,
    /// Empty if the line has none; the value is then all of it.
    pub key: &'a str,
    pub value: &'a str,
    /// The key that holds this line's mapping or sequence. Empty at the top.
    pub parent_key: &'a str,
    /// The outermost key around this line, or its own.
    pub top_key: &'a str,
    /// The `kind` of the YAML document that this line is in.
    pub kind: &'a str,
}

/// The lines of `text` that are neither blank nor comments.
pub fn read(text: &str) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = lines(text)
        .filter_map(|(start, line)| {
            Some(Entry {
                line: start..start + line.len(),
                ..Entry::parse(line)?
            })
        })
        .collect();
    for document in entries.split_mut(Entry::ends_document) {
        nest(document);
    }
    entries
}

/// Tells each entry of one document what lies around it.
fn nest(document: &mut [Entry]) {
    let mut open: Vec<(usize, &str)> = Vec::new();
    let mut kind = "";
    for entry in document.iter_mut() {
        let depth = open.partition_point(|(indent, _)| *indent < entry.indent);
        entry.parent_key = open[..depth].last().map_or("", |(_, key)| key);
        entry.top_key = open[..depth].first().map_or(entry.key, |(_, key)| key);
        // A line with no key, such as a template's `{{ if }}`, may have any indentation.
        if !entry.key.is_empty() {
            open.truncate(depth);
            open.push((entry.indent, entry.key));
        }
        if depth == 0 && entry.key == "kind" {
            kind = entry.scalar();
        }
    }
    for entry in document {
        entry.kind = kind;
    }
}

impl<'a> Entry<'a> {
    /// `None` for a blank line or a comment.
    pub fn parse(line: &'a str) -> Option<Self> {
        let content = line.trim_start();
        if content.is_empty() || content.starts_with('#') {
            return None;
        }
        let item = content.strip_prefix("- ").map(str::trim_start);
        let content = item.unwrap_or(content);
        let (key, value) = key_and_value(content).unwrap_or(("", content));
        Some(Self {
            line: 0..line.len(),
            indent: line.len() - content.len(),
            opens_item: item.is_some(),
            key,
            value: value.trim(),
            parent_key: "",
            top_key: "",
            kind: "",
        })
    }

    /// Whether it parts two YAML documents, as `---` and a Markdown fence do.
    pub fn ends_document(&self) -> bool {
        self.key.is_empty()
            && ["---", "```", "~~~"]
                .iter()
                .any(|mark| self.value.starts_with(mark))
    }

    /// The value without its anchor, quotes, comment and JSON comma.
    pub fn scalar(&self) -> &'a str {
        shell::unquoted(self.written_scalar())
    }

    pub fn without_comment(&self) -> &'a str {
        self.value.split(" #").next().unwrap_or_default().trim_end()
    }

    fn written_scalar(&self) -> &'a str {
        let value = self.without_comment().trim_end_matches(',');
        match value.split_once(' ') {
            Some((anchor, rest)) if anchor.starts_with('&') => rest.trim_start(),
            _ => value,
        }
    }

    /// The scalar as a part of `text`, which this entry was read from.
    fn traced(&self, text: &Traced) -> Traced {
        let (written, traced) = (self.written_scalar(), text.part(self.scalar()));
        let is_quoted = traced.as_str().len() < written.len();
        if is_quoted || variables::is_present(written) || !traced.is_one_piece() {
            return traced;
        }
        traced.with_form(Form::Plain)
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
    let is_key_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte);
    (!key.is_empty() && key.bytes().all(is_key_byte)).then_some((key, value))
}

/// One entry among those around it.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a Traced,
    pub entries: &'a [Entry<'a>],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// On the line of `text` that holds `offset`, unless that is blank or a comment.
    pub fn at(text: &'a Traced, entries: &'a [Entry<'a>], offset: usize) -> Option<Self> {
        let at = entries.partition_point(|entry| entry.line.end <= offset);
        entries
            .get(at)?
            .line
            .contains(&offset)
            .then_some(Self { text, entries, at })
    }

    pub fn entry(self) -> &'a Entry<'a> {
        &self.entries[self.at]
    }

    /// The entry's scalar, which may stand on the next line.
    pub fn value(self) -> Option<Traced> {
        let entry = self.entry();
        if !entry.value.is_empty() && !entry.value.starts_with(['>', '|']) {
            return Some(entry.traced(self.text));
        }
        let below = self.entries.get(self.at + 1)?;
        if !below.key.is_empty() || below.opens_item || below.indent <= entry.indent {
            return None;
        }
        Some(below.traced(self.text))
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

    /// The other entries of this mapping, up to `reach` lines away on each side.
    pub fn siblings(self, reach: usize) -> impl Iterator<Item = &'a Entry<'a>> {
        let near = self
            .following()
            .take(reach)
            .chain(self.preceding().take(reach));
        near.filter(move |entry| entry.indent == self.entry().indent)
    }

    pub fn sibling(self, key: &str) -> Option<&'a Entry<'a>> {
        self.siblings(SIBLING_REACH).find(|entry| entry.key == key)
    }

    /// The scalar under `key` in the same mapping, unless it is empty.
    pub fn filled_sibling(self, key: &str) -> Option<Traced> {
        Some(self.sibling(key)?.traced(self.text)).filter(|value| !value.is_empty())
    }

    pub fn has_tag_out_of_reach(self) -> bool {
        self.sibling("tag").is_none()
            && (self.has_tag_among(self.following()) || self.has_tag_among(self.preceding()))
    }

    fn has_tag_among(self, lines: impl Iterator<Item = &'a Entry<'a>>) -> bool {
        let own = self.entry();
        lines
            .filter(|entry| entry.indent == own.indent)
            // A repeated key belongs to another mapping. Stopping there also keeps this linear.
            .take_while(|entry| entry.key != own.key && !entry.ends_document())
            .any(|entry| entry.key == "tag" && !entry.scalar().is_empty())
    }
}
