//! Every decision, as pure and synchronous functions of the policy, the files and a [`Snapshot`].

mod catalog;
pub mod check;
mod contents;
pub mod init;
mod revision;
pub mod rewrite;
mod snapshot;
pub mod tags;
pub mod treatment;

use std::sync::Arc;

pub use contents::Requirements;
pub use revision::{BranchLine, Revision};
pub use snapshot::{Fact, Failure, Snapshot, Want};

use crate::extract::Occurrence;

/// The references of the working tree or of one branch.
#[derive(Debug)]
pub struct Inventory {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub revision: Revision,
    /// Sorted by place.
    pub occurrences: Vec<Occurrence>,
}
