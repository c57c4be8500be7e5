//! The containers that a kustomization's resources, components and patches add up to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::container::{self, Container, Containers, Resource};
use super::patch::{Patcher, Target};
use crate::extract::files::Loader;
use crate::extract::pin::Pin;
use crate::extract::schema::kustomize::Override;
use crate::source::{Document, Traced, TreePath};
use crate::yaml::{self, Node, Tree};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Keys that may add containers or change their images in ways that are not followed here.
const OPAQUE_KEYS: [&str; 4] = ["helmCharts", "generators", "transformers", "replacements"];

/// How deep bases may nest, which bounds the stack.
const MAX_DEPTH: usize = 100;
/// How many resources one build reads. Diamonds among bases make that grow exponentially.
const MAX_FILES: usize = 10_000;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum BuildLimit {
    #[error("its bases nest deeper than the limit of {MAX_DEPTH} levels")]
    Depth,
    #[error("it and its bases have more than the limit of {MAX_FILES} resources")]
    Files,
}

/// A kustomization and the files that it reads, through all of its bases.
#[derive(Debug, Default)]
pub struct Kustomization {
    pub file: TreePath,
    pub is_component: bool,
    /// Manifests, and the kustomization files of bases and components.
    pub resources: Vec<TreePath>,
    pub patches: Vec<TreePath>,
    /// Those of its own `configMapGenerator`.
    pub env_files: Vec<TreePath>,
    /// What it takes unchanged from files that are not scanned.
    pub(super) inherited: Vec<Pin>,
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

/// A kustomization's `images`, under either of their names.
pub fn overrides(root: Node) -> Vec<Override> {
    root.list("images")
        .chain(root.list("imageTags"))
        .filter_map(Override::read)
        .collect()
}

/// The bases that have been built, by their folder.
pub type Bases = RefCell<HashMap<TreePath, Rc<Base>>>;

pub struct Base {
    containers: Containers,
    resources: Vec<TreePath>,
    patches: Vec<TreePath>,
    is_complete: bool,
}

/// One `kustomize build`, as far as images go.
pub struct Build<'a> {
    loader: &'a Loader<'a>,
    bases: &'a Bases,
    pub inputs: Kustomization,
    /// False when something that is not read here may add containers.
    pub is_complete: bool,
    /// `configurations` can point the transformer at any field.
    matches_any_field: bool,
    /// The kustomizations that are being read, outermost first.
    open_files: Vec<Rc<Document>>,
    has_loop: bool,
    pub limit_reached: Option<BuildLimit>,
    /// The containers whose image a patch replaced.
    pub patched_away: Containers,
}

impl<'a> Build<'a> {
    /// `root` is the content of the kustomization in `document`.
    pub fn new(
        document: &Rc<Document>,
        root: Node,
        loader: &'a Loader<'a>,
        bases: &'a Bases,
    ) -> Self {
        let is_component = is_component(root);
        Self {
            loader,
            bases,
            inputs: Kustomization {
                file: document.path.clone(),
                is_component,
                ..Kustomization::default()
            },
            is_complete: !is_component,
            matches_any_field: false,
            open_files: vec![document.clone()],
            has_loop: false,
            limit_reached: None,
            patched_away: Vec::new(),
        }
    }

