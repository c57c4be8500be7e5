//! The containers that a kustomization's resources, components and patches add up to.

use super::Kustomization;
use crate::extract::PullPolicy;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::shape;
use crate::extract::link::Library;
use crate::extract::schema::kustomize::Override;
use crate::image::Layout;
use crate::source::{Spot, Traced, path};
use crate::yaml::{self, Node, Tree};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Bounds on one build, against loops and diamonds among bases.
const MAX_DEPTH: usize = 16;
const MAX_FILES: usize = 2000;

pub struct Container {
    /// The names of its workload and of itself, by which a patch finds it.
    pub id: Option<(String, String)>,
    pub image: Traced,
    pub pull_policy: PullPolicy,
    /// As first written, it is a word such as `controller`, which names no real image.
    pub is_symbolic: bool,
    /// Where the name was first written.
    pub origin: Option<Spot>,
    /// The result of the last override of the outermost kustomization that matched.
    pub overridden: Option<Candidate>,
}

pub struct Build<'a> {
    pub library: &'a Library<'a>,
    pub inputs: Kustomization,
    /// False when something that is not read here may add containers.
    pub is_complete: bool,
    /// `configurations` can point the transformer at any field.
    pub matches_any_field: bool,
}

pub fn file_in(folder: &str, library: &Library) -> Option<String> {
    FILE_NAMES
        .iter()
        .map(|name| path::join(folder, name))
        .find(|file| library.files.exists(file))
}

pub fn transform(entry: &Override, containers: &mut [Container]) -> bool {
    let mut matched = false;
    for container in containers
        .iter_mut()
        .filter(|container| entry.matches(container.image.as_str()))
    {
        let candidate = entry.apply(&container.image);
        container.image = candidate.spelling.clone();
        container.overridden = Some(candidate);
        matched = true;
    }
    matched
}

impl Build<'_> {
    /// Adds the containers that the kustomization `root` has before its own `images:` apply.
    pub fn gather(
        &mut self,
        folder: &str,
        root: Node,
        depth: usize,
        containers: &mut Vec<Container>,
    ) {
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
