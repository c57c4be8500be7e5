//! The second pass, which settles references that depend on other files.

mod ansible;
mod builds;
mod compose;
pub mod kustomize;
mod other_uses;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::changes::{Changes, Dependency};
use super::classify::Syntax;
use super::files::{Files, Loader};
use super::pin::{Pin, Scan, sort_and_merge};
use super::{hcl, helm};
use crate::image::{Line, Repository};
use crate::source::TreePath;
use kustomize::Kustomization;

/// The charts and kustomizations that the scanned files belong to.
#[derive(Debug, Default)]
pub struct Linked {
    /// The folders that hold a `Chart.yaml`.
    pub charts: BTreeSet<TreePath>,
    pub kustomizations: Vec<Kustomization>,
    pub unread_dependencies: Vec<Dependency>,
    /// What the scanned files deploy, but is written in others: an overlay's base, a template's values.
    pub inherited: Vec<Pin>,
}

/// Completes `scan`, the first pass over `paths`, which are sorted.
pub fn link(
    scan: &mut Scan,
    paths: &[TreePath],
    files: &dyn Files,
    own: &[Repository],
    kubernetes: Option<Line>,
) -> Linked {
    let loader = || Loader::new(files, own, kubernetes);
    let charts = helm::charts_of(paths, files);
    let of_family = |family: &Vec<&TreePath>| {
        let mut changes = Changes::default();
        helm::resolve(family, &loader(), &mut changes);
        changes
    };
    let mut changes = families(&charts)
        .par_iter()
        .map(of_family)
        .reduce(Changes::default, Changes::merge);

    // Neighbours mostly share their bases, so each thread takes a long run of folders.
    let folders = Vec::from_iter(folders_with_yaml(paths));
    let run_length = folders
        .len()
        .div_ceil(rayon::current_num_threads() * 2)
        .max(1);
    let runs: Vec<_> = folders
        .par_chunks(run_length)
        .map(|run| kustomize::resolve_all(run, paths, &loader()))
        .collect();
    let mut kustomizations = Vec::new();
    for (found, more) in runs {
        kustomizations.extend(found);
        changes = changes.merge(more);
    }
    let roles = ansible::roles_of(paths);
    let of_roles = roles
        .par_iter()
        .map(|role| ansible::resolve(role, paths, &loader()));
    let of_modules = hcl::modules_of(paths)
        .into_par_iter()
        .map(|module| hcl::resolve(&module, paths, &loader()));
    changes = changes.merge(
        of_roles
            .chain(of_modules)
            .reduce(Changes::default, Changes::merge),
    );
    compose::resolve(paths, &loader(), &mut changes);
    let unread_dependencies = std::mem::take(&mut changes.unread_dependencies);
    let mut inherited = changes.apply(scan, paths);
    inherited.extend(kustomize::take_inherited(&mut kustomizations));
    kustomize::mark_env_files(&mut scan.pins, &kustomizations);
    builds::mark(scan, paths, files, own);
    if !own.is_empty() {
        other_uses::mark(&mut scan.pins, paths, &loader());
    }
    sort_and_merge(&mut scan.pins);
    Linked {
        charts,
        kustomizations,
        unread_dependencies,
        inherited,
    }
}

/// Each outermost chart, followed by the subcharts in it.
fn families(charts: &BTreeSet<TreePath>) -> Vec<Vec<&TreePath>> {
    let mut families: BTreeMap<TreePath, Vec<&TreePath>> = BTreeMap::new();
    for chart in charts {
        let parents = chart
            .ancestors()
            .filter(|above| charts.contains(above) && chart.is_within(&above.join("charts")));
        families
            .entry(parents.last().unwrap_or(chart.clone()))
            .or_default()
            .push(chart);
    }
    families.into_values().collect()
}

fn folders_with_yaml(paths: &[TreePath]) -> BTreeSet<TreePath> {
    let mut folders = BTreeSet::new();
    for neighbours in paths.chunk_by(is_in_same_folder) {
        if let Some(file) = neighbours
            .iter()
            .find(|file| Syntax::of(file) == Syntax::Yaml)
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
