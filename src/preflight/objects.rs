//! The Kubernetes objects that were read.

use super::removed::RemovedVersion;
use super::workload::Workload;
use crate::finding::Finding;
use crate::source::{Document, Place, TreePath};

const SCHEDULING_FIELDS: [&str; 3] = ["tolerations", "nodeSelector", "affinity"];

/// The Kubernetes objects that preflight has something to say about.
///
/// They do not depend on any profile or Kubernetes version, so they can be cached with their file.
/// Judge together all that are installed together: one may be the CNI that another waits for.
#[derive(Clone, Debug, Default)]
pub struct Objects(pub(super) Vec<Object>);

/// An object with a pod to schedule, an API version that goes away, or both.
#[derive(Clone, Debug)]
pub(super) struct Object {
    pub kind: String,
    pub name: String,
    /// Its `kind` line.
    pub place: Place,
    pub removed_version: Option<RemovedVersion>,
    pub workload: Option<Workload>,
    /// What was wrong with it on reading, whatever the cluster.
    pub findings: Vec<Finding>,
    /// Lines that a `tagbuoy: ignore` comment covers.
    pub ignored: Vec<Place>,
    /// A kustomization that was not rendered may change where it is scheduled.
    pub is_patched: bool,
    /// A last line for the help of each of its findings.
    pub caveat: Option<String>,
}

impl Object {
    /// `Kind/name`.
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn ignores(&self, finding: &Finding) -> bool {
        self.ignored
            .iter()
            .any(|place| finding.location() == Some((place.path.as_str(), place.line)))
    }

    pub fn add_caveat_to(&self, finding: Finding) -> Finding {
        match &self.caveat {
            Some(caveat) => finding.and_help(caveat),
            None => finding,
        }
    }

    /// Every place that a finding may point at, other than the object's own.
    pub fn places_mut(&mut self) -> Vec<&mut Place> {
        let mut places: Vec<&mut Place> = self
            .findings
            .iter_mut()
            .filter_map(|finding| finding.place.as_mut())
            .collect();
        if let Some(version) = &mut self.removed_version {
            places.push(&mut version.place);
        }
        if let Some(workload) = &mut self.workload {
            places.extend(workload.places_mut());
        }
        places
    }
}

impl Objects {
    pub fn extend(&mut self, other: Objects) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes and returns the objects of the files that `is_wanted`.
    pub fn take_files(&mut self, is_wanted: impl Fn(&TreePath) -> bool) -> Objects {
        let taken = self
            .0
            .extract_if(.., |object| is_wanted(&object.place.path));
        Objects(taken.collect())
    }

    /// Notes the objects of `files` whose scheduling one of `patches` may change.
    pub fn mark_patched(&mut self, files: &[TreePath], patches: &[Document]) {
        let mut patches: Vec<&str> = patches.iter().map(|patch| patch.text.as_str()).collect();
        // A `target` can select by label or pattern, so the patch need not name its object.
        let has_target = patches.iter().any(|patch| patch.contains("target:"));
        patches.retain(|patch| SCHEDULING_FIELDS.iter().any(|field| patch.contains(field)));
        for object in &mut self.0 {
            let may_apply = |patch: &&str| has_target || patch.contains(&object.name);
            if files.contains(&object.place.path) && patches.iter().any(may_apply) {
                object.is_patched = true;
            }
        }
    }
}
