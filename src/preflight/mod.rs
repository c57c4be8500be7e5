//! Whether a fresh cluster would accept and schedule the workloads in a set of files.

mod advice;
mod bootstrap;
mod constraints;
mod describe;
mod fit;
mod judge;
mod objects;
mod origin;
mod profile;
mod purpose;
mod read;
mod removed;
mod rendered;
mod stage;
mod template;
#[cfg(test)]
mod tests;
mod unschedulable;
mod workload;

pub use judge::{Placement, Settings, judge};
pub use objects::Objects;
pub use profile::{Profile, ProfileError, profiles};
pub use read::read;
pub use rendered::{from_chart, from_kustomization};
pub use stage::Stage;
