//! The pure template functions that image lines use. Any other gives an unknown value.

mod collections;
mod logic;
mod text;

pub use collections::merged;

use super::value::Value;
use collections::collection;
use logic::logic;
use text::text;

const MAX_ITEMS: usize = 10_000;

/// `None` is unknown.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    logic(name, arguments)
        .or_else(|| collection(name, arguments))
        .or_else(|| text(name, arguments).map(Value::Text))
}
