//! A kustomization's `images:`, applied to the containers of its bases as kustomize applies them.

use super::{Changes, Library, key};
use crate::extract::PullPolicy;
use crate::extract::candidate::{Candidate, Sink};
use crate::extract::heuristics::shape;
use crate::extract::schema::split;
use crate::finding::{Finding, Rule};
use crate::image::Layout;
use crate::source::TreePath;
use crate::source::{Form, Spot, Traced, path};
use crate::yaml;
use crate::yaml::{Node, Tree};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Bounds on one build, against loops and diamonds among bases.
const MAX_DEPTH: usize = 16;
const MAX_FILES: usize = 2000;

/// A kustomization and the files that it reads.
#[derive(Debug, Default)]
pub struct Kustomization {
    pub file: TreePath,
    pub is_component: bool,
    pub resources: Vec<String>,
    pub patches: Vec<String>,
}

struct Override {
    name: Traced,
    new_name: Option<Traced>,
    tag: Option<Traced>,
    digest: Option<Traced>,
    has_suffix: bool,
}

impl Override {
    fn read(entry: Node) -> Option<Self> {
        let part = |key: &str| split::filled(entry, &[key]);
        let entry = Self {
            name: part("name")?,
            new_name: part("newName"),
            tag: part("newTag"),
            digest: part("digest"),
            has_suffix: part("tagSuffix").is_some(),
        };
        (entry.new_name.is_some() || entry.has_suffix || entry.sets_version()).then_some(entry)
    }

    fn sets_version(&self) -> bool {
        self.tag.is_some() || self.digest.is_some()
    }

    fn matches(&self, image: &str) -> bool {
        image
            .strip_prefix(self.name.as_str())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']))
    }

    /// What `image` becomes. With no image, what the entry spells alone.
    fn apply(&self, image: Option<&Traced>) -> Candidate {
        // The selector has to keep matching its base, so it is never edited.
        let selector = || {
            self.name
                .slice(Layout::of(self.name.as_str()).name)
                .with_form(Form::Fixed)
        };
        let name = self.new_name.clone().unwrap_or_else(selector);
        let mut candidate = split::joined(&name, self.tag.as_ref(), self.digest.as_ref());
        candidate.refuses_numbers = true;
        if !self.sets_version() {
            candidate.site = name.spots().next().cloned();
            match image {
                Some(image) => candidate
                    .spelling
                    .push(&image.slice(Layout::of(image.as_str()).name.end..image.as_str().len())),
                None if Layout::of(name.as_str()).is_bare() => {
                    candidate.unresolved = Some("the tag comes from a base that was not read")
                }
                None => {}
            }
            if self.has_suffix {
                candidate.unresolved =
                    Some("what `tagSuffix` gives varies with the version of kustomize");
            }
        }
        candidate
    }
}

/// Reads one `images:` entry without its bases, and returns whether `node` is one.
pub fn scan_entry(node: Node, sink: &mut Sink) -> bool {
    let Some(entry) = Override::read(node).filter(|_| node.get("tag").is_none()) else {
        return false;
    };
    sink.claim(&entry.name);
    sink.add(entry.apply(None));
    true
}

struct Container {
    /// The names of its workload and of itself, by which a patch finds it.
    id: Option<(String, String)>,
    image: Traced,
    pull_policy: PullPolicy,
    /// As first written, it is a word such as `controller`, which names no real image.
    is_symbolic: bool,
    /// Where the name was first written.
    origin: Option<Spot>,
    /// The result of the last override of the outermost kustomization that matched.
    overridden: Option<Candidate>,
}

struct Build<'a> {
    library: &'a Library<'a>,
    inputs: Kustomization,
    /// False when something that is not read here may add containers.
    is_complete: bool,
    /// `configurations` can point the transformer at any field.
    matches_any_field: bool,
}

