//! Compose files, with the variables of the `.env` beside them filled in.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::extract::candidate::Candidate;
use crate::extract::changes::Changes;
use crate::extract::classify::Syntax;
use crate::extract::files::Loader;
use crate::extract::lex::{env, variables};
use crate::extract::read::partly_read;
use crate::extract::schema::compose;
use crate::source::{Traced, TreePath};
use crate::yaml::{Node, Tree};

const ENV_FILE: &str = ".env";
const USUAL_NAMES: [&str; 4] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
];

/// How deep `include`s may nest.
const MAX_DEPTH: usize = 16;

type Variables = HashMap<String, Traced>;
/// The files that have been resolved, each with the `env_files` that it was resolved with.
type Seen = BTreeSet<(TreePath, Vec<TreePath>)>;

/// `paths` are the scanned files, sorted.
pub fn resolve(paths: &[TreePath], loader: &Loader, changes: &mut Changes) {
    let is_relevant = |file: &&TreePath| file.name() == ENV_FILE || file.name().contains("compose");
    let mut projects: BTreeMap<TreePath, BTreeSet<TreePath>> = BTreeMap::new();
    for folder in paths.iter().filter(is_relevant).map(TreePath::folder) {
        projects.entry(folder).or_insert_with_key(|folder| {
            USUAL_NAMES.iter().map(|name| folder.join(name)).collect()
        });
    }
    if projects.is_empty() {
        return;
    }
    for file in paths.iter().filter(|file| Syntax::of(file) == Syntax::Yaml) {
        if let Some(files) = projects.get_mut(&file.folder()) {
            files.insert(file.clone());
        }
    }
    for (folder, mut files) in projects {
        let values = read_variables(&folder.join(ENV_FILE), loader);
        if let Some(listed) = values.get("COMPOSE_FILE") {
            files.extend(listed.as_str().split(':').map(|file| folder.join(file)));
        }
        let project = Project {
            values,
            env_files: Vec::new(),
            paths,
            loader,
            depth: 0,
        };
        project.resolve_all(files, &mut BTreeSet::new(), changes);
    }
}

fn read_variables(file: &TreePath, loader: &Loader) -> Variables {
    loader
        .document(file)
        .map(|document| env::read(&document.text))
        .unwrap_or_default()
}

/// The files that `node`, a path or a list of them, names from `folder`.
fn files_in(node: Node, folder: &TreePath) -> Vec<TreePath> {
    let names = node.items().chain([node]).filter_map(Node::str);
    names.map(|name| folder.join(name)).collect()
}

/// The file that `service`, which is written in `file`, extends a service of.
pub fn extended_file(service: Node, file: &TreePath) -> Option<TreePath> {
    Some(file.folder().join(service.at(&["extends", "file"])?.str()?))
}

struct Project<'a> {
    values: Variables,
    /// Those that an `include` adds.
    env_files: Vec<TreePath>,
    paths: &'a [TreePath],
    loader: &'a Loader<'a>,
    depth: usize,
}

impl Project<'_> {
    /// With the files whose services they extend, which see the same variables.
    fn resolve_all(&self, files: BTreeSet<TreePath>, seen: &mut Seen, changes: &mut Changes) {
        let mut pending = Vec::from_iter(files);
        while let Some(file) = pending.pop() {
            if seen.insert((file.clone(), self.env_files.clone())) {
                pending.extend(self.resolve(&file, seen, changes));
            }
        }
    }

    /// Returns the files whose services it extends.
    fn resolve(&self, file: &TreePath, seen: &mut Seen, changes: &mut Changes) -> Vec<TreePath> {
        let Some(document) = self.loader.document(file) else {
            return Vec::new();
        };
        if self.values.is_empty() && !document.text.as_str().contains("include:") {
            return Vec::new();
        }
        let tree = Tree::parse_first(&document.text);
        let Some(root) = tree.as_ref().and_then(Tree::root) else {
            return Vec::new();
        };
        if compose::has_its_keys(root) {
            for entry in root.list("include") {
                if self.depth == MAX_DEPTH {
                    let cause =
                        format!("its includes nest deeper than the limit of {MAX_DEPTH} levels");
                    changes.findings.push(partly_read(file, cause));
                    break;
                }
                self.include(entry, &file.folder(), seen, changes);
            }
        }
        let mut extended = Vec::new();
        for (_, service) in compose::services(root)
            .map(Node::merged_pairs)
            .unwrap_or_default()
        {
            self.resolve_image(service, changes);
            extended.extend(extended_file(service, file));
        }
        extended
    }

    /// An included project has variables of its own, over which ours win.
    fn include(&self, entry: Node, folder: &TreePath, seen: &mut Seen, changes: &mut Changes) {
        let files = files_in(entry.get("path").unwrap_or(entry), folder);
        let Some(first) = files.first() else { return };
        let home = entry
            .text("project_directory")
            .map_or(first.folder(), |named| folder.join(named));
        let env_files = entry
            .get("env_file")
            .map_or(vec![home.join(ENV_FILE)], |named| files_in(named, folder));
        let mut values = Variables::new();
        for file in &env_files {
            values.extend(read_variables(file, self.loader));
        }
        values.extend(self.values.clone());
        let included = Project {
            values,
            env_files,
            depth: self.depth + 1,
            ..*self
        };
        included.resolve_all(BTreeSet::from_iter(files), seen, changes);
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
        if let Some(spot) = filled
            .first_spot()
            .filter(|spot| Some(*spot) != alone.first_spot())
        {
            changes.removed.insert(spot);
        }
        // A file that is included may be used alone too, with its defaults.
        let has_defaults = !variables::is_present(alone.as_str());
        if let Some(spot) = alone.first_spot()
            && (self.depth == 0 || !has_defaults)
        {
            changes.removed.insert(spot);
        }
        let mut candidate = compose::candidate(service, &filled, self.loader.own);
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
