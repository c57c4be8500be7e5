//! `--render`: what helm and kustomize really produce, beside what was read from their sources.

use std::collections::HashSet;

use super::Context;
use super::scanner::{Purpose, Scanned};
use crate::extract::{self, Files, Linked, Pin, Resolution};
use crate::finding::{Finding, Rule};
use crate::image::{Layout, Line};
use crate::preflight::{self, Objects};
use crate::source::{Document, Place, TreePath};
use crate::worktree::{Renderer, Worktree};
use crate::yaml::Tree;

/// `starts` are the paths that the user named.
pub fn render(
    scanned: &mut Scanned,
    starts: &[TreePath],
    context: Context,
    purpose: Purpose,
    kubernetes: Option<Line>,
) {
    let worktree = &context.checkout.worktree;
    let own = context.policy.repositories();
    let mut objects = Objects::default();
    for (file, renderer) in sources(&scanned.linked, worktree) {
        let input = match file.archive() {
            Some(archive) if starts.contains(&archive) && file.folder().folder() == archive => {
                archive
            }
            // Helm renders a packed subchart with its parent.
            Some(_) => continue,
            None => file.folder(),
        };
        let bytes = match renderer.render(&worktree.on_disk(&input), kubernetes) {
            Ok(bytes) => bytes,
            Err(error) => {
                scanned.findings.push(
                    Finding::new(
                        Rule::Unverified,
                        format!("this could not be rendered: {error}"),
                    )
                    .at(&Place::top(&file))
                    .with_help("mend that, add the folder to `exclude`, or leave out --render"),
                );
                continue;
            }
        };
        let Some(output) = Document::new(&TreePath::stdin(), &bytes) else {
            scanned
                .findings
                .push(extract::unreadable(&file, &"it renders to binary data"));
            continue;
        };
        merge(extract::scan(&output, &own).pins, &file, &mut scanned.pins);
        if purpose == Purpose::Preflight {
            objects.extend(preflight::read_rendered(
                &output,
                &file,
                &scanned.linked,
                worktree,
                &mut scanned.objects,
            ));
        }
    }
    scanned.objects.extend(objects);
    scanned.pins.sort_by(|a, b| a.place.cmp(&b.place));
}

/// Each `Chart.yaml` and kustomization that can be rendered by itself, with the program that does it.
fn sources(linked: &Linked, worktree: &Worktree) -> Vec<(TreePath, Renderer)> {
    let mut sources = Vec::new();
    for chart in &linked.charts {
        let holder = chart.folder();
        let is_subchart = holder.name() == "charts" && linked.charts.contains(&holder.folder());
        let file = chart.join("Chart.yaml");
        if !is_subchart && chart_type(&file, worktree).as_deref() != Some("library") {
            sources.push((file, Renderer::Helm));
        }
    }
    for kustomization in &linked.kustomizations {
        if !kustomization.is_component {
            sources.push((kustomization.file.clone(), Renderer::Kustomize));
        }
    }
    sources
}

fn chart_type(file: &TreePath, worktree: &Worktree) -> Option<String> {
    let document = Document::new(file, &worktree.read(file)?)?;
    let tree = Tree::parse_first(&document.text)?;
    Some(tree.root()?.text("type")?.to_owned())
}

/// Adds the rendered references that the sources did not show, at the nearest line that can be named.
fn merge(rendered: Vec<Pin>, file: &TreePath, known: &mut Vec<Pin>) {
    let folder = file.folder();
    let mut seen: HashSet<String> = known
        .iter()
        .filter(|found| is_settled(found))
        .map(identity)
        .collect();
    for found in rendered {
        if !is_settled(&found) || !seen.insert(identity(&found)) {
            continue;
        }
        let name = &found.text()[Layout::of(found.text()).name];
        let name = name.rsplit('/').next().unwrap_or(name);
        let names_it =
            |other: &Pin| other.place.path.is_within(&folder) && other.text().contains(name);
        let source = match known
            .iter()
            .position(|other| !is_settled(other) && names_it(other))
        {
            Some(unresolved) => Some(known.remove(unresolved)),
            None => known.iter().find(|other| names_it(other)).cloned(),
        };
        let place = source
            .as_ref()
            .map_or_else(|| Place::top(file), |source| source.place.clone());
        let mut found = found.rendered_at(&place);
        found.mark = source.and_then(|source| source.mark);
        known.push(found);
    }
}

fn is_settled(found: &Pin) -> bool {
    !matches!(found.resolution, Resolution::Unresolved(_))
}

fn identity(found: &Pin) -> String {
    match found.image() {
        Some(image) => image.pulled().to_string(),
        None => found.text().to_owned(),
    }
}
