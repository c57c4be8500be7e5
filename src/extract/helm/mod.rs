//! Helm charts, read far enough to know what each image line renders to.
//!
//! The templates run in a small interpreter whose strings keep their origin. Whatever it does not
//! know is a value of its own, so a reference is either what Helm would render or `unresolved`.

mod chart;
mod compare;
mod functions;
mod limit;
mod parser;
mod render;
mod state;
mod tokens;
mod unreached;
mod value;

use std::collections::{BTreeSet, HashMap};

use super::heuristics::shape;
use super::link::{Changes, Files, Loader};
use super::{Resolution, partly_read};
use crate::source::{Document, TreePath};
use chart::{Chart, METADATA_FILE};
use compare::ValuesFile;

/// Whether `file`, which holds `text`, is for Helm to fill in and so is not YAML yet.
pub fn is_chart_template(file: &TreePath, text: &str) -> bool {
    file.folder_names().any(|folder| folder == "templates") && text.contains("{{")
}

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

/// Renders the chart in `folder` with its defaults, and then with each of its other values files.
pub(super) fn resolve(folder: &TreePath, loader: &Loader, changes: &mut Changes) {
    let Some(chart) = Chart::load(folder, loader) else {
        return;
    };
    if let Some(limit) = chart.limit_reached {
        changes
            .findings
            .push(partly_read(&folder.join(METADATA_FILE), limit));
    }
    // The render speaks for a template's own lines; only what they spell out in full stays.
    for template in chart.own_templates() {
        for found in super::scan(template, loader.own).occurrences {
            if let Resolution::Unresolved(_) = found.resolution
                && let Some(subject) = &found.subject
            {
                changes.removed.insert(subject);
            }
        }
    }
    compare::run(
        &chart,
        ValuesFile::Defaults(chart.defaults()),
        loader,
        changes,
    );
    for overlay in chart
        .overlays
        .iter()
        .filter_map(|file| loader.document(file))
    {
        if may_change_images(&overlay) {
            compare::run(&chart, ValuesFile::Overlay(&overlay), loader, changes);
        }
    }
}

fn may_change_images(values: &Document) -> bool {
    let text = values.text.as_str();
    shape::mentions_image(text) || text.contains("tag")
}
