//! The second pass, which settles references that depend on other files.

mod changes;
mod files;
pub mod kustomize;
mod local;

use std::collections::BTreeSet;

pub(super) use changes::{Changes, Position, Positions};
pub use files::Files;
pub(super) use files::Loader;

use super::occurrence::sort_and_merge;
use super::{Kind, Scan, Syntax, helm};
use crate::image::Repository;
use crate::source::TreePath;
use kustomize::Kustomization;

/// The charts and kustomizations that the scanned files belong to.
#[derive(Debug, Default)]
pub struct Linked {
    /// The folders that hold a `Chart.yaml`.
    pub charts: BTreeSet<TreePath>,
    pub kustomizations: Vec<Kustomization>,
}

/// Completes `scan`, the first pass over `paths`, which are sorted.
pub fn link(scan: &mut Scan, paths: &[TreePath], files: &dyn Files, own: &[Repository]) -> Linked {
    let mut changes = Changes::default();
    let charts = helm::charts_of(paths, files);
    for chart in &charts {
        helm::resolve(chart, &Loader::new(files, own), &mut changes);
    }
    let mut kustomizations = Vec::new();
    for folder in folders_with_yaml(paths) {
        let loader = Loader::new(files, own);
        if let Some(kustomization) = kustomize::resolve(&folder, &loader, &mut changes) {
            kustomizations.push(kustomization);
        }
    }
    changes.apply(scan, paths);
    local::drop_skaffold_artifacts(scan, paths, files);
    local::drop_compose_builds(scan, paths, files);
    local::mark_built(scan);
    sort_and_merge(&mut scan.occurrences);
    Linked {
        charts,
        kustomizations,
    }
}

fn folders_with_yaml(paths: &[TreePath]) -> BTreeSet<TreePath> {
    let mut folders = BTreeSet::new();
    for neighbours in paths.chunk_by(is_in_same_folder) {
        if let Some(file) = neighbours
            .iter()
            .find(|file| Kind::of(file).syntax == Syntax::Yaml)
        {
            folders.insert(file.folder());
        }
    }
    folders
}

/// This runs for every file, and comparing their `folder()`s would allocate.
fn is_in_same_folder(a: &TreePath, b: &TreePath) -> bool {
    a.as_str().strip_suffix(a.name()) == b.as_str().strip_suffix(b.name())
}
