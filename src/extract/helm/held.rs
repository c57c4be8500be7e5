//! The insides of maps and lists, which weigh their values as they come and go.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use super::memory::{count_work, hold, release};

/// What a map or a list holds.
pub trait Held: Clone {
    /// About how many bytes a copy of it takes.
    fn weight(&self) -> usize;

    /// The values inside it, if nothing else shares them.
    fn into_children(self) -> Vec<Self>;
}

/// The keys of a map that a template depends on.
#[derive(Debug, Default)]
pub struct Reads {
    pub keys: BTreeSet<String>,
    /// It went through them all, or changed the map.
    pub is_whole: bool,
}

#[derive(Debug)]
pub struct Entries<V: Held> {
    values: BTreeMap<String, V>,
    /// `None` unless somebody has asked.
    pub reads: Option<Reads>,
}

impl<V: Held> Default for Entries<V> {
    fn default() -> Self {
        Self {
            values: BTreeMap::new(),
            reads: None,
        }
    }
}

impl<V: Held> Entries<V> {
    pub fn get(&mut self, key: &str) -> Option<V> {
        if let Some(reads) = &mut self.reads
            && !reads.keys.contains(key)
        {
            reads.keys.insert(key.to_owned());
        }
        self.values.get(key).cloned()
    }

    pub fn all(&mut self) -> &BTreeMap<String, V> {
        if let Some(reads) = &mut self.reads {
            reads.is_whole = true;
        }
        &self.values
    }

    pub fn replace(&mut self, key: &str, value: Option<V>) -> Option<V> {
        self.all();
        let old = match value {
            Some(value) => {
                hold(key.len() + value.weight());
                self.values.insert(key.to_owned(), value)
            }
            None => self.values.remove(key),
        };
        release(old.as_ref().map_or(0, |old| key.len() + old.weight()));
        old
    }

    pub fn take(&mut self) -> Vec<V> {
        release(
            self.values
                .iter()
                .map(|(key, value)| key.len() + value.weight())
                .sum(),
        );
        std::mem::take(&mut self.values).into_values().collect()
    }
}

#[derive(Debug)]
pub struct Items<V: Held>(Vec<V>);

impl<V: Held> Items<V> {
    pub fn new(values: Vec<V>) -> Self {
        hold(values.iter().map(V::weight).sum());
        count_work(values.len());
        Self(values)
    }

    pub fn take(&mut self) -> Vec<V> {
        release(self.0.iter().map(V::weight).sum());
        std::mem::take(&mut self.0)
    }
}

impl<V: Held> Deref for Items<V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        &self.0
    }
}

impl<V: Held> Drop for Entries<V> {
    fn drop(&mut self) {
        drop_flat(self.take());
    }
}

impl<V: Held> Drop for Items<V> {
    fn drop(&mut self) {
        drop_flat(self.take());
    }
}

/// A template can nest maps deeper than the stack would let them be dropped in turn.
fn drop_flat<V: Held>(mut values: Vec<V>) {
    while let Some(value) = values.pop() {
        values.extend(value.into_children());
    }
}
