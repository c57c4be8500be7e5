//! Images that one file of the project builds for another, and that are therefore never pulled.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::files::{Files, read_document};
use crate::extract::Local;
use crate::extract::heuristics::{local, shape};
use crate::extract::syntax::variables;
use crate::extract::{Kind, Occurrence, Scan, Syntax};
use crate::image::{ImageRef, Layout};
use crate::source::{Document, TreePath};
use crate::yaml::{self, Node, Tree};

/// Compose merges the files of a folder and follows `extends`, so one `build:` can serve
/// several names.
pub fn drop_compose_builds(scan: &mut Scan, paths: &[TreePath], files: &dyn Files) {
    for (folder, compose_files) in compose_files_by_folder(paths) {
        let mut documents: Vec<Document> = compose_files
            .iter()
            .filter_map(|file| read_document(files, file))
            .collect();
        let extended: BTreeSet<TreePath> = documents.iter().flat_map(extended_files).collect();
        documents.extend(
            extended
                .difference(&compose_files)
                .filter_map(|file| read_document(files, file)),
        );
        let built = built_by_compose(&documents);
        if built.is_empty() {
            continue;
        }
        scan.occurrences
            .retain(|found| !(built.contains(found.text()) && found.place.path.is_within(&folder)));
    }
}

/// Each with its override file, which Compose reads even if it is not scanned.
fn compose_files_by_folder(paths: &[TreePath]) -> BTreeMap<TreePath, BTreeSet<TreePath>> {
    let mut folders: BTreeMap<TreePath, BTreeSet<TreePath>> = BTreeMap::new();
    for file in paths {
        if !file.name().contains("compose") || Kind::of(file).syntax != Syntax::Yaml {
            continue;
        }
        let folder = file.folder();
        let in_folder = folders.entry(folder.clone()).or_default();
        in_folder.insert(file.clone());
        if let Some((stem, extension)) = file.name().rsplit_once('.') {
            in_folder.insert(folder.join(&format!("{stem}.override.{extension}")));
        }
    }
    folders
}

fn built_by_compose(documents: &[Document]) -> HashSet<String> {
    let trees: Vec<Tree> = documents
        .iter()
        .filter_map(|document| Tree::parse_first(&document.text))
        .collect();
    let services: Vec<(Node, Node)> = trees
        .iter()
        .filter_map(Tree::root)
        .flat_map(|root| root.pairs_under("services"))
        .collect();
    let built_services: HashSet<&str> = services
        .iter()
        .filter(|(_, service)| service.has("build"))
        .filter_map(|(name, _)| name.str())
        .collect();

    let mut images = HashSet::new();
    for (name, service) in services {
        let names = [name.str(), extended_service(service)];
        if !names
            .iter()
            .flatten()
            .any(|name| built_services.contains(name))
        {
            continue;
        }
        let Some(image) = service.get("image").and_then(Node::traced) else {
            continue;
        };
        let image = variables::with_defaults(image);
        if !may_be_published(image.as_str()) {
            images.insert(image.as_str().to_owned());
        }
    }
    images
}

fn extended_files(document: &Document) -> Vec<TreePath> {
    let tree = Tree::parse_first(&document.text);
    let services = tree
        .iter()
        .filter_map(Tree::root)
        .flat_map(|root| root.pairs_under("services"));
    let files = services.filter_map(|(_, service)| service.at(&["extends", "file"])?.str());
    files
        .map(|file| document.path.folder().join(file))
        .collect()
}

fn extended_service(service: Node<'_>) -> Option<&str> {
    let extends = service.get("extends")?;
    extends.get("service").unwrap_or(extends).str()
}

/// A name with a path is usually published too, for those who deploy without building.
fn may_be_published(image: &str) -> bool {
    image.contains('/') || shape::is_official(&image[Layout::of(image).name])
}

/// Skaffold builds its artifacts and swaps each one's bare name for the result.
pub fn drop_skaffold_artifacts(scan: &mut Scan, paths: &[TreePath], files: &dyn Files) {
    let mut artifacts = HashSet::new();
    for config in skaffold_configs(scan, paths) {
        if let Some(document) = read_document(files, &config) {
            artifacts.extend(built_by_skaffold(&document));
        }
    }
    scan.occurrences
        .retain(|found| !(is_bare(found) && artifacts.contains(found.text())));
}

fn is_bare(found: &Occurrence) -> bool {
    found.image().is_some_and(ImageRef::implies_latest)
}

/// Those that are scanned, and any that may lie above a bare name.
fn skaffold_configs(scan: &Scan, paths: &[TreePath]) -> BTreeSet<TreePath> {
    let mut folders = BTreeSet::new();
    for found in scan.occurrences.iter().filter(|found| is_bare(found)) {
        for folder in found.place.path.ancestors() {
            let is_new = folders.insert(folder);
            if !is_new {
                break;
            }
        }
    }
    let above = folders.iter().map(|folder| folder.join("skaffold.yaml"));
    let scanned = paths
        .iter()
        .filter(|file| file.name().starts_with("skaffold"));
    above.chain(scanned.cloned()).collect()
}

fn built_by_skaffold(config: &Document) -> Vec<String> {
    let mut images = Vec::new();
    for range in yaml::documents(config.text.as_str()) {
        let Ok(tree) = Tree::parse(&config.text, range) else {
            continue;
        };
        let Some(root) = tree.root() else {
            continue;
        };
        let sections = root.list("profiles").chain([root]);
        for build in sections.filter_map(|section| section.get("build")) {
            let names = build
                .list("artifacts")
                .filter_map(|artifact| artifact.text("image"));
            images.extend(names.map(str::to_owned));
        }
    }
    images
}

/// Marks what a script or a doc of the project builds.
pub fn mark_built(scan: &mut Scan) {
    let built: BTreeSet<&str> = scan.built.iter().map(String::as_str).collect();
    if built.is_empty() {
        return;
    }
    let mut known: HashMap<ImageRef, bool> = HashMap::new();
    for found in &mut scan.occurrences {
        let Some(image) = found.image().filter(|image| local::may_be_built(image)) else {
            continue;
        };
        let is_built = || built.iter().any(|name| local::is_built_by(image, name));
        if *known.entry(image.clone()).or_insert_with(is_built) {
            found.local = Some(Local::Built);
        }
    }
}