    /// Adds the containers that the kustomization `root` has before its own `images:` apply.
    pub fn gather(&mut self, folder: &TreePath, root: Node, containers: &mut Containers) {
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
            self.add_own_resource(&folder.join(resource), &mut own);
            containers.append(&mut own);
        }
        for component in root.list("components").filter_map(Node::str) {
            self.add_resource(&folder.join(component), containers);
        }
        for patch in root
            .list("patchesStrategicMerge")
            .chain(root.list("patches"))
            .chain(root.list("patchesJson6902"))
        {
            self.add_patch(folder, patch, containers);
        }
    }

    /// The same for one that sees no other's containers, and so is the same in every build.
    fn add_own_resource(&mut self, target: &TreePath, containers: &mut Containers) {
        let known = self.bases.borrow().get(target).cloned();
        if let Some(base) = known
            && !self.matches_any_field
            && self.inputs.resources.len() + base.resources.len() < MAX_FILES
        {
            containers.extend(base.containers.iter().cloned());
            self.inputs.resources.extend(base.resources.iter().cloned());
            self.inputs.patches.extend(base.patches.iter().cloned());
            self.is_complete &= base.is_complete;
            return;
        }
        let (resources, patches) = (self.inputs.resources.len(), self.inputs.patches.len());
        let was_complete = std::mem::replace(&mut self.is_complete, true);
        self.add_resource(target, containers);
        if self.limit_reached.is_none() && !self.matches_any_field && !self.has_loop {
            let base = Base {
                containers: containers.clone(),
                resources: self.inputs.resources[resources..].to_vec(),
                patches: self.inputs.patches[patches..].to_vec(),
                is_complete: self.is_complete,
            };
            self.bases
                .borrow_mut()
                .insert(target.clone(), Rc::new(base));
        }
        self.is_complete &= was_complete;
    }

    /// `target` is a manifest, or the folder of another kustomization.
    fn add_resource(&mut self, target: &TreePath, containers: &mut Containers) {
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
            self.has_loop = true;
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
        containers: &mut Containers,
    ) {
        let tree = Tree::parse_first(&kustomization.text);
        let Some(root) = tree.as_ref().and_then(Tree::root) else {
            self.is_complete = false;
            return;
        };
        self.open_files.push(kustomization.clone());
        self.gather(folder, root, containers);
        self.open_files.pop();
        let (entries, is_component) = (overrides(root), is_component(root));
        let is_replaced_later = replaces_images(root, folder, self.loader);
        for container in containers {
            for entry in &entries {
                if entry.matches(container.image.as_str()) {
                    Rc::make_mut(container).apply(entry);
                }
            }
            if is_replaced_later {
                Rc::make_mut(container).is_uncertain = true;
            }
            // A base reports its own overrides, but a component cannot know what it applies to.
            if !is_component && container.overridden.is_some() {
                Rc::make_mut(container).overridden = None;
            }
        }
    }

    /// `patch` is a path or the patch's own text, alone or under a key.
    fn add_patch(&mut self, folder: &TreePath, patch: Node, containers: &mut Containers) {
        let target = patch.get("target").map(Target::read);
        let scalar = patch.get("path").or(patch.get("patch")).unwrap_or(patch);
        let Some(written) = scalar.traced() else {
            return;
        };
        if !written.as_str().contains('\n')
            && let Some(document) = self.loader.document(&folder.join(written.as_str()))
        {
            self.inputs.patches.push(document.path.clone());
            self.apply_patch(&document.text, target.as_ref(), containers);
        } else {
            self.apply_patch(&written, target.as_ref(), containers);
        }
    }

    fn apply_patch(
        &mut self,
        patch: &Traced,
        target: Option<&Target>,
        containers: &mut Containers,
    ) {
        let mut patcher = Patcher {
            containers,
            replaced: &mut self.patched_away,
        };
        for range in yaml::documents(patch.as_str()) {
            self.is_complete &= match Tree::parse(patch, range) {
                Ok(tree) => tree.root().is_none_or(|root| patcher.apply(root, target)),
                Err(_) => false,
            };
        }
    }

    fn add_manifests(&mut self, text: &Traced, containers: &mut Containers) {
        for range in yaml::documents(text.as_str()) {
            if !text.as_str()[range.clone()].contains("image") {
                continue;
            }
            let Ok(tree) = Tree::parse(text, range) else {
                self.is_complete = false;
                continue;
            };
            let Some(root) = tree.root() else { continue };
            let resource = Resource::of(root);
            container::walk(root, "", self.matches_any_field, &mut |node, list| {
                // Kustomize looks for image volumes only where a Pod or a Deployment has them.
                if list != "volumes" || resource.kind != "CronJob" {
                    containers.extend(Container::read(node, &resource, list).map(Rc::new));
                }
            });
        }
    }
}

/// Whether `replacements`, which come after `images`, write to any.
pub fn replaces_images(root: Node, folder: &TreePath, loader: &Loader) -> bool {
    root.list("replacements")
        .any(|entry| match entry.text("path") {
            Some(file) => loader
                .document(&folder.join(file))
                .is_none_or(|document| document.text.as_str().contains("image")),
            None => entry
                .get("targets")
                .is_some_and(|targets| targets.raw().contains("image")),
        })
}
