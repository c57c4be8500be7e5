//! The second pass, which settles references that depend on other files.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::candidate::{Candidate, sort_and_merge};
use super::{Occurrence, Role, Scan, helm, kustomize};
use crate::image::Repository;
use crate::report::Finding;
use crate::source::{Document, Spot, path};
use crate::yaml::Tree;

/// The files around the scanned ones, by their path from the project's root.
pub trait Files {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    fn exists(&self, path: &str) -> bool;
    /// Every file under `folder`, sorted.
    fn list(&self, folder: &str) -> Vec<Arc<str>>;
}

/// The charts and kustomizations that the scanned files belong to.
#[derive(Debug, Default)]
pub struct Project {
    pub charts: BTreeSet<String>,
    pub kustomizations: Vec<kustomize::Inputs>,
}

/// Reads each file once for one chart or kustomization.
pub(super) struct Library<'a> {
    pub files: &'a dyn Files,
    pub own: &'a [Repository],
    documents: RefCell<HashMap<String, Option<Rc<Document>>>>,
}

impl<'a> Library<'a> {
    fn new(files: &'a dyn Files, own: &'a [Repository]) -> Self {
        Self { files, own, documents: RefCell::default() }
    }

    pub fn document(&self, path: &str) -> Option<Rc<Document>> {
        let load = || Document::new(&path.into(), &self.files.read(path)?).map(Rc::new);
        self.documents.borrow_mut().entry(path.to_owned()).or_insert_with(load).clone()
    }

    pub fn finish(&self, candidate: Candidate) -> Option<Occurrence> {
        let documents = self.documents.borrow();
        candidate.finish(Role::Deploy, self.own, &|path| documents.get(path)?.as_deref())
    }
}

/// Changes to the first pass. Occurrences are named by their subjects.
#[derive(Default)]
pub(super) struct Changes {
    pub added: Vec<Occurrence>,
    pub removed: HashSet<(Arc<str>, usize)>,
    pub selected: HashSet<(Arc<str>, usize)>,
    pub findings: Vec<Finding>,
}

pub(super) fn key(spot: &Spot) -> (Arc<str>, usize) {
    (spot.path.clone(), spot.start)
}

/// Completes `scan`, the first pass over `paths`, which are sorted.
pub fn link(scan: &mut Scan, paths: &[Arc<str>], files: &dyn Files, own: &[Repository]) -> Project {
    let mut changes = Changes::default();
    let mut project = Project { charts: helm::charts_of(paths, files), ..Project::default() };
    for chart in &project.charts {
        helm::resolve(chart, &Library::new(files, own), &mut changes);
    }
    let yaml = paths.iter().filter(|path| super::Kind::of(path).syntax == super::Syntax::Yaml);
    let folders: BTreeSet<&str> = yaml.map(|file| path::parent(file)).collect();
    for folder in &folders {
        project.kustomizations.extend(kustomize::resolve(folder, &Library::new(files, own), &mut changes));
    }
    let is_scanned = |path: &Arc<str>| paths.binary_search(path).is_ok();
    let is_in = |set: &HashSet<_>, found: &Occurrence| {
        found.subject.as_ref().is_some_and(|subject| set.contains(&key(subject)))
    };
    scan.occurrences.retain(|found| !is_in(&changes.removed, found));
    scan.occurrences.extend(changes.added.into_iter().filter(|found| is_scanned(&found.place.path)));
    for found in &mut scan.occurrences {
        found.is_selected = is_in(&changes.selected, found);
    }
    scan.findings.extend(
        changes
            .findings
            .into_iter()
            .filter(|finding| finding.place.as_ref().is_some_and(|place| is_scanned(&place.path))),
    );
    drop_skaffold_artifacts(scan, paths, files);
    sort_and_merge(&mut scan.occurrences);
    project
}

/// Skaffold builds its artifacts and swaps each one's bare name for the result.
fn drop_skaffold_artifacts(scan: &mut Scan, paths: &[Arc<str>], files: &dyn Files) {
    let is_bare = |found: &Occurrence| found.image().is_some_and(|image| image.implies_latest());
    let above =
        scan.occurrences.iter().filter(|found| is_bare(found)).flat_map(|found| path::ancestors(&found.place.path));
    let mut configs: BTreeSet<String> =
        above.collect::<BTreeSet<_>>().into_iter().map(|folder| path::join(folder, "skaffold.yaml")).collect();
    configs
        .extend(paths.iter().filter(|file| path::file_name(file).starts_with("skaffold")).map(|file| file.to_string()));
    let mut artifacts = HashSet::new();
    for document in configs.iter().filter_map(|config| Document::new(&config.as_str().into(), &files.read(config)?)) {
        for tree in
            crate::yaml::documents(document.text.as_str()).filter_map(|range| Tree::parse(&document.text, range).ok())
        {
            let sections = tree.root().into_iter().flat_map(|root| root.list("profiles").chain([root]));
            let built = sections.filter_map(|section| section.get("build")).flat_map(|build| build.list("artifacts"));
            artifacts.extend(built.filter_map(|artifact| artifact.text("image")).map(str::to_owned));
        }
    }
    scan.occurrences.retain(|found| !(is_bare(found) && artifacts.contains(found.text())));
}
