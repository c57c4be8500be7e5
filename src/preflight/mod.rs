//! Whether a fresh cluster would accept and schedule the workloads in a set of files.
//!
//! [`read()`] turns a file into [`Objects`], whatever the cluster. [`judge()`] holds them against the
//! nodes of each [`Profile`] at each [`Stage`].

mod advice;
mod bootstrap;
mod budget;
mod constraints;
mod describe;
mod fit;
mod judge;
mod objects;
mod origin;
mod pod;
mod profile;
mod purpose;
mod read;
mod removed;
mod rendered;
mod sources;
mod stage;
mod template;
#[cfg(test)]
mod tests;
mod unschedulable;
mod workload;

pub use judge::{JudgeSettings, Placement, judge};
pub use objects::Objects;
pub use profile::{Profile, ProfileError, profiles};
pub use read::read;
pub use sources::{apply_kustomizations, read_rendered};
pub use stage::Stage;
