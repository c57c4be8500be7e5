//! Byte spans of files.

use std::ops::Range;

use super::TreePath;

/// A span of a file's decoded text, in bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub path: TreePath,
    pub start: usize,
    pub end: usize,
}

impl Spot {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.start < other.end && other.start < self.end && self.path == other.path
    }
}
