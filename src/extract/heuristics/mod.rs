//! Telling references from look-alikes where no syntax or schema settles it.

pub mod mention;
pub mod placeholder;
pub mod shape;
