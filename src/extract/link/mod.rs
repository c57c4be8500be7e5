//! The second pass, which settles references that depend on other files.

pub mod kustomize;
mod local;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::candidate::{Candidate, sort_and_merge};
use super::{Kind, Occurrence, Role, Scan, Syntax, helm};
use crate::finding::Finding;
use crate::image::Repository;
use crate::source::TreePath;
use crate::source::{Document, Spot, path};

/// The files around the scanned ones, by their path from the project's root.
pub trait Files {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn exists(&self, path: &str) -> bool;
    /// Every file under `folder`, sorted.
    fn list(&self, folder: &str) -> Vec<TreePath>;
}

/// The charts and kustomizations that the scanned files belong to.
#[derive(Debug, Default)]
pub struct Linked {
    pub charts: BTreeSet<String>,
    pub kustomizations: Vec<kustomize::Kustomization>,
}

/// Reads each file once for one chart or kustomization.
pub(super) struct Library<'a> {
    pub files: &'a dyn Files,
    pub own: &'a [Repository],
    documents: RefCell<HashMap<String, Option<Rc<Document>>>>,
}

impl<'a> Library<'a> {
    fn new(files: &'a dyn Files, own: &'a [Repository]) -> Self {
        Self {
            files,
            own,
            documents: RefCell::default(),
        }
    }

    pub fn document(&self, path: &str) -> Option<Rc<Document>> {
        let load = || Document::new(&path.into(), &self.files.read(path)?).map(Rc::new);
        self.documents
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(load)
            .clone()
    }

    pub fn finish(&self, candidate: Candidate) -> Option<Occurrence> {
        let documents = self.documents.borrow();
        candidate.finish(Role::Deploy, self.own, &|path| {
            documents.get(path)?.as_deref()
        })
    }
}

/// Changes to the first pass. Occurrences are named by their subjects.
#[derive(Default)]
pub(super) struct Changes {
    pub added: Vec<Occurrence>,
    pub removed: HashSet<(TreePath, usize)>,
    pub selected: HashSet<(TreePath, usize)>,
    /// The pieces of references that a selector spells out with their tag.
    pub selected_by_tag: HashSet<(TreePath, usize)>,
    pub findings: Vec<Finding>,
}

pub(super) fn key(spot: &Spot) -> (TreePath, usize) {
    (spot.path.clone(), spot.start)
}

/// Completes `scan`, the first pass over `paths`, which are sorted.
pub fn link(scan: &mut Scan, paths: &[TreePath], files: &dyn Files, own: &[Repository]) -> Linked {
    let mut changes = Changes::default();
    let mut project = Linked {
        charts: helm::charts_of(paths, files),
        ..Linked::default()
    };
    for chart in &project.charts {
        helm::resolve(chart, &Library::new(files, own), &mut changes);
    }
    let has_yaml = |files: &&[TreePath]| {
        files
            .iter()
            .any(|file| Kind::of(file).syntax == Syntax::Yaml)
    };
    let neighbours = paths
        .chunk_by(|a, b| path::parent(a) == path::parent(b))
        .filter(has_yaml);
    let folders: BTreeSet<&str> = neighbours.map(|files| path::parent(&files[0])).collect();
    for folder in &folders {
        project.kustomizations.extend(kustomize::resolve(
            folder,
            &Library::new(files, own),
            &mut changes,
        ));
    }
    let is_scanned = |path: &TreePath| paths.binary_search(path).is_ok();
    let is_in = |set: &HashSet<(TreePath, usize)>, found: &Occurrence| {
        !set.is_empty()
            && found
                .subject
                .as_ref()
                .is_some_and(|subject| set.contains(&key(subject)))
    };
    scan.occurrences
        .retain(|found| !is_in(&changes.removed, found));
    scan.occurrences.extend(
        changes
            .added
            .into_iter()
            .filter(|found| is_scanned(&found.place.path)),
    );
    for found in &mut scan.occurrences {
        found.is_selected = is_in(&changes.selected, found);
        let by_tag = &changes.selected_by_tag;
        if !by_tag.is_empty()
            && found
                .spelling
                .spots()
                .any(|spot| by_tag.contains(&key(spot)))
        {
            found.spelling =
                std::mem::take(&mut found.spelling).with_form(crate::source::Form::Fixed);
        }
    }
    scan.findings
        .extend(changes.findings.into_iter().filter(|finding| {
            finding
                .place
                .as_ref()
                .is_some_and(|place| is_scanned(&place.path))
        }));
    local::drop_skaffold_artifacts(scan, paths, files);
    local::drop_compose_builds(scan, paths, files);
    sort_and_merge(&mut scan.occurrences);
    project
}
