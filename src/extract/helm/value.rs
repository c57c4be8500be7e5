//! The values that templates compute with.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::rc::Rc;

use super::memory;
use crate::source::{Form, Traced, TreePath};
use crate::yaml::{Node, number_read_back};

/// Stands in rendered text for what could not be computed. It reads as a template, so as
/// unresolved.
pub const UNKNOWN: &str = "{{…}}";

/// How [`UNKNOWN`] is spelled for a YAML parser, to which its braces would open a mapping.
pub const UNKNOWN_IN_YAML: &str = "__…__";

pub const NIL: &str = "<nil>";

/// What a value takes as an entry of a map or a list, apart from its text.
const ENTRY_BYTES: usize = 192;

/// Bounds on copying a tree, against alias bombs and maps that were made to hold themselves.
/// What lies past them is unknown.
const MAX_COPIED_NODES: usize = 200_000;
const MAX_COPY_DEPTH: usize = 64;

/// A Go value whose text keeps its origin.
///
/// Never guess: whatever depends on an unknown value must be unknown too, or have [`UNKNOWN`] in
/// its text where only a part of it does.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Nil,
    Unknown,
    Bool(bool),
    /// Kept as written: `numeric-tag` reports where Helm would print it otherwise.
    Number(Traced),
    /// A literal or a count. What YAML gives is always a float.
    Integer(Traced),
    Text(Traced),
    List(Rc<Items>),
    Map(Map),
    /// `.Files` of the chart in this folder.
    Files(TreePath),
}

impl Value {
    pub fn from_yaml(node: Node) -> Self {
        Copier::default().convert(node, 0)
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<Self> = items.into_iter().collect();
        let weight = items.iter().map(Self::weight).sum();
        memory::hold(weight);
        memory::count_bytes(weight);
        Self::List(Rc::new(Items(items)))
    }

    /// A number that was computed, and so has no origin.
    pub fn integer(number: impl ToString) -> Self {
        Self::Integer(number.to_string().as_str().into())
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// How it counts as a condition, if that is known.
    pub fn truth(&self) -> Option<bool> {
        let is_true = match self {
            Self::Nil => false,
            Self::Unknown => return None,
            Self::Bool(flag) => *flag,
            Self::Number(number) | Self::Integer(number) => {
                number.as_str().parse::<f64>() != Ok(0.0)
            }
            Self::Text(text) if text.is_empty() => false,
            Self::Text(text) if is_all_unknown(text.as_str()) => return None,
            Self::Text(_) => true,
            Self::List(items) => !items.is_empty(),
            Self::Map(map) => map.len() > 0,
            Self::Files(_) => return None,
        };
        Some(is_true)
    }

    /// What printing it gives.
    pub fn text(&self) -> Traced {
        match self {
            Self::Nil => Traced::default(),
            Self::Bool(flag) => flag.to_string().as_str().into(),
            Self::Number(text) | Self::Integer(text) | Self::Text(text) => text.clone(),
            Self::Unknown | Self::List(_) | Self::Map(_) | Self::Files(_) => UNKNOWN.into(),
        }
    }

    /// What Go's own formatting gives, which unlike an action does not pass over nil.
    pub fn formatted(&self) -> Traced {
        if self.is_nil() {
            NIL.into()
        } else {
            self.text()
        }
    }

    /// What printing it gives, if all of that is known.
    pub fn known_text(&self) -> Option<Traced> {
        let text = self.text();
        if text.as_str().contains(UNKNOWN) || has_misread_number(&text) {
            None
        } else {
            Some(text)
        }
    }

    /// The entry of a map, or the item of a list that `name` counts to.
    pub fn field(&self, name: &str) -> Self {
        match self {
            Self::Map(map) => map.get(name),
            Self::List(items) => {
                let item = name
                    .parse::<usize>()
                    .ok()
                    .and_then(|index| items.get(index));
                item.cloned().unwrap_or(Self::Unknown)
            }
            Self::Nil => Self::Nil,
            _ => Self::Unknown,
        }
    }

    /// About how many bytes a copy of it takes.
    pub fn weight(&self) -> usize {
        let text = match self {
            Self::Number(text) | Self::Integer(text) | Self::Text(text) => text.weight(),
            _ => 0,
        };
        ENTRY_BYTES + text
    }

    /// The values inside it, if nothing else shares them.
    fn into_children(self) -> Vec<Self> {
        let children = match self {
            Self::Map(map) => Rc::into_inner(map.0).map(|entries| entries.into_inner().take()),
            Self::List(items) => Rc::into_inner(items).map(|mut items| items.take()),
            _ => None,
        };
        children.unwrap_or_default()
    }
}

/// Such a number is kept as written, so nothing may be computed from its text.
fn has_misread_number(text: &Traced) -> bool {
    text.pieces().any(|(written, _, form)| {
        form == Form::Plain && number_read_back(written).is_some_and(|printed| printed != written)
    })
}

fn is_all_unknown(text: &str) -> bool {
    text.trim_start_matches(UNKNOWN).is_empty()
}

/// A key of a map. Where an `image` key was written is the place that pulls.
#[derive(Clone, Debug)]
pub struct Key(Rc<Traced>);

impl Key {
    pub fn traced(&self) -> &Traced {
        &self.0
    }
}

impl<T: Into<Traced>> From<T> for Key {
    fn from(text: T) -> Self {
        Self(Rc::new(text.into()))
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.as_str()
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        self
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        str::cmp(self, other)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Key {}

/// Shared and mutable, as Go's maps are: a clone is the same map.
#[derive(Clone, Debug, Default)]
pub struct Map(Rc<RefCell<Entries>>);

/// What a merge does where both maps have a key, and not both have a map under it.
#[derive(Clone, Copy)]
pub enum OnConflict {
    Replace,
    /// As Sprig's `merge` does, to which an empty value is an absent one.
    KeepUnlessEmpty,
}

impl OnConflict {
    pub fn keeps(self, old: &Value) -> bool {
        match self {
            Self::Replace => false,
            Self::KeepUnlessEmpty => old.truth() != Some(false),
        }
    }
}

impl<K: Into<Key>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(pairs: I) -> Self {
        let map = Self::default();
        for (key, value) in pairs {
            map.set(key, value);
        }
        map
    }
}

impl Map {
    /// Nil for a key that it lacks.
    pub fn get(&self, key: &str) -> Value {
        self.lookup(key).unwrap_or_default()
    }

