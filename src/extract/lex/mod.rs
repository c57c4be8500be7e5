//! Cutting text into words, lines and sentences, and telling how a word looks. Nothing here knows of pins.

pub mod entries;
pub mod env;
pub mod kubernetes;
pub mod prose;
pub mod shape;
pub mod shell;
pub mod variables;
