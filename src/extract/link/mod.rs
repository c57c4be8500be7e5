//! The second pass, which settles references that depend on other files.

mod changes;
mod files;
pub mod kustomize;
mod local;

use std::collections::{BTreeSet, HashSet};

pub(super) use changes::{Changes, key};
pub use files::Files;
pub(super) use files::Library;

use super::occurrence::sort_and_merge;
use super::{Kind, Occurrence, Scan, Syntax, helm};
use crate::image::Repository;
use crate::source::{TreePath, path};

/// The charts and kustomizations that the scanned files belong to.
#[derive(Debug, Default)]
pub struct Linked {
    pub charts: BTreeSet<String>,
    pub kustomizations: Vec<kustomize::Kustomization>,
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