    pub fn lookup(&self, key: &str) -> Option<Value> {
        let entries = &mut *self.0.borrow_mut();
        if let Some(reads) = &mut entries.reads
            && !reads.keys.contains(key)
        {
            reads.keys.insert(key.to_owned());
        }
        entries.values.get(key).cloned()
    }

    pub fn len(&self) -> usize {
        self.0.borrow_mut().all().len()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn set(&self, key: impl Into<Key>, value: Value) {
        self.replace(key.into(), Some(value));
    }

    /// Sets or removes `key`, and returns the entry that it had.
    pub fn replace(&self, key: Key, value: Option<Value>) -> Option<(Key, Value)> {
        let mut entries = self.0.borrow_mut();
        let old = entries.all().remove_entry(&*key);
        memory::release(
            old.as_ref()
                .map_or(0, |(key, old)| key.len() + old.weight()),
        );
        if let Some(value) = value {
            memory::hold(key.len() + value.weight());
            entries.all().insert(key, value);
        }
        old
    }

    /// A copy of the entries, so the map may be changed while they are read.
    pub fn pairs(&self) -> Vec<(Key, Value)> {
        let mut entries = self.0.borrow_mut();
        let copy = |(key, value): (&Key, &Value)| {
            memory::count_bytes(value.weight());
            (key.clone(), value.clone())
        };
        entries.all().iter().map(copy).collect()
    }

    /// Which keys have been asked for since the last call.
    pub fn take_reads(&self) -> Reads {
        self.0
            .borrow_mut()
            .reads
            .replace(Reads::default())
            .unwrap_or_default()
    }

    /// Copies `other` in, deeply.
    pub fn merge(&self, other: &Self, on_conflict: OnConflict) {
        Copier::default().merge(self, other, on_conflict, 0);
    }
}

/// The keys of a map that a template depends on.
#[derive(Debug, Default)]
pub struct Reads {
    pub keys: BTreeSet<String>,
    /// It went through them all, or changed the map.
    pub is_whole: bool,
}

/// The inside of a map, which weighs its values as they come and go.
#[derive(Debug, Default)]
struct Entries {
    values: BTreeMap<Key, Value>,
    /// `None` unless somebody has asked.
    reads: Option<Reads>,
}

impl Entries {
    fn all(&mut self) -> &mut BTreeMap<Key, Value> {
        if let Some(reads) = &mut self.reads {
            reads.is_whole = true;
        }
        &mut self.values
    }

