//! How text is parsed: one file for each syntax.

pub mod dockerfile;
pub mod embedded;
pub mod entries;
pub mod env;
pub mod hcl;
pub mod list;
pub mod loose;
pub mod markdown;
pub mod markup;
pub mod script;
pub mod shell;
mod snippet;
pub mod structured;
pub mod unit;
pub mod variables;
