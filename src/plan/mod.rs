//! Every decision, as pure and synchronous functions of the policy, the files and a [`Snapshot`].

pub mod baseline;
mod catalog;
pub mod check;
mod contents;
mod goal;
pub mod init;
mod inventory;
mod mentions;
mod platforms;
mod revision;
pub mod rewrite;
mod snapshot;
mod strangers;
pub mod successor;
pub mod tags;

pub use crate::finding::Failure;
pub use contents::{Contents, Requirements};
pub use goal::{Goal, Standing};
pub use inventory::Inventory;
pub use mentions::{Mentions, mark_this_release};
pub use revision::{BranchLine, NoLine, Revision};
pub use snapshot::{Fact, Snapshot, Want};
