//! The Kubernetes objects that were read.

use super::removed;
use super::workload::Workload;
use crate::finding::Finding;
use crate::source::{Document, Place};

/// The Kubernetes objects that preflight has something to say about.
#[derive(Clone, Debug, Default)]
pub struct Objects(pub(super) Vec<Object>);

#[derive(Clone, Debug)]
pub(super) struct Object {
    pub kind: String,
    pub name: String,
    /// Its `kind` line.
    pub place: Place,
    /// When its API version goes, and the line that names that version.
    pub removal: Option<(&'static removed::Removal, Place)>,
    pub workload: Option<Workload>,
    /// What was wrong with it on reading, whatever the cluster.
    pub faults: Vec<Finding>,
    /// Lines that a `tagbuoy: ignore` comment covers.
    pub ignored: Vec<Place>,
    /// A kustomization that was not rendered may change where it is scheduled.
    pub is_patched: bool,
}

impl Object {
    pub fn title(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn ignores(&self, finding: &Finding) -> bool {
        self.ignored
            .iter()
            .any(|place| finding.location() == Some((&place.path, place.line)))
    }

    /// Every place that a finding may point at.
    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let faults = self
            .faults
            .iter_mut()
            .filter_map(|fault| fault.place.as_mut());
        let version = self.removal.iter_mut().map(|(_, place)| place);
        faults
            .chain(version)
            .chain(self.workload.iter_mut().flat_map(Workload::places_mut))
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
    pub fn take_files(&mut self, is_wanted: impl Fn(&str) -> bool) -> Objects {
        Objects(
            self.0
                .extract_if(.., |object| is_wanted(&object.place.path))
                .collect(),
        )
    }

    /// Notes the objects of `files` whose scheduling one of `patches` may change.
    pub fn mark_patched(&mut self, files: &[&str], patches: &[Document]) {
        let texts = || patches.iter().map(|patch| patch.text.as_str());
        // A `target` can select by label or pattern, so the patch need not name its object.
        let has_target = texts().any(|text| text.contains("target:"));
        let fields = ["tolerations", "nodeSelector", "affinity"];
        let scheduling: Vec<&str> = texts()
            .filter(|text| fields.iter().any(|field| text.contains(field)))
            .collect();
        for object in self
            .0
            .iter_mut()
            .filter(|object| files.contains(&&*object.place.path))
        {
            object.is_patched |= scheduling
                .iter()
                .any(|text| has_target || text.contains(&object.name));
        }
    }
}
