//! The containers that a kustomization's resources, components and patches add up to.

use std::rc::Rc;

use super::Kustomization;
use crate::extract::PullPolicy;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::shape;
use crate::extract::link::Loader;
use crate::extract::schema::kustomize::Override;
use crate::image::Layout;
use crate::source::{Document, Spot, Traced, TreePath};
use crate::yaml::{self, Node, Tree};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Keys that may add containers or change their images in ways that are not followed here.
const OPAQUE_KEYS: [&str; 5] = [
    "helmCharts",
    "generators",
    "transformers",
    "replacements",
    "patchesJson6902",
];

/// How deep bases may nest, which bounds the stack.
const MAX_DEPTH: usize = 16;
/// How many resources one build reads. Diamonds among bases make that grow exponentially.
const MAX_FILES: usize = 2000;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum BuildLimit {
    #[error("its bases nest deeper than the limit of {MAX_DEPTH} levels")]
    Depth,
    #[error("it and its bases have more than the limit of {MAX_FILES} resources")]
    Files,
}

/// The kustomization file in `folder`.
pub fn kustomization_in(folder: &TreePath, loader: &Loader) -> Option<TreePath> {
    FILE_NAMES
        .iter()
        .map(|name| folder.join(name))
        .find(|file| loader.files.exists(file))
}

fn is_component(root: Node) -> bool {
    root.text("kind") == Some("Component")
}

/// What a patch finds a container by.
#[derive(PartialEq, Eq)]
struct ContainerId {
    workload: String,
    name: String,
}

pub struct Container {
    id: Option<ContainerId>,
    /// As it reads after the overrides so far.
    pub image: Traced,
    pub pull_policy: PullPolicy,
    /// As first written, it is a word such as `controller`, which names no real image.
    pub is_symbolic: bool,
    /// Its name as first written.
    pub first_name: String,
    /// Where the name was first written.
    pub origin: Option<Spot>,
    /// The result of the last override that matched, unless a base reports that itself.
    pub overridden: Option<Candidate>,
}

impl Container {
    fn read(node: Node, workload: Option<&str>) -> Option<Self> {
        let image = node.get("image")?.traced()?;
        let name = &image.as_str()[Layout::of(image.as_str()).name];
        let id = workload
            .zip(node.text("name"))
            .map(|(workload, name)| ContainerId {
                workload: workload.to_owned(),
                name: name.to_owned(),
            });
        Some(Self {
            id,
            pull_policy: node
                .text("imagePullPolicy")
                .map_or(PullPolicy::Defaulted, PullPolicy::written),
            is_symbolic: !name.contains('/') && !shape::is_official(name),
            first_name: name.to_owned(),
            origin: image.first_spot().cloned(),
            overridden: None,
            image,
        })
    }

    pub fn apply(&mut self, entry: &Override) {
        let candidate = entry.apply(&self.image);
        self.image = candidate.spelling.clone();
        self.overridden = Some(candidate);
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.id.is_some() && self.id == other.id
    }
}

/// One `kustomize build`, as far as images go.
pub struct Build<'a> {
    loader: &'a Loader<'a>,
    pub inputs: Kustomization,
    /// False when something that is not read here may add containers.
    pub is_complete: bool,
    /// `configurations` can point the transformer at any field.
    matches_any_field: bool,
    /// The kustomizations that are being read, outermost first.
    open_files: Vec<Rc<Document>>,
    pub limit_reached: Option<BuildLimit>,
    /// The containers whose image a patch replaced.
    pub patched_away: Vec<Container>,
}

impl<'a> Build<'a> {
    /// `root` is the content of the kustomization in `document`.
    pub fn new(document: &Rc<Document>, root: Node, loader: &'a Loader<'a>) -> Self {
        let is_component = is_component(root);
        Self {
            loader,
            inputs: Kustomization {
                file: document.path.clone(),
                is_component,
                ..Kustomization::default()
            },
            is_complete: !is_component,
            matches_any_field: false,
            open_files: vec![document.clone()],
            limit_reached: None,
            patched_away: Vec::new(),
        }
    }

    /// Adds the containers that the kustomization `root` has before its own `images:` apply.
    pub fn gather(&mut self, folder: &TreePath, root: Node, containers: &mut Vec<Container>) {
        if root.has_any(&OPAQUE_KEYS) {
            self.is_complete = false;
        }
        if root.has("configurations") {
            self.matches_any_field = true;
        }
        let resources = root.list("resources").chain(root.list("bases"));
        for resource in resources.filter_map(Node::str) {
            // A base sees only its own containers, and a component all that came before it.
            let mut own = Vec::new();
            self.add_resource(&folder.join(resource), &mut own);
            containers.append(&mut own);
        }
        for component in root.list("components").filter_map(Node::str) {
            self.add_resource(&folder.join(component), containers);
        }
        for patch in root
            .list("patches")
            .chain(root.list("patchesStrategicMerge"))
        {
            self.add_patch(folder, patch, containers);
        }
    }

