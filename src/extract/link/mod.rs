//! The second pass, which settles references that depend on other files.

mod ansible;
mod builds;
mod compose;
pub mod kustomize;
mod other_uses;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;

use super::candidate::RANGE;
use super::changes::{Changes, Dependency};
use super::classify::Syntax;
use super::files::{Files, Loader};
use super::helm::Install;
use super::pin::{Pin, ReferenceKind, Resolution, Scan, sort_and_merge};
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

/// Completes `scan`, the first pass over `paths`, which are sorted. `installs` have their answers.
pub fn link(
    scan: &mut Scan,
    paths: &[TreePath],
    files: &dyn Files,
    own: &[Repository],
    kubernetes: Option<Line>,
    installs: &[Install],
) -> Linked {
    let loader = || Loader::new(files, own, kubernetes);
    let charts = helm::charts_of(paths, files);
    let of_family = |family: &Vec<&TreePath>| {
        let mut changes = Changes::default();
        helm::resolve(family, installs, &loader(), &mut changes);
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
    let of_releases = installs
        .par_iter()
        .filter_map(|install| helm::resolve_release(install, &loader()));
    changes = changes.merge(of_releases.reduce(Changes::default, Changes::merge));
    add_charts(&mut scan.pins, installs, &mut changes);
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

/// Adds a row for each chart that was asked for. It takes the place of a range that the first pass left open.
fn add_charts(pins: &mut Vec<Pin>, installs: &[Install], changes: &mut Changes) {
    if installs.is_empty() {
        return;
    }
    let known: Vec<&Pin> = pins
        .iter()
        .filter(|pin| pin.kind != ReferenceKind::Image)
        .collect();
    changes.added.extend(
        installs
            .iter()
            .filter_map(|install| helm::row_of(install, &known)),
    );
    let asked: HashSet<(&TreePath, String)> = installs
        .iter()
        .filter_map(|install| {
            let request = install.request()?;
            Some((
                &install.pin.place.path,
                format!("{}/{}", request.source, request.name),
            ))
        })
        .collect();
    pins.retain(|pin| {
        pin.resolution != Resolution::Unresolved(RANGE)
            || !asked.contains(&(&pin.place.path, format!("oci://{}", pin.text())))
    });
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