/// Resolves the kustomization in `folder`, if there is one.
pub(super) fn resolve(
    folder: &str,
    library: &Library,
    changes: &mut Changes,
) -> Option<Kustomization> {
    let document = library.document(&file_in(folder, library)?)?;
    let tree = Tree::parse_first(&document.text)?;
    let root = tree.root()?;
    let is_component = root.text("kind") == Some("Component");
    let inputs = Kustomization {
        file: document.path.clone(),
        is_component,
        ..Kustomization::default()
    };
    let mut build = Build {
        library,
        inputs,
        is_complete: !is_component,
        matches_any_field: false,
    };
    let mut containers = Vec::new();
    build.gather(folder, root, 0, &mut containers);
    for entry in root.list("images").filter_map(Override::read) {
        let alone = entry.apply(None);
        changes.removed.extend(alone.subject.as_ref().map(key));
        for container in containers
            .iter()
            .filter(|container| entry.matches(container.image.as_str()))
        {
            changes
                .selected
                .extend(container.image.spots().next().map(key));
            if !Layout::of(entry.name.as_str()).is_bare() {
                changes
                    .selected_by_tag
                    .extend(container.image.spots().map(key));
            }
        }
        if transform(&entry, &mut containers) {
            continue;
        }
        let is_unused = build.is_complete && !entry.name.as_str().contains(['*', '$']);
        if entry.sets_version() || !is_unused {
            changes.added.extend(library.finish(alone));
        }
        if let Some(spot) = entry
            .name
            .spots()
            .next()
            .filter(|spot| is_unused && document.mark_at(spot.start).is_none())
        {
            let finding = Finding::new(
                Rule::UnusedOverride,
                format!(
                    "no container is named `{}`, so this entry does nothing",
                    entry.name.as_str()
                ),
            );
            let help = "`name` must equal the image's name as the base spells it";
            changes.findings.push(
                finding
                    .at(&document.place(spot.start..spot.end))
                    .with_help(help),
            );
        }
    }
    for container in containers {
        let is_here = |spot: &Spot| path::parent(&spot.path) == folder;
        let is_replaced_here = container
            .overridden
            .as_ref()
            .is_some_and(|new| new.subject.as_ref().is_some_and(is_here));
        let origin = container.origin.filter(|origin| {
            if container.is_symbolic {
                path::is_within(&origin.path, folder)
            } else {
                is_replaced_here && is_here(origin)
            }
        });
        let candidate = match container.overridden {
            Some(candidate) => Candidate {
                pull_policy: container.pull_policy,
                ..candidate
            },
            None if origin.is_some()
                && container.is_symbolic
                && is_set_by_make(&container.image, folder, library) =>
            {
                Candidate {
                    unresolved: Some("the Makefile sets this image"),
                    ..Candidate::certain(&container.image)
                }
            }
            None => continue,
        };
        changes.removed.extend(origin.as_ref().map(key));
        changes.added.extend(library.finish(candidate));
    }
    Some(build.inputs)
}

/// Kubebuilder's `make deploy` runs `kustomize edit set image controller=…` before it builds.
fn is_set_by_make(image: &Traced, folder: &str, library: &Library) -> bool {
    let command = format!(
        "edit set image {}=",
        &image.as_str()[Layout::of(image.as_str()).name]
    );
    let mut makefiles = path::ancestors(folder)
        .filter_map(|above| library.document(&path::join(above, "Makefile")));
    makefiles.any(|makefile| makefile.text.as_str().contains(&command))
}

fn file_in(folder: &str, library: &Library) -> Option<String> {
    FILE_NAMES
        .iter()
        .map(|name| path::join(folder, name))
        .find(|file| library.files.exists(file))
}

fn transform(entry: &Override, containers: &mut [Container]) -> bool {
    let mut matched = false;
    for container in containers
        .iter_mut()
        .filter(|container| entry.matches(container.image.as_str()))
    {
        let candidate = entry.apply(Some(&container.image));
        container.image = candidate.spelling.clone();
        container.overridden = Some(candidate);
        matched = true;
    }
    matched
}

