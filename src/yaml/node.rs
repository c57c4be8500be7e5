//! Reading a parsed tree.

use std::ops::Range;

use super::{Content, Entry, Style, Tree, scalar};
use crate::source::{Form, Spot, Traced};

/// How many mappings one lookup follows through `<<`, which bounds merge bombs.
const MAX_MERGES: usize = 32;
/// Bounds on what one alias brings in, since a file can repeat it without end.
const MAX_MERGED_PAIRS: usize = 512;
const MAX_ALIASED_TEXT: usize = 4096;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    id: usize,
}

impl<'a> Node<'a> {
    pub(super) fn new(tree: &'a Tree<'a>, id: usize) -> Self {
        Self { tree, id }
    }

    pub fn is_alias(self) -> bool {
        matches!(self.entry().content, Content::Alias(_))
    }

    pub fn is_mapping(self) -> bool {
        matches!(self.target().entry().content, Content::Mapping)
    }

    pub fn is_sequence(self) -> bool {
        matches!(self.target().entry().content, Content::Sequence)
    }

    pub fn is_null(self) -> bool {
        self.is_plain() && matches!(self.scalar(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn is_plain(self) -> bool {
        matches!(
            self.target().entry().content,
            Content::Scalar(_, Style::Plain)
        )
    }

    /// The text of a scalar other than null.
    pub fn str(self) -> Option<&'a str> {
        self.scalar().filter(|_| !self.is_null())
    }

    /// The value of an unquoted boolean, in the YAML 1.1 spellings that Kubernetes tools accept.
    pub fn boolean(self) -> Option<bool> {
        match self.scalar().filter(|_| self.is_plain())? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => {
                Some(true)
            }
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n"
            | "N" => Some(false),
            _ => None,
        }
    }

    /// The text of a scalar other than null, with its origin.
    pub fn traced(self) -> Option<Traced> {
        let entry = self.target().entry();
        let Content::Scalar(value, style) = &entry.content else {
            return None;
        };
        let is_too_long = self.is_alias() && value.len() > MAX_ALIASED_TEXT;
        let traced = (!self.is_null() && !is_too_long)
            .then(|| scalar::trace(self.tree.source, entry.span.clone(), value, *style))?;
        let is_one_piece = traced.spots().count() == 1;
        Some(if self.is_plain() && is_one_piece {
            traced.with_form(Form::Plain)
        } else {
            traced
        })
    }

    /// The node as it is written: an alias is its `*name`.
    pub fn raw(self) -> &'a str {
        self.tree
            .source
            .as_str()
            .get(self.span())
            .unwrap_or_default()
    }

    pub fn span(self) -> Range<usize> {
        self.entry().span.clone()
    }

    pub fn spot(self) -> Option<Spot> {
        self.tree
            .source
            .origins(self.span())
            .next()
            .map(|(spot, _)| spot)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(self.is_sequence())
    }

    /// The keys and values written in this mapping, without those merged into it.
    pub fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(self.is_mapping());
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    /// The keys and values of this mapping and of those merged into it, the overriding ones first.
    pub fn merged_pairs(self) -> Vec<(Self, Self)> {
        let (mut pairs, mut mappings) = (Vec::new(), vec![self]);
        let mut room = usize::MAX;
        for _ in 0..MAX_MERGES {
            let Some(mapping) = mappings.pop() else { break };
            let before = pairs.len();
            for (key, value) in mapping.pairs().take(room) {
                if key.scalar() == Some("<<") {
                    let merged: Vec<Self> = value.items().take(MAX_MERGES).chain([value]).collect();
                    mappings.extend(merged.into_iter().rev().filter(|node| node.is_mapping()));
                } else {
                    pairs.push((key, value));
                }
            }
            room = (room - (pairs.len() - before)).min(MAX_MERGED_PAIRS);
        }
        pairs
    }

    /// The key node and value for `name`, following merges.
    pub fn pair(self, name: &str) -> Option<(Self, Self)> {
        let mut merges = false;
        for (key, value) in self.pairs() {
            match key.scalar() {
                Some(text) if text == name => return Some((key, value)),
                Some("<<") => merges = true,
                _ => {}
            }
        }
        merges.then(|| {
            self.merged_pairs()
                .into_iter()
                .find(|(key, _)| key.scalar() == Some(name))
        })?
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.pair(name).map(|(_, value)| value)
    }

    pub fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |node, name| node.get(name))
    }

    pub fn text(self, name: &str) -> Option<&'a str> {
        self.get(name)?.str()
    }

    /// The items of the sequence under `name`; none if there is no such sequence.
    pub fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(name).into_iter().flat_map(Self::items)
    }

    fn scalar(self) -> Option<&'a str> {
        match &self.target().entry().content {
            Content::Scalar(value, _) => Some(value),
            _ => None,
        }
    }

    fn entry(self) -> &'a Entry<'a> {
        &self.tree.entries[self.id]
    }

    fn target(self) -> Self {
        match self.entry().content {
            Content::Alias(id) => Self { id, ..self },
            _ => self,
        }
    }

    fn children(self, wanted: bool) -> impl Iterator<Item = Self> {
        let parent = self.target();
        let end = if wanted { parent.entry().next } else { 0 };
        let within = move |id: usize| (id < end).then_some(Self { id, ..self });
        std::iter::successors(within(parent.id + 1), move |child| {
            within(child.entry().next)
        })
    }
}
