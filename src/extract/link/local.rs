//! Images that one file of the project builds for another, and that are therefore never pulled.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Files;
use crate::extract::heuristics::shape;
use crate::extract::syntax::variables;
use crate::extract::{Kind, Occurrence, Scan, Syntax};
use crate::image::Layout;
use crate::source::TreePath;
use crate::source::{Document, path};
use crate::yaml::{Node, Tree};

/// Compose merges the files of a folder and follows `extends`, so one `build:` can serve several names.
pub(super) fn drop_compose_builds(scan: &mut Scan, paths: &[TreePath], files: &dyn Files) {
    let is_compose = |file: &&TreePath| {
        path::file_name(file).contains("compose") && Kind::of(file).syntax == Syntax::Yaml
    };
    let mut folders: BTreeMap<&str, Vec<&TreePath>> = BTreeMap::new();
    for file in paths.iter().filter(is_compose) {
        folders.entry(path::parent(file)).or_default().push(file);
    }
    for (folder, beside) in folders {
        let overrides = |file: &TreePath| {
            file.rsplit_once('.')
                .map(|(stem, end)| format!("{stem}.override.{end}"))
        };
        let names: BTreeSet<String> = beside
            .into_iter()
            .flat_map(|file| overrides(file).into_iter().chain([file.to_string()]))
            .collect();
        let documents: Vec<Document> = names
            .iter()
            .filter_map(|file| Document::new(&file.as_str().into(), &files.read(file)?))
            .collect();
        let built = built_images(&documents);
        if !built.is_empty() {
            scan.occurrences.retain(|found| {
                !(built.contains(found.text()) && path::is_within(&found.place.path, folder))
            });
        }
    }
}

/// A name with a path is left out: it is usually published too, for those who deploy without building.
fn built_images(documents: &[Document]) -> HashSet<String> {
    let trees: Vec<Tree> = documents
        .iter()
        .filter_map(|document| Tree::parse_first(&document.text))
        .collect();
    let services = || {
        trees
            .iter()
            .filter_map(|tree| tree.root()?.get("services"))
            .flat_map(Node::pairs)
    };
    let built: HashSet<&str> = services()
        .filter(|(_, service)| service.get("build").is_some())
        .filter_map(|(name, _)| name.str())
        .collect();
    let is_built = |(name, service): &(Node, Node)| {
        let extended = service
            .get("extends")
            .and_then(|extends| extends.get("service").unwrap_or(extends).str());
        name.str()
            .into_iter()
            .chain(extended)
            .any(|name| built.contains(name))
    };
    let images = services()
        .filter(is_built)
        .filter_map(|(_, service)| service.get("image")?.traced());
    let is_local = |image: &String| {
        !image.contains('/') && !shape::is_official(&image[Layout::of(image).name])
    };
    images
        .map(|image| variables::with_defaults(image).as_str().to_owned())
        .filter(is_local)
        .collect()
}

/// Skaffold builds its artifacts and swaps each one's bare name for the result.
pub(super) fn drop_skaffold_artifacts(scan: &mut Scan, paths: &[TreePath], files: &dyn Files) {
    let is_bare = |found: &Occurrence| found.image().is_some_and(|image| image.implies_latest());
    let above = scan
        .occurrences
        .iter()
        .filter(|found| is_bare(found))
        .flat_map(|found| path::ancestors(&found.place.path));
    let mut configs: BTreeSet<String> = above
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|folder| path::join(folder, "skaffold.yaml"))
        .collect();
    configs.extend(
        paths
            .iter()
            .filter(|file| path::file_name(file).starts_with("skaffold"))
            .map(|file| file.to_string()),
    );
    let mut artifacts = HashSet::new();
    for document in configs
        .iter()
        .filter_map(|config| Document::new(&config.as_str().into(), &files.read(config)?))
    {
        for tree in crate::yaml::documents(document.text.as_str())
            .filter_map(|range| Tree::parse(&document.text, range).ok())
        {
            let sections = tree
                .root()
                .into_iter()
                .flat_map(|root| root.list("profiles").chain([root]));
            let built = sections
                .filter_map(|section| section.get("build"))
                .flat_map(|build| build.list("artifacts"));
            artifacts.extend(
                built
                    .filter_map(|artifact| artifact.text("image"))
                    .map(str::to_owned),
            );
        }
    }
    scan.occurrences
        .retain(|found| !(is_bare(found) && artifacts.contains(found.text())));
}
