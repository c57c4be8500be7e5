//! The readers: text in, pins and facts out. They drop nothing that is pulled, and set no severity.
//!
//! [`scan`] reads one file alone. [`link`] then settles what only other files can: a chart's
//! templates, a kustomization's bases, what the project builds. Each folder uses only those above it:
//!
//! - `lex`: words, lines and sentences.
//! - `classify`: a file's syntax and role.
//! - `text`: references in commands and in running text.
//! - `schema`: what a kind of YAML document means.
//! - `syntax`: one reader for each kind of file.
//! - `versions`: versions outside references.
//! - `hcl`: what a Terraform module, or a file like one, evaluates to.
//! - `helm`: what a chart renders to.
//! - `link`: the pass across files.

mod candidate;
mod catalogue;
mod changes;
mod charts;
mod classify;
pub mod dependants;
mod files;
mod hcl;
mod helm;
mod in_memory;
mod lex;
mod link;
mod pin;
mod read;
mod schema;
mod sink;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod text;
pub mod versions;

pub use changes::Dependency;
pub use charts::{ChartAnswer, ChartMiss, ChartRequest, ChartSource, FetchedChart, Picker};
pub use classify::{
    Category, FileKind, Record, Role, Syntax, acts_on_others, is_in_test_tree, may_hold_references,
};
pub use files::Files;
pub use helm::{Index, Install, archive_path, documented_charts, installs};
pub use in_memory::InMemory;
pub use lex::shape::{is_unknown_word, is_unpublishable};
pub use link::kustomize::Kustomization;
pub use link::{Linked, link};
pub use pin::{
    Course, Habit, Labels, Listing, Mention, Number, OtherUse, Owner, Pin, PullPolicy,
    ReferenceKind, Renaming, Resolution, Scan, Setting, Spelling, Supplied, Supply, sort_and_merge,
};
pub use read::{scan, scan_as, unreadable, why_stand_in};
