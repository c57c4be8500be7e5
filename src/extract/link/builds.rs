//! The one meaning of "built here".
//!
//! An image is built here if a build of that name gets to the place with no registry between:
//!
//! - The same file builds it, or the README in a sample's folder does.
//! - Skaffold swaps it for one of its artifacts.
//! - Any file builds it under a name that is never published. Under another name a build says
//!   nothing, since projects build what they publish.
//! - It is on a host that ko uses for the local daemon.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::compose;
use crate::extract::classify::{Role, Syntax};
use crate::extract::files::{Files, read_document};
use crate::extract::lex::{shape, variables};
use crate::extract::pin::{Build, Pin, Scan, Supply};
use crate::image::{ImageRef, Repository};
use crate::source::{Document, TreePath};
use crate::yaml::{self, Node, Tree};

const KO_HOSTS: [&str; 2] = ["ko.local", "kind.local"];

/// `paths` are the scanned files, sorted.
pub fn mark(scan: &mut Scan, paths: &[TreePath], files: &dyn Files, own: &[Repository]) {
    scan.builds.extend(compose_builds(paths, files));
    let builds = Builds::new(&scan.builds);
    let configs = skaffold_configs(scan, paths);
    let configs = configs
        .iter()
        .filter_map(|config| read_document(files, config));
    let artifacts: HashSet<String> = configs
        .flat_map(|config| built_by_skaffold(&config))
        .collect();

    for pin in scan.pins.iter_mut().filter(|pin| pin.supply.is_none()) {
        let Some(image) = pin.image() else { continue };
        if builds.reach(pin, image, own.contains(&image.repository))
            || (is_bare(pin) && artifacts.contains(pin.text()))
            || KO_HOSTS.contains(&image.repository.host())
        {
            pin.supply = Some(Supply::Built);
        }
    }
}

/// What the project builds, by where each build reaches.
struct Builds<'a> {
    repositories: HashSet<&'a Repository>,
    images: HashSet<&'a ImageRef>,
    /// With the file that builds it, or the folder whose README does.
    placed: HashSet<(&'a ImageRef, TreePath)>,
}

impl<'a> Builds<'a> {
    fn new(all: &'a [Build]) -> Self {
        let in_file = all.iter().map(|build| (&build.image, build.file.clone()));
        let guides = all
            .iter()
            .filter(|build| build.file.name().to_ascii_lowercase().starts_with("readme"));
        Self {
            repositories: all.iter().map(|build| &build.image.repository).collect(),
            images: all.iter().map(|build| &build.image).collect(),
            placed: in_file
                .chain(guides.map(|build| (&build.image, build.file.folder())))
                .collect(),
        }
    }

    fn reach(&self, pin: &Pin, image: &ImageRef, is_own: bool) -> bool {
        if !self.repositories.contains(&image.repository) {
            return false;
        }
        let (image, folder) = (&image.pulled(), pin.place.path.folder());
        let is_private = shape::is_unpublishable(&image.repository)
            || (shape::is_private_build(pin.text()) && self.images.contains(image));
        let is_guided = pin.file.role == Role::Sample
            && !folder.is_root()
            && self.placed.contains(&(image, folder));
        self.placed.contains(&(image, pin.place.path.clone()))
            || (!is_own && (is_private || is_guided))
    }
}

/// Compose merges the files of a folder and follows `extends`, so a service's `build` and its
/// `image` may lie in two files.
fn compose_builds(paths: &[TreePath], files: &dyn Files) -> Vec<Build> {
    let mut builds = Vec::new();
    for (folder, compose_files) in compose_files_by_folder(paths) {
        let read = |file| read_document(files, file);
        let mut documents: Vec<Document> = compose_files.iter().filter_map(read).collect();
        let extended: BTreeSet<TreePath> = documents.iter().flat_map(extended_files).collect();
        documents.extend(extended.difference(&compose_files).filter_map(read));
        builds.extend(built_by_compose(&documents).into_iter().map(|image| Build {
            image,
            file: folder.clone(),
        }));
    }
    builds
}

/// Each with its override file, which Compose reads even if it is not scanned.
fn compose_files_by_folder(paths: &[TreePath]) -> BTreeMap<TreePath, BTreeSet<TreePath>> {
    let mut folders: BTreeMap<TreePath, BTreeSet<TreePath>> = BTreeMap::new();
    for file in paths {
        if !file.name().contains("compose") || Syntax::of(file) != Syntax::Yaml {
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

fn built_by_compose(documents: &[Document]) -> Vec<ImageRef> {
    let trees: Vec<Tree> = documents
        .iter()
        .filter_map(|document| Tree::parse_first(&document.text))
        .collect();
    let services: Vec<(Node, Node)> = trees.iter().flat_map(services).collect();
    let built_services: HashSet<&str> = services
        .iter()
        .filter(|(_, service)| service.has("build"))
        .filter_map(|(name, _)| name.str())
        .collect();

    let mut images = Vec::new();
    for (name, service) in services {
        let mut names = name
            .str()
            .into_iter()
            .chain(compose::extended_service(service));
        if names.any(|name| built_services.contains(name))
            && let Some(image) = service.get("image").and_then(Node::traced)
        {
            let image = variables::with_defaults(image).as_str().parse::<ImageRef>();
            images.extend(image.map(|image| image.pulled()));
        }
    }
    images
}

fn extended_files(document: &Document) -> Vec<TreePath> {
    let tree = Tree::parse_first(&document.text);
    let file = |(_, service)| compose::extended_file(service, &document.path);
    tree.iter().flat_map(services).filter_map(file).collect()
}

/// Each service's name and mapping.
fn services<'a>(tree: &'a Tree) -> Vec<(Node<'a>, Node<'a>)> {
    let root = tree.root().into_iter();
    root.flat_map(|root| root.pairs_under("services")).collect()
}

fn is_bare(found: &Pin) -> bool {
    found.image().is_some_and(ImageRef::implies_latest)
}

/// Those that are scanned, and any that may lie above a bare name.
fn skaffold_configs(scan: &Scan, paths: &[TreePath]) -> BTreeSet<TreePath> {
    let mut folders = BTreeSet::new();
    for found in scan.pins.iter().filter(|found| is_bare(found)) {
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
