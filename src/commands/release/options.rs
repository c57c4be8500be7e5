//! What `release` is asked to do.

use std::time::Duration;

use crate::commands::publish::PublishOptions;
use crate::forge::ForgeKind;

pub struct ReleaseOptions<'a> {
    pub publish: PublishOptions<'a>,
    pub destination: Destination,
    pub forge: Option<ForgeKind>,
    /// The deadline for each request to the forge.
    pub timeout: Duration,
}

/// How far the commits go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    LocalBranches,
    RemoteBranches,
    PullRequests,
}

impl ReleaseOptions<'_> {
    pub(super) fn pushes(&self) -> bool {
        self.destination != Destination::LocalBranches
    }
}
