//! Images that one file of the project builds for another, and that are therefore never pulled.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::link::{Changes, Files, key};
use super::{Kind, Occurrence, Scan, Syntax, variables};
use crate::source::{Document, path};
use crate::yaml::{Node, Tree};

/// Compose merges `compose.override.yaml` into its neighbour, so a `build:` in one serves both.
pub(super) fn drop_compose_builds(paths: &[Arc<str>], files: &dyn Files, changes: &mut Changes) {
    let is_compose =
        |file: &&Arc<str>| path::file_name(file).contains("compose") && Kind::of(file).syntax == Syntax::Yaml;
    let override_of =
        |file: &str| file.rsplit_once('.').map(|(stem, extension)| format!("{stem}.override.{extension}"));
    let load = |file: &str| Document::new(&file.into(), &files.read(file)?);
    for (base, overrides) in
        paths.iter().filter(is_compose).filter_map(|base| load(base).zip(load(&override_of(base)?)))
    {
        let Some((base, overrides)) = Tree::parse_first(&base.text).zip(Tree::parse_first(&overrides.text)) else {
            continue;
        };
        let services = base.root().and_then(|root| root.get("services")).into_iter().flat_map(Node::pairs);
        let is_built = |name: Node| overrides.root()?.at(&["services", name.str()?, "build"]);
        for image in services.filter_map(|(name, service)| is_built(name).and(service.get("image")?.traced())) {
            // One with a path is usually published too, for those who deploy without the override.
            let image = Some(variables::with_defaults(&image)).filter(|image| !image.as_str().contains('/'));
            changes.removed.extend(image.and_then(|image| image.spots().next().map(key)));
        }
    }
}

/// Skaffold builds its artifacts and swaps each one's bare name for the result.
pub(super) fn drop_skaffold_artifacts(scan: &mut Scan, paths: &[Arc<str>], files: &dyn Files) {
    let is_bare = |found: &Occurrence| found.image().is_some_and(|image| image.implies_latest());
    let above =
        scan.occurrences.iter().filter(|found| is_bare(found)).flat_map(|found| path::ancestors(&found.place.path));
    let mut configs: BTreeSet<String> =
        above.collect::<BTreeSet<_>>().into_iter().map(|folder| path::join(folder, "skaffold.yaml")).collect();
    configs
        .extend(paths.iter().filter(|file| path::file_name(file).starts_with("skaffold")).map(|file| file.to_string()));
    let mut artifacts = HashSet::new();
    for document in configs.iter().filter_map(|config| Document::new(&config.as_str().into(), &files.read(config)?)) {
        for tree in
            crate::yaml::documents(document.text.as_str()).filter_map(|range| Tree::parse(&document.text, range).ok())
        {
            let sections = tree.root().into_iter().flat_map(|root| root.list("profiles").chain([root]));
            let built = sections.filter_map(|section| section.get("build")).flat_map(|build| build.list("artifacts"));
            artifacts.extend(built.filter_map(|artifact| artifact.text("image")).map(str::to_owned));
        }
    }
    scan.occurrences.retain(|found| !(is_bare(found) && artifacts.contains(found.text())));
}
