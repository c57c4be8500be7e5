//! How text is parsed: one file for each syntax.

pub mod dockerfile;
pub mod embedded;
pub mod loose;
pub mod markdown;
pub mod shell;
pub mod structured;
pub mod variables;
