//! What each place named at the project's last releases. A release tag is the maintainers' own
//! answer to "what moves?". This is pure: `commands::history` reads the old files from git.
//!
//! - `releases`: which releases are asked.
//! - `slots`: the places in a text that can hold a version.
//! - `align`: which place of an old text each of today's is.
//! - `course`: what the things that it named there show.
//! - `tracks`: those answers for a whole tree.
//! - `chores`: what else each release did.

mod align;
mod chores;
mod course;
mod releases;
mod slots;
mod tracks;

pub use chores::{Chore, added_files, is_extended};
pub use releases::{Release, Releases};
pub use tracks::{History, tracks};
