//! Helm charts, read far enough to know what each image line renders to.
//!
//! The templates run in a small interpreter whose strings keep their origin. Whatever it does not
//! know is a value of its own, so a reference is either what Helm would render or `unresolved`.

mod chart;
mod compare;
mod dependencies;
mod fetched;
mod functions;
mod index;
mod install;
mod installs;
mod keys;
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
use super::charts::{ChartMiss, ChartSource};
use super::classify::{FileKind, Role};
use super::files::{Files, Loader};
use super::pin::{Pin, Renaming, Resolution};
use super::read::{partly_read, scan};
use crate::image::ImageRef;
use crate::source::TreePath;
use crate::yaml::{self, Tree};
use chart::{Chart, METADATA_FILE};
use compare::Installed;
pub use fetched::archive_path;
pub use index::Index;
use install::{FetchedOutput, Installer};
use installs::{Flux, Manner};
pub use installs::{Install, documented_charts};
use value::{Map, OnConflict, Value};

/// What `paths` install from chart repositories. `installers` are those of them that the first
/// pass saw a sign of that in. Tests and records install nothing today.
pub fn installs(installers: &[TreePath], paths: &[TreePath], files: &dyn Files) -> Vec<Install> {
    let is_current =
        |file: &&TreePath| !matches!(FileKind::by_path(file).role, Role::Test | Role::Record(_));
    let loader = Loader::new(files, &[], None);
    let (mut found, mut flux) = (Vec::new(), Flux::default());
    for folder in charts_of(paths, files) {
        memory::start_chart();
        let metadata = folder.join(METADATA_FILE);
        if metadata.archive().is_none() && is_current(&&metadata) {
            found.extend(
                dependencies::lacking(&folder, &Loader::new(files, &[], None))
                    .into_iter()
                    .flatten(),
            );
        }
    }
    for document in installers
        .iter()
        .filter(is_current)
        .filter_map(|file| loader.document(file))
    {
        memory::start_chart();
        if FileKind::by_path(&document.path).is_doc() {
            found.extend(installs::in_commands(&document));
            continue;
        }
        for range in yaml::documents(document.text.as_str()) {
            if let Ok(tree) = Tree::parse(&document.text, range)
                && let Some(root) = tree.root()
            {
                flux.read(root, &document);
                found.extend(installs::in_release_file(root, &document, &loader));
            }
        }
    }
    found.extend(flux.into_installs());
    found
}

/// The row of the chart that `install` names, unless the first pass has it as a tag in a registry
/// and there is nothing to add. `known` are that pass's pins.
pub(super) fn row_of(install: &Install, known: &[&Pin]) -> Option<Pin> {
    let Resolution::Chart(listing) = &install.pin.resolution else {
        return Some(install.pin.clone());
    };
    let request = &listing.request;
    let is_it = |image: &ImageRef| {
        matches!(&request.source, ChartSource::Registry(path) if format!("{path}/{}", request.name).parse().as_ref() == Ok(&image.repository))
            && request.literal().as_deref() == Some(image.selector())
    };
    let is_known = known.iter().filter_map(|pin| pin.image()).any(is_it);
    let is_unanswered = matches!(listing.answer, Some(Err(ChartMiss::Unanswered(_))));
    (!is_known || is_unanswered).then(|| install.pin.clone())
}

/// Renders the chart of a release under its values.
pub(super) fn resolve_release(install: &Install, loader: &Loader) -> Option<Changes> {
    let Manner::Release(values) = &install.manner else {
        return None;
    };
    memory::start_chart();
    let chart = Chart::load(install.fetched()?.folder.as_ref()?, loader, &[])?;
    let given = Map::default();
    for layer in &values.layers {
        layer
            .spots()
            .for_each(|spot| drop(loader.document(&spot.path)));
        given.merge(&chart::values_in(layer), OnConflict::Replace);
    }
    let mut changes = Changes::default();
    changes.findings.extend(
        chart
            .limit_reached
            .map(|limit| partly_read(&install.site.path, limit)),
    );
    // These values are final, so what they leave off is never pulled.
    for output in Installer::new(&chart, loader, &[]).as_release(install, &given) {
        if !output.is_off {
            fetched::add_pins(&output, loader, &mut changes);
        }
    }
    Some(changes)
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

/// Resolves `charts`, which are sorted: one chart, and those that lie in it.
pub(super) fn resolve(
    charts: &[&TreePath],
    installs: &[Install],
    loader: &Loader,
    changes: &mut Changes,
) {
    let mut installed = Installed::default();
    for folder in charts {
        memory::start_chart();
        if let Some(chart) = Chart::load(folder, loader, installs) {
            resolve_one(&chart, installs, &mut installed, loader, changes);
        }
    }
    // A library's helper may spell all of an image, and its files are not the project's.
    for pin in changes
        .added
        .iter_mut()
        .filter(|pin| fetched::is_fetched(&pin.place.path))
    {
        let holds = |install: &&Install| {
            let folder = install.fetched().and_then(|chart| chart.folder.as_ref());
            matches!(&install.manner, Manner::Dependency(of, _) if charts.contains(&of))
                && folder.is_some_and(|folder| pin.place.path.is_within(folder))
        };
        if let Some(install) = installs.iter().find(holds) {
            fetched::move_to(install, pin);
        }
    }
}

/// Renders a chart with its defaults, and then with each of its other values files.
fn resolve_one(
    chart: &Chart,
    installs: &[Install],
    installed: &mut Installed,
    loader: &Loader,
    changes: &mut Changes,
) {
    if let Some(limit) = chart.limit_reached {
        changes
            .findings
            .push(partly_read(&chart.folder.join(METADATA_FILE), limit));
    }
    changes
        .unread_dependencies
        .extend(chart.unread_dependencies.iter().cloned());
    changes.unused_files.extend(chart.ignored.iter().cloned());
    if chart.takes_any_name() {
        let values = chart
            .overlays
            .iter()
            .cloned()
            .chain([chart.folder.join("values.yaml")]);
        changes
            .renamings
            .extend(values.map(|file| (file, Renaming::Free)));
    }
    // The names that a chart accepts are those in its annotations, so an edit there would get round its check.
    let of_defaults = chart.renaming(&Value::Map(chart.values.clone()));
    changes
        .renamings
        .insert(chart.folder.join(METADATA_FILE), of_defaults);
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
    let mut installer = Installer::new(chart, loader, installs);
    let outputs = installer.with_defaults();
    let defaults = compare::defaults(chart, outputs.held, installed, loader, changes);
    let add_fetched = |outputs: &[FetchedOutput], changes: &mut Changes| {
        outputs
            .iter()
            .for_each(|output| fetched::add_pins(output, loader, changes));
    };
    add_fetched(&outputs.fetched, changes);
    // What a chart in an archive holds beside its defaults is not installed.
    let overlays = chart
        .overlays
        .iter()
        .filter(|file| file.archive().is_none());
    for overlay in overlays.filter_map(|file| loader.document(file)) {
        let outputs = installer.with_overlay(&chart::values_of(&overlay));
        for output in &outputs.held {
            memory::release(render::weight(&output.candidates));
        }
        compare::overlay(chart, &overlay, outputs.held, &defaults, loader, changes);
        add_fetched(&outputs.fetched, changes);
    }
}
