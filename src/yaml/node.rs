//! Reading a parsed tree.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::alias::{AliasLimit, MAX_ALIASED_TEXT, MAX_MERGED};
use super::tree::{Content, NodeData, Quoting, Tree};
use super::{documents, scalar};
use crate::source::{Form, Spot, Traced};

const MERGE_KEY: &str = "<<";

/// A handle on one node of a [`Tree`].
///
/// An alias reads as the node that it stands for; only `is_alias`, `raw`, `span` and `spot` speak
/// of the alias itself. A walk over a whole tree must therefore skip aliases, which can form
/// loops. Asking a node for what it is not, such as the items of a scalar, gives nothing.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl<'a> Tree<'a> {
    /// The first document of `source` that has content, unless one before it does not parse.
    pub fn parse_first(source: &'a Traced) -> Option<Self> {
        for range in documents(source.as_str()) {
            let tree = Self::parse(source, range).ok()?;
            if tree.root().is_some_and(|root| !root.is_null()) {
                return Some(tree);
            }
        }
        None
    }

    /// The top node, or `None` for an empty document.
    pub fn root(&self) -> Option<Node<'_>> {
        if self.nodes.is_empty() {
            return None;
        }
        Some(Node::new(self, 0))
    }
}

impl<'a> Node<'a> {
    fn new(tree: &'a Tree<'a>, index: usize) -> Self {
        Self { tree, index }
    }

    pub fn is_alias(self) -> bool {
        matches!(self.data().content, Content::Alias(_))
    }

    pub fn is_mapping(self) -> bool {
        matches!(self.content(), Content::Mapping)
    }

    pub fn is_sequence(self) -> bool {
        matches!(self.content(), Content::Sequence)
    }

    pub fn is_null(self) -> bool {
        self.plain().is_some_and(spells_null)
    }

    /// Whether this is a scalar with no quotes or tag, whose type its text decides.
    pub fn is_plain(self) -> bool {
        self.plain().is_some()
    }

