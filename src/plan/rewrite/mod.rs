//! The one planner of edits. [`plan`] moves the references and names the versions that they leave;
//! [`follow`] moves the other pins of those versions.

mod bump;
pub mod carry;
mod change;
mod conflicts;
mod draft;
mod old;
mod planner;
mod prepare;
mod references;
mod request;
mod skip;
mod spell;
mod target;
mod versions;

pub use bump::{Bump, Confidence};
pub use change::{Change, Left, Subject, merged_edits};
pub use old::{AmbiguousVersion, CurrentVersions};
pub use references::plan;
pub use request::{Plan, Preparation, Request};
pub use skip::SkipReason;
pub use target::{is_ahead, written_tag};
pub use versions::{Followers, follow};
