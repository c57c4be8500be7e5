//! YAML and JSON as trees whose scalars keep their place. The one user of the parser crate.

mod node;
mod number;
mod scalar;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

pub use node::Node;
pub use number::number_read_back;

use crate::source::Traced;

pub const MAX_NESTING: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum YamlError {
    #[error("{message}")]
    Syntax { message: String, offset: usize },
    #[error("it is nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
}

#[derive(Clone, Copy, Debug)]
enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// Text with no quotes: a block scalar, or `!!str 1.30`.
    Verbatim,
}

#[derive(Debug)]
enum Content<'a> {
    Scalar(Cow<'a, str>, Style),
    Sequence,
    Mapping,
    /// Aliases stay links, so that no input can blow up by expansion.
    Alias(usize),
}

/// Nodes lie in document order: the first child follows its parent, and `next` skips a subtree.
struct Entry<'a> {
    content: Content<'a>,
    span: Range<usize>,
    next: usize,
}

pub struct Tree<'a> {
    source: &'a Traced,
    entries: Vec<Entry<'a>>,
}

impl<'a> Tree<'a> {
    /// Parses the document that lies at `range` of `source`.
    pub fn parse(source: &'a Traced, range: Range<usize>) -> Result<Self, YamlError> {
        let text = source.as_str().get(range.clone()).unwrap_or_default();
        let entries = full_parse(text, range.start)?;
        Ok(Self { source, entries })
    }

    /// Parses the first document of `source` that has content.
    pub fn parse_first(source: &'a Traced) -> Option<Self> {
        let mut trees =
            documents(source.as_str()).map_while(|range| Self::parse(source, range).ok());
        trees.find(|tree| tree.root().is_some_and(|root| !root.is_null()))
    }

    pub fn root(&self) -> Option<Node<'_>> {
        (!self.entries.is_empty()).then(|| Node::new(self, 0))
    }
}

/// The entries of `text`, which starts at `base` of its source.
fn full_parse(text: &str, base: usize) -> Result<Vec<Entry<'_>>, YamlError> {
    let options = granit_parser::options! {
        flow_nesting_limit: MAX_NESTING,
        block_nesting_limit: MAX_NESTING,
        emit_comments: false,
    };
    let offset = |marker: &granit_parser::Marker| base + marker.byte_offset().unwrap_or(0);
    let mut entries: Vec<Entry> = Vec::with_capacity((text.len() / 12).min(4096));
    let mut open: Vec<usize> = Vec::new();
    let mut anchors = HashMap::new();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| match error.kind() {
            ErrorKind::RecursionLimitExceeded => YamlError::TooDeep,
            _ => YamlError::Syntax {
                message: error.info(),
                offset: offset(error.marker()),
            },
        })?;
        let id = entries.len();
        let span = offset(&span.start)..offset(&span.end);
        if let Some(anchor) = event.anchor_id().filter(|_| !event.is_alias()) {
            anchors.insert(anchor, id);
        }
        let content = match event {
            Event::Scalar {
                value, style, tag, ..
            } => Content::Scalar(
                value,
                match style {
                    ScalarStyle::Plain { .. } if tag.is_none() => Style::Plain,
                    ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    _ => Style::Verbatim,
                },
            ),
            Event::SequenceStart { .. } => Content::Sequence,
            Event::MappingStart { .. } => Content::Mapping,
            Event::Alias { anchor_id, .. } => {
                Content::Alias(anchors.get(&anchor_id).copied().unwrap_or(id))
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some(parent) = open.pop() {
                    entries[parent].next = id;
                    entries[parent].span.end = span.end;
                }
                continue;
            }
            _ => continue,
        };
        if matches!(content, Content::Sequence | Content::Mapping) {
            open.push(id);
        }
        if open.len() > MAX_NESTING {
            return Err(YamlError::TooDeep);
        }
        entries.push(Entry {
            content,
            span,
            next: id + 1,
        });
    }
    Ok(entries)
}

/// The ranges of a stream's documents. Parsed apart, one bad document spoils no other.
pub fn documents(text: &str) -> impl Iterator<Item = Range<usize>> {
    let markers = |marker: &'static str| {
        let is_whole = |at: &usize| {
            text.as_bytes()
                .get(at + 4)
                .is_none_or(u8::is_ascii_whitespace)
        };
        memchr::memmem::find_iter(text.as_bytes(), marker).filter(is_whole)
    };
    let starts = markers("\n---").map(|at| before_directives(text, at + 1));
    let ends = markers("\n...")
        .map(|at| at + 4)
        .filter(|end| text[*end..].starts_with(['\r', '\n']));
    let mut cuts: Vec<usize> = starts.chain(ends).chain([text.len()]).collect();
    cuts.sort_unstable();
    cuts.into_iter()
        .scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// `%YAML` and `%TAG` lines belong to the document that follows them.
fn before_directives(text: &str, marker: usize) -> usize {
    let lines = text[..marker].split_inclusive('\n').rev();
    marker
        - lines
            .take_while(|line| line.starts_with("%YAML") || line.starts_with("%TAG"))
            .map(str::len)
            .sum::<usize>()
}
