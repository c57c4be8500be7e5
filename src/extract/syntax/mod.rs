//! One reader for each kind of file.

pub mod devcontainer;
pub mod dockerfile;
pub mod loose;
pub mod markdown;
pub mod markup;
pub mod program;
mod snippet;
pub mod structured;
pub mod unit;
