//! Compose files, with the variables of the `.env` beside them filled in.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Changes, Loader};
use crate::extract::candidate::Candidate;
use crate::extract::schema::compose;
use crate::extract::syntax::{env, variables};
use crate::extract::{Kind, Syntax};
use crate::source::{Traced, TreePath};
use crate::yaml::{Node, Tree};

const ENV_FILE: &str = ".env";
const USUAL_NAMES: [&str; 4] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
];

/// `paths` are the scanned files, sorted.
pub fn resolve(paths: &[TreePath], loader: &Loader, changes: &mut Changes) {
    let is_relevant = |file: &&TreePath| file.name() == ENV_FILE || file.name().contains("compose");
    let mut projects: BTreeMap<TreePath, BTreeSet<TreePath>> = BTreeMap::new();
    for folder in paths.iter().filter(is_relevant).map(TreePath::folder) {
        if !projects.contains_key(&folder) && loader.files.exists(&folder.join(ENV_FILE)) {
            projects.insert(
                folder.clone(),
                USUAL_NAMES.iter().map(|name| folder.join(name)).collect(),
            );
        }
    }
    if projects.is_empty() {
        return;
    }
    for file in paths
        .iter()
        .filter(|file| Kind::of(file).syntax == Syntax::Yaml)
    {
        if let Some(files) = projects.get_mut(&file.folder()) {
            files.insert(file.clone());
        }
    }
    for (folder, files) in projects {
        let Some(document) = loader.document(&folder.join(ENV_FILE)) else {
            continue;
        };
        let project = Project {
            values: env::read(&document.text),
            paths,
            loader,
        };
        let mut pending = Vec::from_iter(files.iter().cloned());
        let mut seen = files;
        while let Some(file) = pending.pop() {
            pending.extend(
                project
                    .resolve(&file, changes)
                    .into_iter()
                    .filter(|file| seen.insert(file.clone())),
            );
        }
    }
}

struct Project<'a> {
    values: HashMap<String, Traced>,
    paths: &'a [TreePath],
    loader: &'a Loader<'a>,
}

impl Project<'_> {
    /// Returns the files whose services it extends, which see the same variables.
    fn resolve(&self, file: &TreePath, changes: &mut Changes) -> Vec<TreePath> {
        let Some(document) = self.loader.document(file) else {
            return Vec::new();
        };
        let tree = Tree::parse_first(&document.text);
        let Some(services) = tree
            .as_ref()
            .and_then(Tree::root)
            .and_then(compose::services)
        else {
            return Vec::new();
        };
        let mut extended = Vec::new();
        for (_, service) in services.merged_pairs() {
            self.resolve_image(service, changes);
            extended.extend(
                service
                    .at(&["extends", "file"])
                    .and_then(Node::str)
                    .map(|other| file.folder().join(other)),
            );
        }
        extended
    }

    fn resolve_image(&self, service: Node, changes: &mut Changes) {
        let Some(written) = service.get("image").and_then(Node::traced) else {
            return;
        };
        let filled = variables::expand(written.clone(), &|name| self.values.get(name).cloned());
        let alone = Candidate::certain(&written).spelling;
        if filled.trimmed() == alone {
            return;
        }
        // The first pass read each of the two files by itself.
        for spot in alone.first_spot().into_iter().chain(filled.first_spot()) {
            changes.removed.insert(spot);
        }
        let Some(mut candidate) = compose::candidate(service, &filled, self.loader.own) else {
            return;
        };
        candidate.used_at = written.first_spot().cloned();
        if filled
            .spots()
            .any(|spot| self.paths.binary_search(&spot.path).is_err())
        {
            candidate.site = filled
                .spots()
                .chain(written.spots())
                .find(|spot| self.paths.binary_search(&spot.path).is_ok())
                .cloned();
        }
        changes.added.extend(self.loader.finish(candidate));
    }
}
