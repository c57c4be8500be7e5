//! The insides of maps and lists, which keep count of what they hold.
//!
//! A template can build anything, so its values are weighed as they come and go. The counts are
//! for each thread, since a chart is rendered on one, and a value outlives any one run.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::rc::Rc;

use super::limit::{MAX_CHART_STEPS, MAX_HELD_BYTES};
use super::value::Value;

thread_local! {
    static HELD_BYTES: Cell<usize> = const { Cell::new(0) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Gives the next chart its whole allowance.
pub fn start_chart() {
    HELD_BYTES.set(0);
    STEPS.set(0);
}

pub fn count_work(steps: usize) {
    STEPS.set(STEPS.get().saturating_add(steps));
}

/// Whether the chart has taken all its memory or all its work.
pub fn is_spent() -> bool {
    HELD_BYTES.get() > MAX_HELD_BYTES || STEPS.get() > MAX_CHART_STEPS
}

pub fn hold(bytes: usize) {
    HELD_BYTES.set(HELD_BYTES.get().saturating_add(bytes));
}

pub fn release(bytes: usize) {
    HELD_BYTES.set(HELD_BYTES.get().saturating_sub(bytes));
}

/// The keys of a map that a template depends on.
#[derive(Debug, Default)]
pub struct Reads {
    pub keys: BTreeSet<String>,
    /// It went through them all, or changed the map.
    pub is_whole: bool,
}

#[derive(Debug, Default)]
pub struct Entries {
    values: BTreeMap<String, Value>,
    /// `None` unless somebody has asked.
    pub reads: Option<Reads>,
}

impl Entries {
    pub fn get(&mut self, key: &str) -> Option<Value> {
        if let Some(reads) = &mut self.reads
            && !reads.keys.contains(key)
        {
            reads.keys.insert(key.to_owned());
        }
        self.values.get(key).cloned()
    }

    pub fn all(&mut self) -> &BTreeMap<String, Value> {
        if let Some(reads) = &mut self.reads {
            reads.is_whole = true;
        }
        &self.values
    }

    pub fn replace(&mut self, key: &str, value: Option<Value>) -> Option<Value> {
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

    pub fn take(&mut self) -> Vec<Value> {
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
pub struct Items(Vec<Value>);

impl Items {
    pub fn new(values: Vec<Value>) -> Self {
        hold(values.iter().map(Value::weight).sum());
        count_work(values.len());
        Self(values)
    }

    fn take(&mut self) -> Vec<Value> {
        release(self.0.iter().map(Value::weight).sum());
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
        match value {
            Value::Map(map) => values.extend(map.take_if_last()),
            Value::List(items) => {
                values.extend(Rc::into_inner(items).iter_mut().flat_map(Items::take))
            }
            _ => {}
        }
    }
}
