//! One reader for each kind of file.

pub mod dockerfile;
pub mod hcl;
pub mod loose;
pub mod markdown;
pub mod markup;
mod snippet;
pub mod structured;
pub mod unit;