impl Build<'_> {
    /// Adds the containers that the kustomization `root` has before its own `images:` apply.
    fn gather(&mut self, folder: &str, root: Node, depth: usize, containers: &mut Vec<Container>) {
        let opaque = [
            "helmCharts",
            "generators",
            "transformers",
            "replacements",
            "patchesJson6902",
        ];
        self.is_complete &= !opaque.iter().any(|key| root.get(key).is_some());
        self.matches_any_field |= root.get("configurations").is_some();
        for resource in root
            .list("resources")
            .chain(root.list("bases"))
            .filter_map(Node::str)
        {
            let mut own = Vec::new();
            self.resource(&path::join(folder, resource), depth, &mut own);
            containers.append(&mut own);
        }
        for component in root.list("components").filter_map(Node::str) {
            self.resource(&path::join(folder, component), depth, containers);
        }
        for patch in root
            .list("patches")
            .chain(root.list("patchesStrategicMerge"))
        {
            let Some(text) = patch
                .get("path")
                .or(patch.get("patch"))
                .unwrap_or(patch)
                .traced()
            else {
                continue;
            };
            let file = path::join(folder, text.as_str());
            let document = Some(&file)
                .filter(|file| !file.contains('\n'))
                .and_then(|file| self.library.document(file));
            self.inputs.patches.extend(document.as_ref().map(|_| file));
            let text = document.as_ref().map_or(&text, |document| &document.text);
            self.is_complete &=
                !text.as_str().contains("/image") && !text.as_str().contains("/containers");
            let mut patched = Vec::new();
            self.containers_in(text, &mut patched);
            containers.retain(|old| old.id.is_none() || patched.iter().all(|new| new.id != old.id));
            containers.append(&mut patched);
        }
    }

    fn resource(&mut self, target: &str, depth: usize, containers: &mut Vec<Container>) {
        let nested = file_in(target, self.library);
        let within_bounds = depth < MAX_DEPTH && self.inputs.resources.len() < MAX_FILES;
        let Some(document) = Some(nested.as_deref().unwrap_or(target))
            .filter(|_| within_bounds)
            .and_then(|file| self.library.document(file))
        else {
            self.is_complete = false;
            return;
        };
        self.inputs.resources.push(document.path.to_string());
        if nested.is_none() {
            return self.containers_in(&document.text, containers);
        }
        let tree = Tree::parse_first(&document.text);
        let Some(root) = tree.as_ref().and_then(Tree::root) else {
            self.is_complete = false;
            return;
        };
        self.gather(target, root, depth + 1, containers);
        for entry in root.list("images").filter_map(Override::read) {
            transform(&entry, containers);
        }
        // A base reports its own overrides, but a component cannot know what it applies to.
        if root.text("kind") != Some("Component") {
            containers
                .iter_mut()
                .for_each(|container| container.overridden = None);
        }
    }

    fn containers_in(&mut self, text: &Traced, containers: &mut Vec<Container>) {
        for range in yaml::documents(text.as_str())
            .filter(|range| text.as_str()[range.clone()].contains("image"))
        {
            match Tree::parse(text, range) {
                Ok(tree) => {
                    let Some(root) = tree.root() else { continue };
                    self.visit(
                        root,
                        "",
                        root.at(&["metadata", "name"]).and_then(Node::str),
                        containers,
                    );
                }
                Err(_) => self.is_complete = false,
            }
        }
    }

    fn visit(
        &self,
        node: Node,
        key: &str,
        workload: Option<&str>,
        containers: &mut Vec<Container>,
    ) {
        if node.is_alias() {
            return;
        }
        let is_container = matches!(key, "containers" | "initContainers") || self.matches_any_field;
        if let Some(image) = node
            .get("image")
            .filter(|_| is_container)
            .and_then(Node::traced)
        {
            let pull_policy = node
                .text("imagePullPolicy")
                .map_or(PullPolicy::Defaulted, PullPolicy::written);
            let name = &image.as_str()[Layout::of(image.as_str()).name];
            let is_symbolic = !name.contains('/') && !shape::is_official(name);
            let origin = image.spots().next().cloned();
            let id = workload
                .zip(node.text("name"))
                .map(|(workload, name)| (workload.to_owned(), name.to_owned()));
            containers.push(Container {
                id,
                is_symbolic,
                image,
                pull_policy,
                origin,
                overridden: None,
            });
        }
        node.items()
            .for_each(|item| self.visit(item, key, workload, containers));
        node.pairs().for_each(|(key, value)| {
            self.visit(value, key.str().unwrap_or_default(), workload, containers)
        });
    }
}
