//! Every decision, as pure and synchronous functions of the policy, the files and a [`Snapshot`].

pub mod audit;
mod branch;
mod catalog;
pub mod check;
mod contents;
mod explain;
mod floating;
mod history;
pub mod init;
mod lint;
pub mod proposal;
pub mod publish;
#[cfg(test)]
mod publish_tests;
pub mod resolve;
pub mod rewrite;
mod rewrite_target;
mod snapshot;

use std::sync::Arc;

pub use branch::{BranchLine, Checkout};
pub use contents::Depth;
pub use floating::{LineChoice, Lines};
pub use history::history_by_path;
pub use snapshot::{Fact, Failure, Snapshot, Want};

use crate::extract::Occurrence;

/// The references of one working tree or branch.
#[derive(Debug)]
pub struct Tree {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub line: BranchLine,
    pub occurrences: Vec<Occurrence>,
}
