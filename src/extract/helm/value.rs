//! The values that templates compute with.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::source::Traced;
use crate::yaml::{Node, number_read_back};

/// Stands in rendered text for what could not be computed. It reads as a template, so as unresolved.
pub const UNKNOWN: &str = "{{…}}";

/// Bounds on copying a tree, against alias bombs and maps that were made to hold themselves.
const MAX_NODES: usize = 200_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Nil,
    Unknown,
    Bool(bool),
    /// Kept as written: `numeric-tag` reports where Helm would print it otherwise.
    Number(Traced),
    Text(Traced),
    List(Rc<Vec<Value>>),
    Map(Map),
}

/// Shared and mutable, as Go's maps are.
#[derive(Clone, Debug, Default)]
pub struct Map(Rc<RefCell<BTreeMap<String, Value>>>);

impl<K: Into<String>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(pairs: I) -> Self {
        Self(Rc::new(RefCell::new(
            pairs
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )))
    }
}

impl Map {
    pub fn get(&self, key: &str) -> Value {
        self.lookup(key).unwrap_or_default()
    }

    pub fn lookup(&self, key: &str) -> Option<Value> {
        self.0.borrow().get(key).cloned()
    }

    /// Sets or removes `key`, and returns what it held.
    pub fn put(&self, key: &str, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.0.borrow_mut().insert(key.to_owned(), value),
            None => self.0.borrow_mut().remove(key),
        }
    }

    pub fn pairs(&self) -> Vec<(String, Value)> {
        self.0
            .borrow()
            .iter()
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    /// Copies `other` in, deeply. Where both have a key, `replaces(old, new)` decides.
    pub fn merge(&self, other: &Self, replaces: &dyn Fn(&Value, &Value) -> bool) {
        self.merge_within(other, replaces, MAX_DEPTH, &mut { MAX_NODES });
    }

    fn merge_within(
        &self,
        other: &Self,
        replaces: &dyn Fn(&Value, &Value) -> bool,
        depth: usize,
        budget: &mut usize,
    ) {
        for (key, new) in other.pairs() {
            *budget = budget.saturating_sub(1);
            match (self.lookup(&key), new) {
                _ if depth == 0 || *budget == 0 => drop(self.put(&key, Some(Value::Unknown))),
                (Some(Value::Map(old)), Value::Map(new)) => {
                    old.merge_within(&new, replaces, depth - 1, budget)
                }
                (Some(old), new) if !replaces(&old, &new) => {}
                (_, Value::Map(new)) => {
                    let copy = Self::default();
                    copy.merge_within(&new, replaces, depth - 1, budget);
                    self.put(&key, Some(Value::Map(copy)));
                }
                (_, new) => drop(self.put(&key, Some(new))),
            }
        }
    }
}

impl Value {
    pub fn from_yaml(node: Node) -> Self {
        Self::from_yaml_within(node, MAX_DEPTH, &mut { MAX_NODES })
    }

    fn from_yaml_within(node: Node, depth: usize, budget: &mut usize) -> Self {
        *budget = budget.saturating_sub(1);
        if depth == 0 || *budget == 0 {
            return Self::Unknown;
        }
        let mut convert = |child: Node| Self::from_yaml_within(child, depth - 1, budget);
        if node.is_mapping() {
            let pairs = node.merged_pairs().into_iter().rev();
            return Self::Map(
                pairs
                    .filter_map(|(key, value)| Some((key.str()?, convert(value))))
                    .collect(),
            );
        }
        match (node.boolean(), node.traced()) {
            _ if node.is_sequence() => Self::list(node.items().map(convert)),
            (Some(flag), _) => Self::Bool(flag),
            (_, Some(text)) if node.is_plain() && number_read_back(text.as_str()).is_some() => {
                Self::Number(text)
            }
            (_, Some(text)) => Self::Text(text),
            (_, None) => Self::Nil,
        }
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(Rc::new(items.into_iter().collect()))
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// `None` when it cannot be known.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Nil => Some(false),
            Self::Unknown => None,
            Self::Bool(flag) => Some(*flag),
            Self::Number(number) => Some(number.as_str().parse::<f64>() != Ok(0.0)),
            Self::Text(text) if text.as_str().contains(UNKNOWN) => {
                (!text.as_str().replace(UNKNOWN, "").is_empty()).then_some(true)
            }
            Self::Text(text) => Some(!text.as_str().is_empty()),
            Self::List(items) => Some(!items.is_empty()),
            Self::Map(map) => Some(!map.0.borrow().is_empty()),
        }
    }

    /// What printing it gives.
    pub fn text(&self) -> Traced {
        match self {
            Self::Nil => Traced::default(),
            Self::Bool(flag) => flag.to_string().as_str().into(),
            Self::Number(text) | Self::Text(text) => text.clone(),
            Self::Unknown | Self::List(_) | Self::Map(_) => UNKNOWN.into(),
        }
    }

    /// What printing it gives, if all of that is known.
    pub fn known_text(&self) -> Option<Traced> {
        Some(self.text()).filter(|text| !text.as_str().contains(UNKNOWN))
    }

    pub fn field(&self, name: &str) -> Self {
        match self {
            Self::Map(map) => map.get(name),
            Self::List(items) => name
                .parse()
                .ok()
                .and_then(|index: usize| items.get(index).cloned())
                .unwrap_or(Self::Unknown),
            Self::Nil => Self::Nil,
            _ => Self::Unknown,
        }
    }
}
