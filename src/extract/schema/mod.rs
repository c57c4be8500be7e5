//! What the keys of a YAML document mean: one file for each kind of document.

pub mod ci;
pub mod compose;
pub mod image_key;
pub mod pushed;
pub mod split;
