//! The dependencies that a chart lacks, at the versions that `helm dependency build` would fetch.

use super::chart::{Chart, METADATA_FILE};
use super::installs::{Install, Manner, Spelled};
use crate::extract::charts::{ChartRequest, ChartSource, Picker};
use crate::extract::files::Loader;
use crate::image::{Constraint, chart_version};
use crate::source::{Document, Traced, TreePath};
use crate::yaml::{Node, Tree};

pub fn lacking(folder: &TreePath, loader: &Loader) -> Option<Vec<Install>> {
    // A chart of `apiVersion: v1` lists them in a file of their own.
    let (list, lock) = match loader.document(&folder.join("requirements.yaml")) {
        Some(list) => (list, "requirements.lock"),
        None => (loader.document(&folder.join(METADATA_FILE))?, "Chart.lock"),
    };
    let tree = Tree::parse_first(&list.text)?;
    let entries: Vec<Node> = tree.root()?.list("dependencies").collect();
    let lock = loader.document(&folder.join(lock));
    let lock = lock.as_ref().and_then(|lock| Tree::parse_first(&lock.text));
    let locked: Vec<Node> = lock
        .iter()
        .filter_map(Tree::root)
        .flat_map(|root| root.list("dependencies"))
        .collect();

    let mut installs = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let manner = Manner::Dependency(folder.clone(), index);
        installs.extend(of_entry(*entry, locked.get(index).copied(), &list, manner));
    }
    if !installs.is_empty() && !loader.files.list(&folder.join("charts")).is_empty() {
        let held = Chart::load(folder, loader, &[])?.subcharts;
        let is_held =
            |request: &ChartRequest| held.iter().any(|one| one.chart.name == request.name);
        installs.retain(|install| !install.request().is_some_and(is_held));
    }
    Some(installs)
}

/// `locked` is the entry at the same place in the lock.
fn of_entry(
    entry: Node,
    locked: Option<Node>,
    document: &Document,
    manner: Manner,
) -> Option<Install> {
    let (name, version) = (
        entry.get("name")?.traced()?,
        entry.get("version").and_then(Node::traced),
    );
    let mut request = ChartRequest {
        source: ChartSource::parse(entry.text("repository")?)?,
        name: name.as_str().to_owned(),
        version: version.as_ref().map_or("*", Traced::as_str).to_owned(),
        picker: Picker::Dependency,
        needs_archive: true,
    };
    // Helm refuses a lock that no longer fits, and its user then updates it.
    if let Some(locked) = locked
        && let Some(source) = locked.text("repository").and_then(ChartSource::parse)
        && let Some(exact) = locked.text("version")
        && locked.text("name") == Some(&request.name)
        && (source == request.source || matches!(request.source, ChartSource::Alias(_)))
        && Constraint::parse(&request.version)
            .zip(chart_version(exact))
            .is_some_and(|(range, exact)| range.admits(&exact))
    {
        (request.source, request.version, request.picker) =
            (source, exact.to_owned(), Picker::Helm);
    }
    let spelled = Spelled {
        document,
        name: &name,
        version: version.as_ref(),
    };
    Install::new(&spelled, Ok(request), manner)
}
