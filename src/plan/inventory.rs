//! What a tree pulls.

use std::sync::Arc;

use super::revision::Revision;
use crate::config::Policy;
use crate::extract::Pin;
use crate::image::Line;
use crate::judge::{self, Verdict};

/// The references of the working tree or of one branch.
#[derive(Debug)]
pub struct Inventory {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub revision: Revision,
    /// Sorted by place.
    pub pins: Vec<Pin>,
}

impl Inventory {
    /// The verdict on each pin. The config's paths may name a line: `line`, or else the tree's own.
    pub fn verdicts(&self, policy: &Policy, line: Option<Line>) -> Vec<Verdict> {
        let line = line.or_else(|| self.revision.release_line(policy));
        judge::all(&self.pins, &policy.on_line(line))
    }
}
