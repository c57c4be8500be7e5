//! The values that expressions come to.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::source::Traced;
use crate::yaml::Node;

/// Stands in text for what could not be computed. It reads as a variable, so as unresolved.
pub const UNKNOWN: &str = "${…}";

/// How deep the mappings of a `.tfvars.json` file are followed.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Unknown,
    Null,
    Bool(bool),
    /// A string or a number. It has [`UNKNOWN`] in it where only a part is known.
    Text(Rc<Traced>),
    List(Rc<[Value]>),
    Map(Rc<BTreeMap<String, Value>>),
}

impl Value {
    pub fn from_json(node: Node, depth: usize) -> Self {
        if depth > MAX_DEPTH || node.is_alias() {
            Self::Unknown
        } else if node.is_mapping() {
            let pair = |(key, value): (Node, Node)| {
                Some((key.str()?.to_owned(), Self::from_json(value, depth + 1)))
            };
            Self::Map(Rc::new(node.pairs().filter_map(pair).collect()))
        } else if node.is_sequence() {
            Self::List(
                node.items()
                    .map(|item| Self::from_json(item, depth + 1))
                    .collect(),
            )
        } else if let Some(flag) = node.boolean() {
            Self::Bool(flag)
        } else {
            node.traced().map_or(Self::Null, Self::from)
        }
    }

    /// What a template makes of it.
    pub fn text(&self) -> Traced {
        match self {
            Self::Text(text) => Traced::clone(text),
            Self::Bool(flag) => flag.to_string().as_str().into(),
            _ => UNKNOWN.into(),
        }
    }

    /// Its text, if it is text and all of that is known.
    pub fn known(&self) -> Option<&Traced> {
        match self {
            Self::Text(text) if !text.as_str().contains(UNKNOWN) => Some(text),
            _ => None,
        }
    }

    /// The entry of a map, or the item of a list that `name` counts to.
    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Map(map) => map.get(name),
            Self::List(items) => items.get(name.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// The keys and values that `for_each` goes through. A set's keys are its values.
    pub fn entries(&self) -> Option<Vec<(Self, Self)>> {
        let key = |name: &String| Self::from(Traced::from(name.as_str()));
        match self {
            Self::Map(map) => Some(
                map.iter()
                    .map(|(name, value)| (key(name), value.clone()))
                    .collect(),
            ),
            Self::List(items) => Some(
                items
                    .iter()
                    .map(|item| (item.clone(), item.clone()))
                    .collect(),
            ),
            _ => None,
        }
    }
}

impl From<Traced> for Value {
    fn from(text: Traced) -> Self {
        Self::Text(Rc::new(text))
    }
}