    /// `target` is a manifest, or the folder of another kustomization.
    fn add_resource(&mut self, target: &TreePath, containers: &mut Vec<Container>) {
        let kustomization = kustomization_in(target, self.loader);
        let file = kustomization.as_ref().unwrap_or(target);
        let Some(document) = self.read_resource(file) else {
            self.is_complete = false;
            return;
        };
        if kustomization.is_some() {
            self.add_base(target, &document, containers);
        } else {
            self.add_manifests(&document.text, containers);
        }
    }

    fn read_resource(&mut self, file: &TreePath) -> Option<Rc<Document>> {
        // Kustomize refuses a loop, and going round it would show nothing new.
        if self.open_files.iter().any(|open| open.path == *file) {
            return None;
        }
        if self.inputs.resources.len() >= MAX_FILES {
            self.limit_reached = Some(BuildLimit::Files);
            return None;
        }
        let document = self.loader.document(file)?;
        if self.open_files.len() > MAX_DEPTH {
            if !self.is_in_link_loop() {
                self.limit_reached = Some(BuildLimit::Depth);
            }
            return None;
        }
        self.inputs.resources.push(file.clone());
        Some(document)
    }

    /// A loop through a symbolic link has a new path at every turn, so only its text gives it away.
    fn is_in_link_loop(&self) -> bool {
        let Some((innermost, outer)) = self.open_files.split_last() else {
            return false;
        };
        outer
            .iter()
            .any(|open| open.text.as_str() == innermost.text.as_str())
    }

    fn add_base(
        &mut self,
        folder: &TreePath,
        kustomization: &Rc<Document>,
        containers: &mut Vec<Container>,
    ) {
        let tree = Tree::parse_first(&kustomization.text);
        let Some(root) = tree.as_ref().and_then(Tree::root) else {
            self.is_complete = false;
            return;
        };
        self.open_files.push(kustomization.clone());
        self.gather(folder, root, containers);
        self.open_files.pop();
        for entry in root.list("images").filter_map(Override::read) {
            for container in containers.iter_mut() {
                if entry.matches(container.image.as_str()) {
                    container.apply(&entry);
                }
            }
        }
        // A base reports its own overrides, but a component cannot know what it applies to.
        if !is_component(root) {
            for container in containers {
                container.overridden = None;
            }
        }
    }

    /// `patch` is a path or the patch's own text, alone or under a key.
    fn add_patch(&mut self, folder: &TreePath, patch: Node, containers: &mut Vec<Container>) {
        let scalar = patch.get("path").or(patch.get("patch")).unwrap_or(patch);
        let Some(written) = scalar.traced() else {
            return;
        };
        if !written.as_str().contains('\n')
            && let Some(document) = self.loader.document(&folder.join(written.as_str()))
        {
            self.inputs.patches.push(document.path.clone());
            self.apply_patch(&document.text, containers);
        } else {
            self.apply_patch(&written, containers);
        }
    }

    fn apply_patch(&mut self, patch: &Traced, containers: &mut Vec<Container>) {
        // The paths of a JSON patch are not followed.
        if patch.as_str().contains("/image") || patch.as_str().contains("/containers") {
            self.is_complete = false;
        }
        let mut patched = Vec::new();
        self.add_manifests(patch, &mut patched);
        self.patched_away
            .extend(containers.extract_if(.., |old| patched.iter().any(|new| new.is_same_as(old))));
        containers.append(&mut patched);
    }

    fn add_manifests(&mut self, text: &Traced, containers: &mut Vec<Container>) {
        for range in yaml::documents(text.as_str()) {
            if !text.as_str()[range.clone()].contains("image") {
                continue;
            }
            let Ok(tree) = Tree::parse(text, range) else {
                self.is_complete = false;
                continue;
            };
            if let Some(root) = tree.root() {
                let workload = root.at(&["metadata", "name"]).and_then(Node::str);
                self.add_containers(root, "", workload, containers);
            }
        }
    }

    /// Walks `node`, which `key` holds.
    fn add_containers(
        &self,
        node: Node,
        key: &str,
        workload: Option<&str>,
        containers: &mut Vec<Container>,
    ) {
        if node.is_alias() {
            return;
        }
        let is_container = self.matches_any_field || matches!(key, "containers" | "initContainers");
        if is_container && let Some(container) = Container::read(node, workload) {
            containers.push(container);
        }
        for item in node.items() {
            self.add_containers(item, key, workload, containers);
        }
        for (key, value) in node.pairs() {
            self.add_containers(value, key.str().unwrap_or_default(), workload, containers);
        }
    }
}
