//! What a rewrite is asked for, and what it comes to.

use super::bump::{Bump, ChartVersion};
use super::change::{Change, Left};
use crate::finding::Finding;
use crate::image::ImageRef;
use crate::plan::{Goal, Inventory};
use crate::source::TreePath;

pub struct Request<'a> {
    /// Every reference of the project, since an edit can reach any of them.
    pub inventory: &'a Inventory,
    /// The files and folders that the user asked for.
    pub selection: &'a [TreePath],
    pub may_edit_workflows: bool,
    /// Nobody reads these edits before they are committed, so a component's images move together or not at all.
    pub is_proposal: bool,
    /// Floating tags that this run failed to put right.
    pub unconfirmed: &'a [ImageRef],
    /// With `--to`, in place of the branch's line.
    pub preparation: Option<&'a Preparation>,
}

/// A release to write, whether or not it is pushed yet.
pub struct Preparation {
    pub goal: Goal,
    /// What gives way to it, the surest first.
    pub bumps: Vec<Bump>,
    pub chart_version: Option<ChartVersion>,
}

impl Request<'_> {
    pub fn selects(&self, file: &TreePath) -> bool {
        self.selection.iter().any(|start| file.is_within(start))
    }

    pub fn may_edit(&self, file: &TreePath) -> bool {
        self.may_edit_workflows || !file.as_str().starts_with(".github/workflows/")
    }
}

#[derive(Default)]
pub struct Plan {
    /// No two have the same edits, but two may share one.
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    /// The versions that the changes move from and to, which other text is to follow.
    pub bumps: Vec<Bump>,
    /// The one exact release that the images come to name, if there is one.
    pub release: Option<Goal>,
    /// Some image could not move, so the release is not whole.
    pub is_blocked: bool,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

impl Plan {
    /// Adds what follows its changes.
    pub fn extend(&mut self, followed: Self) {
        self.changes.extend(followed.changes);
        self.changes.sort_by(|a, b| a.place.cmp(&b.place));
        self.left.extend(followed.left);
        self.left.sort_by(|a, b| a.place.cmp(&b.place));
        self.notes.extend(followed.notes);
    }
}