    fn take(&mut self) -> Vec<Value> {
        memory::release(
            self.values
                .iter()
                .map(|(key, value)| key.len() + value.weight())
                .sum(),
        );
        std::mem::take(&mut self.values).into_values().collect()
    }
}

/// The same for a list.
#[derive(Debug)]
pub struct Items(Vec<Value>);

impl Items {
    fn take(&mut self) -> Vec<Value> {
        memory::release(self.0.iter().map(Value::weight).sum());
        std::mem::take(&mut self.0)
    }
}

impl Deref for Items {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        drop_flat(self.take());
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        drop_flat(self.take());
    }
}

/// A template can nest maps deeper than the stack would let them be dropped in turn.
fn drop_flat(mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        values.extend(value.into_children());
    }
}

/// Makes one deep copy, within the limits.
#[derive(Default)]
struct Copier {
    nodes: usize,
}

impl Copier {
    /// Counts a node, and says whether it may be copied.
    fn admits(&mut self, depth: usize) -> bool {
        self.nodes += 1;
        memory::count_work(1);
        depth < MAX_COPY_DEPTH && !memory::is_spent() && self.nodes < MAX_COPIED_NODES
    }

    fn convert(&mut self, node: Node, depth: usize) -> Value {
        if !self.admits(depth) {
            return Value::Unknown;
        }
        if node.is_sequence() {
            return Value::list(node.items().map(|item| self.convert(item, depth + 1)));
        }
        if !node.is_mapping() {
            return scalar_value(node);
        }
        let map = Map::default();
        // Helm's parser sets the keys as they come, so a later one wins even if `<<` brings it.
        for (key, value) in node.pairs() {
            match (key.str(), self.convert(value, depth + 1)) {
                (Some("<<"), Value::List(sources)) => sources
                    .iter()
                    .rev()
                    .for_each(|source| set_all(&map, source)),
                (Some("<<"), source) => set_all(&map, &source),
                (Some(_), value) => map.set(key.traced().unwrap_or_default(), value),
                (None, _) => {}
            }
        }
        Value::Map(map)
    }

    fn merge(&mut self, target: &Map, source: &Map, on_conflict: OnConflict, depth: usize) {
        for (key, new) in source.pairs() {
            if !self.admits(depth) {
                target.set(key, Value::Unknown);
                continue;
            }
            match (target.lookup(&key), new) {
                (Some(Value::Map(old)), Value::Map(new)) => {
                    self.merge(&old, &new, on_conflict, depth + 1)
                }
                (Some(old), _) if on_conflict.keeps(&old) => {}
                (_, Value::Nil) if matches!(on_conflict, OnConflict::KeepUnlessEmpty) => {}
                (_, Value::Map(new)) => {
                    let copy = Map::default();
                    self.merge(&copy, &new, OnConflict::Replace, depth + 1);
                    target.set(key, Value::Map(copy));
                }
                (_, new) => target.set(key, new),
            }
        }
    }
}

fn set_all(target: &Map, source: &Value) {
    if let Value::Map(source) = source {
        for (key, value) in source.pairs() {
            target.set(key, value);
        }
    }
}

fn scalar_value(node: Node) -> Value {
    if let Some(flag) = node.boolean() {
        return Value::Bool(flag);
    }
    if node.is_null() {
        return Value::Nil;
    }
    // Aliases bring in more text than a limit allows.
    let Some(mut text) = node.traced().map(Traced::sealed) else {
        return Value::Unknown;
    };
    memory::count_bytes(text.weight());
    if text.as_str().contains(UNKNOWN_IN_YAML) {
        text = text.replaced(UNKNOWN_IN_YAML, UNKNOWN);
        if node.is_plain() && is_all_unknown(text.as_str()) {
            return Value::Unknown;
        }
    }
    if node.is_plain() && number_read_back(text.as_str()).is_some() {
        Value::Number(text)
    } else {
        Value::Text(text)
    }
}
