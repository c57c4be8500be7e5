//! The pure template functions that image lines use. Any other gives an unknown value.
//!
//! Throughout, `None` means unknown. Arguments come in Sprig's order, with the piped value last.

mod collections;
mod logic;
mod text;

pub use collections::merged;

use super::value::Value;

/// The most items that a function puts in a list.
const MAX_ITEMS: usize = 10_000;
/// The most bytes that a function or a template gives.
pub const MAX_TEXT: usize = 1 << 20;

pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    logic::call(name, arguments)
        .or_else(|| collections::call(name, arguments))
        .or_else(|| text::call(name, arguments).map(Value::Text))
}
