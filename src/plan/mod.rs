//! Every decision, as pure and synchronous functions of the policy, the files and a [`Snapshot`].

mod branch;
mod catalog;
pub mod check;
mod contents;
pub mod init;
pub mod rewrite;
mod snapshot;
pub mod tags;
mod treatment;

use std::sync::Arc;

pub use branch::{BranchLine, Checkout};
pub use contents::Depth;
pub use snapshot::{Fact, Failure, Snapshot, Want};
pub use tags::floating::{LineChoice, Lines};
pub use treatment::history_by_path;

use crate::extract::Occurrence;

/// The references of one working tree or branch.
#[derive(Debug)]
pub struct Tree {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub line: BranchLine,
    pub occurrences: Vec<Occurrence>,
}