    /// The text of a scalar other than null.
    pub fn str(self) -> Option<&'a str> {
        match self.content() {
            Content::Scalar(value, Quoting::Plain) if spells_null(value) => None,
            Content::Scalar(value, _) => Some(value),
            _ => None,
        }
    }

    /// The value of an unquoted boolean, in the YAML 1.1 spellings that Kubernetes tools accept.
    pub fn boolean(self) -> Option<bool> {
        match self.plain()? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => {
                Some(true)
            }
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n"
            | "N" => Some(false),
            _ => None,
        }
    }

    /// The text of a scalar other than null, with its origin. `None` too past an [`AliasLimit`].
    pub fn traced(self) -> Option<Traced> {
        let Content::Scalar(value, quoting) = self.content() else {
            return None;
        };
        if self.is_null() {
            return None;
        }
        if self.is_alias() && value.len() > MAX_ALIASED_TEXT {
            self.tree.limit_reached.set(Some(AliasLimit::Text));
            return None;
        }
        let Some(text_left) = self.tree.text_left.get().checked_sub(value.len()) else {
            self.tree.limit_reached.set(Some(AliasLimit::Total));
            return None;
        };
        self.tree.text_left.set(text_left);
        let traced = scalar::trace(self.tree.source, self.target().span(), value, *quoting);
        if *quoting == Quoting::Plain && traced.is_one_piece() {
            return Some(traced.with_form(Form::Plain));
        }
        if *quoting == Quoting::Double {
            return Some(traced.in_double_quotes());
        }
        Some(traced)
    }

    /// The node as it is written: an alias is its `*name`.
    pub fn raw(self) -> &'a str {
        let source = self.tree.source.as_str();
        source.get(self.span()).unwrap_or_default()
    }

    /// Where this lies in the text that was parsed.
    pub fn span(self) -> Range<usize> {
        self.data().span.clone()
    }

    /// Where this lies in its file; in text that was put together, where its first piece does.
    pub fn spot(self) -> Option<Spot> {
        let (spot, _) = self.tree.source.origins(self.span()).next()?;
        Some(spot)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let is_sequence = self.is_sequence();
        self.children().take_while(move |_| is_sequence)
    }

    /// The keys and values written in this mapping, without those merged into it.
    pub fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let is_mapping = self.is_mapping();
        let mut children = self.children().take_while(move |_| is_mapping);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The values whose key is written again further on, in their order.
    pub fn shadowed_values(self) -> Vec<Self> {
        let mut latest = HashMap::new();
        let mut shadowed = Vec::new();
        for (key, value) in self
            .pairs()
            .filter(|(key, _)| key.scalar() != Some(MERGE_KEY))
        {
            shadowed.extend(key.scalar().and_then(|name| latest.insert(name, value)));
        }
        shadowed.sort_by_key(|value| value.span().start);
        shadowed
    }

    /// The keys and values of this mapping and of those merged into it, the overriding ones first.
    pub fn merged_pairs(self) -> Vec<(Self, Self)> {
        let mut merge = Merge::default();
        for (key, value) in self.pairs() {
            merge.add(key, value);
        }
        if let Err(limit) = merge.follow() {
            self.tree.limit_reached.set(Some(limit));
        }
        merge.pairs
    }

    /// The key node and value for `name`, following merges. It searches the keys one by one.
    pub fn pair(self, name: &str) -> Option<(Self, Self)> {
        let mut has_merge = false;
        for (key, value) in self.pairs() {
            match key.scalar() {
                Some(text) if text == name => return Some((key, value)),
                Some(MERGE_KEY) => has_merge = true,
                _ => {}
            }
        }
        if !has_merge {
            return None;
        }
        self.merged_pairs()
            .into_iter()
            .find(|(key, _)| key.scalar() == Some(name))
    }

    pub fn get(self, name: &str) -> Option<Self> {
        self.pair(name).map(|(_, value)| value)
    }

    /// Whether this mapping has the key `name`, even with a null value.
    pub fn has(self, name: &str) -> bool {
        self.pair(name).is_some()
    }

    pub fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The node that the keys of `path` lead to.
    pub fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |node, name| node.get(name))
    }

    /// The text of the scalar under `name`.
    pub fn text(self, name: &str) -> Option<&'a str> {
        self.get(name)?.str()
    }

    /// The items of the sequence under `name`; none if there is no such sequence.
    pub fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(name).into_iter().flat_map(Self::items)
    }

    /// The pairs of the mapping under `name`; none if there is no such mapping.
    pub fn pairs_under(self, name: &str) -> impl Iterator<Item = (Self, Self)> + use<'a> {
        self.get(name).into_iter().flat_map(Self::pairs)
    }

    /// The nodes directly inside a collection. A mapping's alternate between key and value.
    fn children(self) -> impl Iterator<Item = Self> {
        let parent = self.target();
        let end = parent.data().next;
        let inside = move |index| (index < end).then_some(Self::new(self.tree, index));
        std::iter::successors(inside(parent.index + 1), move |child| {
            inside(child.data().next)
        })
    }

    /// The text of any scalar, even null.
    fn scalar(self) -> Option<&'a str> {
        match self.content() {
            Content::Scalar(value, _) => Some(value),
            _ => None,
        }
    }

    fn plain(self) -> Option<&'a str> {
        match self.content() {
            Content::Scalar(value, Quoting::Plain) => Some(value),
            _ => None,
        }
    }

    fn data(self) -> &'a NodeData<'a> {
        &self.tree.nodes[self.index]
    }

    fn content(self) -> &'a Content<'a> {
        &self.target().data().content
    }

    /// The node that an alias stands for, and any other node itself.
    fn target(self) -> Self {
        match self.data().content {
            Content::Alias(index) => Self { index, ..self },
            _ => self,
        }
    }
}

fn spells_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

/// Gathers the pairs of one mapping through `<<`, depth first.
#[derive(Default)]
struct Merge<'a> {
    pairs: Vec<(Node<'a>, Node<'a>)>,
    /// The mappings still to be read, the next one last.
    pending: Vec<Node<'a>>,
    /// How many mappings `<<` has named so far.
    mappings: usize,
}

impl<'a> Merge<'a> {
    fn add(&mut self, key: Node<'a>, value: Node<'a>) {
        if key.scalar() != Some(MERGE_KEY) {
            self.pairs.push((key, value));
            return;
        }
        let first = self.pending.len();
        if value.is_sequence() {
            // One too many is enough to show that the limit is passed.
            self.pending.extend(value.items().take(MAX_MERGED + 1));
            self.pending[first..].reverse();
        } else {
            self.pending.push(value);
        }
        self.mappings += self.pending.len() - first;
    }

    fn follow(&mut self) -> Result<(), AliasLimit> {
        // A mapping that comes up again can override nothing, so merge bombs cost little.
        let mut seen = HashSet::new();
        let mut keys = 0;
        while let Some(mapping) = self.pending.pop() {
            if self.mappings > MAX_MERGED {
                return Err(AliasLimit::Merged);
            }
            if !seen.insert(mapping.target().index) {
                continue;
            }
            for (key, value) in mapping.pairs() {
                keys += 1;
                if keys > MAX_MERGED || self.mappings > MAX_MERGED {
                    return Err(AliasLimit::Merged);
                }
                self.add(key, value);
            }
        }
        Ok(())
    }
}
