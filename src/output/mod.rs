//! The renderers of a report: one file for each format.

pub mod github;
mod inert_json;
pub mod json;
pub mod markdown;
pub mod sarif;
mod summary;
mod table;
pub mod text;
