//! Helm charts, read far enough to know what each image line renders to.
//!
//! The templates run in a small interpreter whose strings keep their origin. Whatever it does not
//! know is a value of its own, so a reference is either what Helm would render or `unresolved`.

mod chart;
mod compare;
mod functions;
mod install;
mod limit;
mod memory;
mod parser;
mod render;
mod state;
mod tokens;
mod unreached;
mod value;

use std::collections::{BTreeSet, HashMap};

use super::changes::Changes;
use super::files::{Files, Loader};
use super::pin::Resolution;
use super::read::{partly_read, scan};
use crate::source::TreePath;
use chart::{Chart, METADATA_FILE};
use compare::Installed;
use install::Installer;

/// The folders of the charts that any of `paths` belongs to.
pub fn charts_of(paths: &[TreePath], files: &dyn Files) -> BTreeSet<TreePath> {
    let mut has_metadata: HashMap<TreePath, bool> = HashMap::new();
    let mut charts = BTreeSet::new();
    for file in paths.iter().filter(|file| may_be_in_chart(file)) {
        for folder in file.ancestors() {
            let is_chart = *has_metadata
                .entry(folder.clone())
                .or_insert_with(|| files.exists(&folder.join(METADATA_FILE)));
            if is_chart {
                charts.insert(folder);
                break;
            }
        }
    }
    charts
}

fn may_be_in_chart(file: &TreePath) -> bool {
    let path = file.as_str();
    path.ends_with(METADATA_FILE) || path.contains("values") || path.contains("templates/")
}

/// Resolves `charts`, which are sorted: one chart, and those that lie in it.
pub(super) fn resolve(charts: &[&TreePath], loader: &Loader, changes: &mut Changes) {
    let mut installed = Installed::default();
    for folder in charts {
        memory::start_chart();
        if let Some(chart) = Chart::load(folder, loader) {
            resolve_one(folder, &chart, &mut installed, loader, changes);
        }
    }
}

/// Renders a chart with its defaults, and then with each of its other values files.
fn resolve_one(
    folder: &TreePath,
    chart: &Chart,
    installed: &mut Installed,
    loader: &Loader,
    changes: &mut Changes,
) {
    if let Some(limit) = chart.limit_reached {
        changes
            .findings
            .push(partly_read(&folder.join(METADATA_FILE), limit));
    }
    changes
        .unread_dependencies
        .extend(chart.unread_dependencies.iter().cloned());
    changes.unused_files.extend(chart.ignored.iter().cloned());
    // The render speaks for a template's own lines; only what they spell out in full stays.
    for template in chart.own_templates() {
        for found in scan(template, loader.own).pins {
            if let Resolution::Unresolved(_) = found.resolution
                && let Some(subject) = &found.subject
            {
                changes.removed.insert(subject);
            }
        }
    }
    let (installer, outputs) = Installer::with_defaults(chart, loader);
    let defaults = compare::defaults(chart, outputs, installed, loader, changes);
    // What a chart in an archive holds beside its defaults is not installed.
    let overlays = chart
        .overlays
        .iter()
        .filter(|file| file.archive().is_none());
    for overlay in overlays.filter_map(|file| loader.document(file)) {
        let outputs = installer.with_overlay(&chart::values_of(&overlay));
        for output in &outputs {
            memory::release(render::weight(&output.candidates));
        }
        compare::overlay(chart, &overlay, outputs, &defaults, loader, changes);
    }
}
