//! What the second pass changes in the result of the first.

use std::collections::HashSet;

use crate::extract::Occurrence;
use crate::finding::Finding;
use crate::source::{Spot, TreePath};

/// Changes to the first pass. Occurrences are named by their subjects.
#[derive(Default)]
pub struct Changes {
    pub added: Vec<Occurrence>,
    pub removed: HashSet<(TreePath, usize)>,
    pub selected: HashSet<(TreePath, usize)>,
    /// The pieces of references that a selector spells out with their tag.
    pub selected_by_tag: HashSet<(TreePath, usize)>,
    pub findings: Vec<Finding>,
}

pub fn key(spot: &Spot) -> (TreePath, usize) {
    (spot.path.clone(), spot.start)
}
