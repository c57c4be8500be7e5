//! The renderers of a report: one file for each format.

mod escape;
pub mod github;
pub mod json;
pub mod markdown;
pub mod sarif;
mod summary;
mod table;
pub mod text;

pub use escape::{code_span, printable, printable_lines};
pub use summary::counted;
