//! Helm charts, read far enough to know what each image line renders to.
//!
//! The templates run in a small interpreter whose strings keep their origin. Whatever it does not
//! know is a value of its own, so a reference is either what Helm would render or `unresolved`.

mod chart;
mod compare;
mod functions;
mod parser;
mod render;
mod tokens;
mod value;

use std::collections::{BTreeSet, HashMap};

use super::Resolution;
use super::link::{Changes, Files, Library, key};
use crate::source::{TreePath, path};
use chart::Chart;
use compare::Pass;

pub fn is_chart_template(file: &str, text: &str) -> bool {
    path::parent(file)
        .split('/')
        .any(|folder| folder == "templates")
        && text.contains("{{")
}

/// The folders of the charts that any of `paths` belongs to.
pub fn charts_of(paths: &[TreePath], files: &dyn Files) -> BTreeSet<String> {
    let may_belong = |file: &&TreePath| {
        file.ends_with("Chart.yaml") || file.contains("values") || file.contains("templates/")
    };
    let mut is_chart: HashMap<&str, bool> = HashMap::new();
    let mut charts = BTreeSet::new();
    for file in paths.iter().filter(may_belong) {
        let nearest = path::ancestors(file).find(|folder| {
            *is_chart
                .entry(folder)
                .or_insert_with(|| files.exists(&path::join(folder, "Chart.yaml")))
        });
        charts.extend(nearest.map(str::to_owned));
    }
    charts
}

pub(super) fn resolve(folder: &str, library: &Library, changes: &mut Changes) {
    let Some(chart) = Chart::load(folder, library) else {
        return;
    };
    for template in chart.own_templates() {
        // The render speaks for the template's own lines; only what it spells out in full stays.
        let found = super::scan(template, library.own).occurrences.into_iter();
        let templated = found.filter(|found| matches!(found.resolution, Resolution::Unresolved(_)));
        changes
            .removed
            .extend(templated.filter_map(|found| found.subject.as_ref().map(key)));
    }
    let defaults = library.document(&path::join(folder, "values.yaml"));
    Pass {
        chart: &chart,
        library,
        values: defaults.as_deref(),
        is_overlay: false,
    }
    .run(changes);
    for overlay in chart
        .overlays
        .iter()
        .filter_map(|file| library.document(file))
    {
        if crate::extract::heuristics::shape::mentions_image(overlay.text.as_str())
            || overlay.text.as_str().contains("tag")
        {
            Pass {
                chart: &chart,
                library,
                values: Some(&overlay),
                is_overlay: true,
            }
            .run(changes);
        }
    }
}
