//! `--render`: what helm and kustomize really produce, beside what was read from their sources.

use std::collections::HashSet;
use std::sync::Arc;

use super::Project;
use super::preflight::read_rendered;
use super::scan::{Extras, Scanned};
use crate::extract::{Files, Occurrence, Resolution};
use crate::finding::{Finding, Rule};
use crate::image::Layout;
use crate::preflight::Objects;
use crate::report::Report;
use crate::source::TreePath;
use crate::source::{Document, Place, path};
use crate::{extract, worktree};

impl Project {
    pub(super) fn render(&self, scanned: &mut Scanned, extras: Extras, report: &mut Report) {
        if !self.options.render {
            return;
        }
        let charts = &scanned.project.charts;
        let is_subchart = |chart: &str| {
            path::file_name(path::parent(chart)) == "charts"
                && charts.contains(path::parent(path::parent(chart)))
        };
        let is_library = |file: &str| {
            self.worktree
                .read(&file.into())
                .is_some_and(|bytes| String::from_utf8_lossy(&bytes).contains("\ntype: library"))
        };
        let charts = charts
            .iter()
            .filter(|chart| !is_subchart(chart))
            .map(|chart| TreePath::from(path::join(chart, "Chart.yaml")));
        let kustomizations = scanned
            .project
            .kustomizations
            .iter()
            .filter(|inputs| !inputs.is_component)
            .map(|inputs| inputs.file.clone());
        let sources: Vec<TreePath> = charts
            .filter(|file: &TreePath| !is_library(file))
            .chain(kustomizations)
            .collect();
        let mut rendered = Objects::default();
        for file in sources {
            let folder = self.worktree.root.join(path::parent(&file));
            let output = if file.ends_with("Chart.yaml") {
                worktree::helm_template(&folder)
            } else {
                worktree::kustomize_build(&folder)
            };
            match output.map(|bytes| Document::new(&crate::STDIN.into(), &bytes)) {
                Ok(Some(document)) => {
                    merge(
                        extract::scan(&document, &self.own()).occurrences,
                        &file,
                        &mut scanned.tree.occurrences,
                    );
                    if extras.objects {
                        let (objects, replaced) =
                            read_rendered(&document, &file, &scanned.project, &self.worktree);
                        scanned
                            .objects
                            .take_files(|file| replaced.iter().any(|own| own == file.as_str()));
                        rendered.extend(objects);
                    }
                }
                Ok(None) => report
                    .findings
                    .push(extract::unreadable(&file, &"it renders to binary data")),
                Err(error) => {
                    let finding = Finding::new(
                        Rule::Unverified,
                        format!("this could not be rendered: {error}"),
                    )
                    .at(&Place::top(&file));
                    report.findings.push(finding.with_help(
                        "mend that, add the folder to `exclude`, or leave out --render",
                    ));
                }
            }
        }
        scanned.objects.extend(rendered);
        scanned
            .tree
            .occurrences
            .sort_by(|a, b| a.place.cmp(&b.place));
    }
}

/// Adds the rendered references that the sources did not show, at the nearest line that can be named.
fn merge(rendered: Vec<Occurrence>, file: &TreePath, known: &mut Vec<Occurrence>) {
    let identity = |found: &Occurrence| {
        found
            .image()
            .map_or(found.text().to_owned(), |image| image.pulled().to_string())
    };
    let is_settled = |found: &&Occurrence| !matches!(found.resolution, Resolution::Unresolved(_));
    let mut seen: HashSet<String> = known.iter().filter(is_settled).map(identity).collect();
    for found in rendered
        .into_iter()
        .filter(|found| is_settled(&found) && seen.insert(identity(found)))
    {
        let name = path::file_name(&found.text()[Layout::of(found.text()).name]);
        let names_it = |other: &Occurrence| {
            path::is_within(&other.place.path, path::parent(file)) && other.text().contains(name)
        };
        let source = match known
            .iter()
            .position(|other| !is_settled(&other) && names_it(other))
        {
            Some(unresolved) => Some(known.remove(unresolved)),
            None => known.iter().find(|other| names_it(other)).cloned(),
        };
        let (place, mark) = source.map_or((Place::top(file), None), |source| {
            (source.place, source.mark)
        });
        known.push(Occurrence {
            mark,
            ..found.rendered_at(&place)
        });
    }
}
