//! Every decision, as pure and synchronous functions of the policy, the files and a [`Snapshot`].

pub mod baseline;
mod catalog;
pub mod check;
mod contents;
mod goal;
pub mod init;
mod revision;
pub mod rewrite;
mod snapshot;
pub mod tags;
pub mod treatment;
pub mod versions;

use std::sync::Arc;

pub use contents::Requirements;
pub use goal::{Goal, Standing};
pub use revision::{BranchLine, NoLine, Revision};
pub use snapshot::{Fact, Failure, Snapshot, Want};

use crate::extract::Occurrence;
use crate::source::TreePath;

/// The references of the working tree or of one branch.
#[derive(Debug)]
pub struct Inventory {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub revision: Revision,
    /// Sorted by place.
    pub occurrences: Vec<Occurrence>,
}

impl Inventory {
    pub fn in_file(&self, path: &TreePath) -> &[Occurrence] {
        let start = self
            .occurrences
            .partition_point(|found| found.place.path < *path);
        let end = self
            .occurrences
            .partition_point(|found| found.place.path <= *path);
        &self.occurrences[start..end]
    }
}
