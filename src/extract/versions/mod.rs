//! Versions outside references: in charts, links, labels, commands, and bare.
//!
//! Any number could be a version, so only those that a release leaves are looked for.

mod charts;
mod dependency;
mod identity;
mod labels;
mod links;
mod occurrence;
mod read;
mod references;

pub use identity::{Chart, Identity, is_named_after};
pub use links::ProjectUrls;
pub use occurrence::whole;
pub use read::{Sought, read};
pub use references::{Piece, References, Relation};
