//! Parsing one document into a flat list of nodes.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError};

use super::alias::{AliasLimit, MAX_REPEATED_TEXT};
use crate::source::Traced;

/// Whatever walks a tree recurses, so this bounds its stack.
pub const MAX_NESTING: usize = 256;

/// How often the readers together may take one scalar.
const READS_OF_A_SCALAR: usize = 4;

/// A guess at how much text a node takes, so that most documents need one allocation.
const BYTES_PER_NODE: usize = 12;
/// A large document may be one long scalar, so its list starts no larger than this.
const MAX_RESERVED_NODES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum YamlError {
    #[error("{message}")]
    Syntax { message: String, offset: usize },
    #[error("it is nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
}

/// One parsed document, read through [`Node`](super::Node)s.
///
/// Its spans are offsets into the [`Traced`] text that it was parsed from. That may be a fence or
/// a block scalar and not a file, so only a node's `spot` and `traced` lead back to a file.
pub struct Tree<'a> {
    pub(super) source: &'a Traced,
    /// In document order: a collection's first child follows it.
    pub(super) nodes: Vec<NodeData<'a>>,
    pub(super) limit_reached: Cell<Option<AliasLimit>>,
    /// How many more bytes of scalars may be copied out.
    pub(super) text_left: Cell<usize>,
}

pub(super) struct NodeData<'a> {
    pub content: Content<'a>,
    pub span: Range<usize>,
    /// The index of the first node that is not inside this one.
    pub next: usize,
}

pub(super) enum Content<'a> {
    Scalar(Cow<'a, str>, Quoting),
    Sequence,
    Mapping,
    /// The index of the anchored node. It is never copied, so no input can blow up by expansion.
    Alias(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// No quotes, so it may be a null, a boolean or a number.
    Plain,
    Single,
    Double,
    /// No quotes, but always text: a block scalar, or `!!str 1.30`.
    Verbatim,
}

impl<'a> Tree<'a> {
    /// Parses the document that lies at `range` of `source`.
    pub fn parse(source: &'a Traced, range: Range<usize>) -> Result<Self, YamlError> {
        let text = source.as_str().get(range.clone()).unwrap_or_default();
        let options = granit_parser::options! {
            flow_nesting_limit: MAX_NESTING,
            block_nesting_limit: MAX_NESTING,
        };
        let mut builder = Builder::for_text(text);
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| to_error(&error, range.start))?;
            let start = offset_of(&span.start, range.start);
            let end = offset_of(&span.end, range.start);
            builder.add(event, start..end)?;
        }
        Ok(Self {
            source,
            nodes: builder.nodes,
            limit_reached: Cell::new(None),
            text_left: Cell::new(text.len() * READS_OF_A_SCALAR + MAX_REPEATED_TEXT),
        })
    }

    /// The limit that made any read so far come back short. Ask after reading, and tell the user.
    pub fn limit_reached(&self) -> Option<AliasLimit> {
        self.limit_reached.get()
    }
}

/// Turns the parser's events into nodes.
struct Builder<'a> {
    nodes: Vec<NodeData<'a>>,
    /// The collections that have not ended yet, outermost first.
    open: Vec<usize>,
    /// The index of each anchor's node, by the parser's id for the anchor.
    anchors: HashMap<usize, usize>,
}

impl<'a> Builder<'a> {
    fn for_text(text: &str) -> Self {
        Self {
            nodes: Vec::with_capacity((text.len() / BYTES_PER_NODE).min(MAX_RESERVED_NODES)),
            open: Vec::new(),
            anchors: HashMap::new(),
        }
    }

    fn add(&mut self, event: Event<'a>, span: Range<usize>) -> Result<(), YamlError> {
        let index = self.nodes.len();
        if let Some(anchor) = event.anchor_id()
            && !event.is_alias()
        {
            self.anchors.insert(anchor, index);
        }
        match event {
            Event::Scalar {
                value, style, tag, ..
            } => {
                let quoting = match style {
                    ScalarStyle::Plain { .. } if tag.is_none() => Quoting::Plain,
                    ScalarStyle::SingleQuoted { .. } => Quoting::Single,
                    ScalarStyle::DoubleQuoted { .. } => Quoting::Double,
                    _ => Quoting::Verbatim,
                };
                self.push(Content::Scalar(value, quoting), span);
            }
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).copied().unwrap_or(index);
                self.push(Content::Alias(target), span);
            }
            Event::SequenceStart { .. } => self.open(Content::Sequence, span)?,
            Event::MappingStart { .. } => self.open(Content::Mapping, span)?,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(span.end),
            _ => {}
        }
        Ok(())
    }

    fn push(&mut self, content: Content<'a>, span: Range<usize>) {
        let next = self.nodes.len() + 1;
        self.nodes.push(NodeData {
            content,
            span,
            next,
        });
    }

    fn open(&mut self, content: Content<'a>, span: Range<usize>) -> Result<(), YamlError> {
        // The parser counts flow and block levels apart.
        if self.open.len() == MAX_NESTING {
            return Err(YamlError::TooDeep);
        }
        self.open.push(self.nodes.len());
        self.push(content, span);
        Ok(())
    }

    fn close(&mut self, end: usize) {
        if let Some(index) = self.open.pop() {
            self.nodes[index].next = self.nodes.len();
            self.nodes[index].span.end = end;
        }
    }
}

/// `base` is where the parsed text starts in its source.
fn offset_of(marker: &Marker, base: usize) -> usize {
    base + marker.byte_offset().unwrap_or(0)
}

pub(super) fn to_error(error: &ScanError, base: usize) -> YamlError {
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => YamlError::TooDeep,
        _ => YamlError::Syntax {
            message: error.info(),
            offset: offset_of(error.marker(), base),
        },
    }
}
