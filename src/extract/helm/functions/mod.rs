//! The pure template functions that image lines use. Any other gives an unknown value.
//!
//! Throughout, `None` means unknown. Arguments come in Sprig's order, with the piped value last.

mod collections;
mod encoding;
mod logic;
mod numbers;
mod text;

use super::limit::RenderLimit;
use super::value::Value;

/// Sets `limit` if that is why the result is unknown.
pub fn call(name: &str, arguments: &[Value], limit: &mut Option<RenderLimit>) -> Option<Value> {
    logic::call(name, arguments, limit)
        .or_else(|| encoding::call(name, arguments))
        .or_else(|| numbers::call(name, arguments))
        .or_else(|| collections::call(name, arguments, limit))
        .or_else(|| text::call(name, arguments, limit).map(Value::Text))
}
