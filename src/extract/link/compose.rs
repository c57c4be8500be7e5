//! Compose files, with the variables of the `.env` beside them filled in, and with what each
//! service gets from the one that it extends and from the override file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::extract::candidate::Candidate;
use crate::extract::changes::Changes;
use crate::extract::classify::Syntax;
use crate::extract::files::Loader;
use crate::extract::lex::{env, variables};
use crate::extract::read::partly_read;
use crate::extract::schema::compose::{self, Service};
use crate::source::{Spot, Traced, TreePath};
use crate::yaml::{Node, Tree};

const ENV_FILE: &str = ".env";
/// Users copy one of these to `.env`.
const ENV_EXAMPLES: [&str; 6] = [
    ".env.example",
    ".env.sample",
    ".env.template",
    ".env.dist",
    "example.env",
    "env.example",
];
const USUAL_NAMES: [&str; 4] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
];

/// How deep `include`s, and `extends`, may nest.
const MAX_DEPTH: usize = 16;

type Variables = HashMap<String, Traced>;
type Services = BTreeMap<String, Written>;

/// A service as one file has it.
struct Written {
    name: Option<Spot>,
    service: Service,
    /// The file and the name of the service that it extends.
    base: Option<(TreePath, String)>,
}

/// The files that have been resolved, each with the `env_files` that it was resolved with.
type Seen = BTreeSet<(TreePath, Vec<TreePath>)>;

/// `paths` are the scanned files, sorted.
pub fn resolve(paths: &[TreePath], loader: &Loader, changes: &mut Changes) {
    let is_relevant = |file: &&TreePath| {
        file.name() == ENV_FILE
            || ENV_EXAMPLES.contains(&file.name())
            || file.name().contains("compose")
    };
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
        let mut values = read_variables(&folder.join(ENV_FILE), loader);
        let is_example = values.is_empty();
        for name in ENV_EXAMPLES {
            if values.is_empty() {
                values = read_variables(&folder.join(name), loader);
                // The user is to fill these in.
                values.retain(|_, value| !value.is_empty());
            }
        }
        if let Some(listed) = values.get("COMPOSE_FILE") {
            files.extend(listed.as_str().split(':').map(|file| folder.join(file)));
        }
        let project = Project {
            values,
            is_example,
            services: &RefCell::default(),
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

/// The name of the service that `service` extends.
pub fn extended_service(service: Node<'_>) -> Option<&str> {
    let extends = service.get("extends")?;
    extends.get("service").unwrap_or(extends).str()
}

/// The file that Compose lays over `file` unasked, or that it lays `file` over.
fn companion(file: &TreePath) -> Option<TreePath> {
    let (stem, extension) = file.name().rsplit_once('.')?;
    let name = match stem.strip_suffix(".override") {
        Some(base) => format!("{base}.{extension}"),
        None => format!("{stem}.override.{extension}"),
    };
    Some(file.folder().join(&name))
}

/// The file that `service`, which is written in `file`, extends a service of.
pub fn extended_file(service: Node, file: &TreePath) -> Option<TreePath> {
    Some(file.folder().join(service.at(&["extends", "file"])?.str()?))
}

struct Project<'a> {
    values: Variables,
    /// The variables are an example's, so the files may be used without them too.
    is_example: bool,
    /// Those of each file that has been asked for, by name.
    services: &'a RefCell<HashMap<TreePath, Rc<Services>>>,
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
        let text = document.text.as_str();
        let needs_others = text.contains("include:")
            || text.contains("extends:")
            || companion(file).is_some_and(|other| self.loader.files.exists(&other));
        if self.values.is_empty() && !needs_others {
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
        let services = self.services_of(file);
        for (name, written) in services.iter() {
            self.resolve_image(written, self.merged(file, name), changes);
        }
        let bases = services
            .values()
            .filter_map(|written| written.base.as_ref());
        bases.map(|(file, _)| file.clone()).collect()
    }

    fn services_of(&self, file: &TreePath) -> Rc<Services> {
        let read = || {
            let document = self.loader.document(file)?;
            let tree = Tree::parse_first(&document.text)?;
            let mut services = Services::new();
            for (name, node) in compose::services(tree.root()?)?.merged_pairs() {
                let base_file = extended_file(node, file).unwrap_or(file.clone());
                let written = Written {
                    name: name.spot(),
                    service: Service::of(node),
                    base: extended_service(node).map(|base| (base_file, base.to_owned())),
                };
                services
                    .entry(name.str().unwrap_or_default().to_owned())
                    .or_insert(written);
            }
            Some(Rc::new(services))
        };
        let mut known = self.services.borrow_mut();
        known
            .entry(file.clone())
            .or_insert_with(|| read().unwrap_or_default())
            .clone()
    }

    /// The service `name` of `file`, with all that it inherits.
    fn merged(&self, file: &TreePath, name: &str) -> Service {
        let mut service = self.extended(file, name, 0);
        if let Some(other) = companion(file).map(|other| self.extended(&other, name, 0)) {
            // The image of the other file is that file's reference.
            let image = service.image.clone();
            service = service.over(other);
            service.image = image;
        }
        service
    }

    fn extended(&self, file: &TreePath, name: &str, depth: usize) -> Service {
        let services = self.services_of(file);
        let Some(Written { service, base, .. }) = services.get(name) else {
            return Service::default();
        };
        match base {
            Some((file, name)) if depth < MAX_DEPTH => {
                service.clone().over(self.extended(file, name, depth + 1))
            }
            _ => service.clone(),
        }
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

    fn resolve_image(&self, own: &Written, service: Service, changes: &mut Changes) {
        let Some(written) = &service.image else {
            return;
        };
        let is_inherited = own.service.image.is_none();
        let filled = variables::expand(written.clone(), &|name| self.values.get(name).cloned());
        let alone = Candidate::certain(written).spelling;
        let is_filled = filled.trimmed() != alone;
        if is_inherited && service.builds {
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
        let keeps_defaults = is_filled
            && (self.depth > 0 || self.is_example)
            && !variables::is_present(alone.as_str());
        let mut add = |spelling: &Traced| {
            let candidate = Candidate {
                used_at: written.first_spot().cloned(),
                used_by: own.name.clone(),
                ..compose::candidate(&service, spelling, self.loader.own)
            };
            changes
                .added
                .extend(self.loader.finish_among(candidate, self.paths));
        };
        add(&filled);
        if keeps_defaults {
            add(written);
        }
        if let Some(spot) = alone.first_spot().filter(|_| !is_inherited) {
            changes.removed.insert(spot);
        }
    }
}
