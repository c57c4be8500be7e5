//! The one planner of edits. [`plan`] moves the references and names the versions that they leave;
//! [`follow`] moves the other pins of those versions.

mod bump;
pub mod carry;
mod change;
mod charts;
mod conflicts;
mod draft;
mod old;
mod planner;
mod prepare;
mod references;
mod repair;
mod request;
mod selectors;
mod skip;
mod spell;
mod target;
mod versions;

pub use bump::{Bump, Confidence};
pub use change::{Basis, Change, Left, Subject, merged_edits, vendor_moves};
pub use charts::renumber;
pub use old::{AmbiguousVersion, CurrentVersions, OldVersion};
pub use references::plan;
pub use repair::{edits as repair_edits, repair_notes};
pub use request::{Plan, Preparation, Request};
pub use skip::SkipReason;
pub use spell::rename;
pub use target::{is_ahead, written_tag};
pub use versions::{Followers, follow};
