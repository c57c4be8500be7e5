//! Telling references from look-alikes where no syntax or schema settles it.

pub mod catalogue;
pub mod command;
pub mod console;
pub mod content;
pub mod local;
pub mod mention;
pub mod placeholder;
pub mod shape;
