//! A kustomization's `images:`, applied to the containers of its bases as kustomize applies them.

mod build;
mod container;
mod patch;

use std::collections::HashSet;
use std::rc::Rc;

use crate::extract::candidate::Candidate;
use crate::extract::changes::{Changes, Position};
use crate::extract::classify::FileKind;
use crate::extract::files::Loader;
use crate::extract::pin::{Pin, Use};
use crate::extract::read::partly_read;
use crate::extract::schema::kustomize::Override;
use crate::finding::{Finding, Rule};
use crate::image::Layout;
use crate::source::{Document, Spot, TreePath};
use crate::yaml::{Node, Tree};

pub use build::Kustomization;
use build::{Bases, Build};
use container::{Container, Containers};

/// What the outermost of `kustomizations` inherit. One that another builds on may not be deployed as it is.
pub(super) fn take_inherited(kustomizations: &mut [Kustomization]) -> Vec<Pin> {
    if kustomizations.iter().all(|one| one.inherited.is_empty()) {
        return Vec::new();
    }
    let bases: HashSet<TreePath> = kustomizations
        .iter()
        .flat_map(|one| one.resources.clone())
        .collect();
    let outermost = kustomizations
        .iter_mut()
        .filter(|one| !bases.contains(&one.file));
    outermost
        .flat_map(|one| std::mem::take(&mut one.inherited))
        .collect()
}

/// What a kustomization makes a ConfigMap of is deployed, although other `.env` files serve scripts.
pub(super) fn mark_env_files(pins: &mut [Pin], kustomizations: &[Kustomization]) {
    let files: HashSet<&TreePath> = kustomizations
        .iter()
        .flat_map(|one| &one.env_files)
        .collect();
    for found in pins {
        if files.contains(&found.place.path) {
            found.file = FileKind::deployed(&found.place.path);
        }
    }
}

/// Resolves the kustomizations that any of `folders` has. `scanned` is sorted.
pub(super) fn resolve_all(
    folders: &[TreePath],
    scanned: &[TreePath],
    loader: &Loader,
) -> (Vec<Kustomization>, Changes) {
    let (bases, mut changes) = (Bases::default(), Changes::default());
    let resolved = folders
        .iter()
        .filter_map(|folder| resolve(folder, scanned, loader, &bases, &mut changes));
    (resolved.collect(), changes)
}

fn resolve(
    folder: &TreePath,
    scanned: &[TreePath],
    loader: &Loader,
    bases: &Bases,
    changes: &mut Changes,
) -> Option<Kustomization> {
    let document = loader.document(&build::kustomization_in(folder, loader)?)?;
    let tree = Tree::parse_first(&document.text)?;
    let root = tree.root()?;
    let mut build = Build::new(&document, root, loader, bases);
    let mut containers = Vec::new();
    build.gather(folder, root, &mut containers);
    if let Some(limit) = build.limit_reached {
        changes.findings.push(partly_read(&document.path, limit));
    } else if let Some(limit) = tree.limit_reached() {
        changes.findings.push(partly_read(&document.path, limit));
    }

    let mut resolver = Resolver {
        folder,
        document: &document,
        loader,
        knows_all_containers: build.is_complete,
        changes,
    };
    for entry in build::overrides(root) {
        resolver.apply(&entry, &mut containers);
    }
    let overridden = containers
        .iter()
        .filter(|container| container.overridden.is_some());
    for container in overridden.chain(&build.patched_away) {
        if container.is_symbolic
            && let Some(origin) = &container.origin
        {
            resolver.changes.replaced.insert(origin);
        }
    }
    for (number, container) in containers.iter().enumerate() {
        // A manifest is one use, with or without the kustomization beside it.
        if let Some(last) = container.image.spots().last()
            && (container.overridden.is_some() || last.path.folder() != *folder)
        {
            let file = document.path.clone();
            let used = (
                Position::of(last),
                Use {
                    file,
                    line: 0,
                    number,
                },
            );
            resolver.changes.deployed.push(used);
        }
    }
    let is_replaced_later = build::replaces_images(root, folder, loader);
    if !is_replaced_later && scanned.binary_search(&document.path).is_ok() {
        build.inputs.inherited = inherited(&containers, scanned, loader);
    }
    for generator in root.list("configMapGenerator") {
        let files = generator.list("envs").chain(generator.get("env"));
        build
            .inputs
            .env_files
            .extend(files.filter_map(Node::str).map(|file| folder.join(file)));
    }
    for container in containers
        .into_iter()
        .filter(|container| container.overridden.is_some() || container.is_symbolic)
    {
        let mut container = Rc::unwrap_or_clone(container);
        if is_replaced_later && let Some(overridden) = &mut container.overridden {
            overridden.unresolved = Some("a replacement may change it");
        }
        resolver.report(container);
    }
    Some(build.inputs)
}

/// The images that come as they are from a base that is not scanned.
fn inherited(containers: &Containers, scanned: &[TreePath], loader: &Loader) -> Vec<Pin> {
    let is_elsewhere = |file: &TreePath| scanned.binary_search(file).is_err();
    let mut images = Vec::new();
    for container in containers {
        let is_stand_in = container.is_symbolic && Layout::of(container.image.as_str()).is_bare();
        if container.overridden.is_none()
            && !container.is_uncertain
            && !is_stand_in
            && container.image.spots().any(|spot| is_elsewhere(&spot.path))
        {
            let candidate = Candidate {
                pull_policy: container.pull_policy,
                ..Candidate::certain(&container.image)
            };
            images.extend(
                loader
                    .finish(candidate)
                    .filter(|found| is_elsewhere(&found.place.path)),
            );
        }
    }
    images
}

/// Works out what one kustomization changes in the first pass.
struct Resolver<'a> {
    folder: &'a TreePath,
    document: &'a Document,
    loader: &'a Loader<'a>,
    knows_all_containers: bool,
    changes: &'a mut Changes,
}

impl Resolver<'_> {
    fn apply(&mut self, entry: &Override, containers: &mut Containers) {
        // The first pass added what the entry spells alone.
        let alone = entry.alone();
        if let Some(subject) = &alone.subject {
            self.changes.removed.insert(subject);
        }
        let mut has_match = false;
        for container in containers {
            if entry.matches(container.image.as_str()) {
                self.note_selected(entry, container);
                Rc::make_mut(container).apply(entry);
                has_match = true;
            }
        }
        if has_match {
            return;
        }
        let is_pattern = entry.name.as_str().contains('$');
        let is_unused = self.knows_all_containers && !is_pattern;
        if is_unused {
            self.report_unused(entry);
        }
        if (entry.sets_version() && !entry.is_pattern()) || !is_unused {
            self.add(alone);
        }
    }

    fn note_selected(&mut self, entry: &Override, container: &Container) {
        if let Some(name) = container.image.first_spot() {
            self.changes.selected.insert(name);
        }
        if !entry.is_pattern() && !Layout::of(entry.name.as_str()).is_bare() {
            for spot in container.image.spots() {
                self.changes.selected_by_tag.insert(spot);
            }
        }
    }

    fn report_unused(&mut self, entry: &Override) {
        let Some(spot) = entry.name.first_spot() else {
            return;
        };
        if self.document.mark_at(spot.start).is_some() {
            return;
        }
        let name = entry.name.as_str();
        let message = format!("no container is named `{name}`, so this entry does nothing");
        let finding = Finding::new(Rule::UnusedOverride, message)
            .at(&self.document.place(spot.range()))
            .with_help("`name` must equal the image's name as the base spells it");
        self.changes.findings.push(finding);
    }

    /// Adds the image that `container` ends up with, unless the first pass has it right.
    fn report(&mut self, container: Container) {
        let replaced = self.replaced_origin(&container);
        let candidate = if let Some(mut overridden) = container.overridden {
            if Layout::of(overridden.spelling.as_str()).is_bare()
                && self.is_set_by_make(&container.first_name)
            {
                overridden.unresolved = Some("the Makefile or README sets this image");
            }
            Candidate {
                pull_policy: container.pull_policy,
                ..overridden
            }
        } else if replaced.is_some() && self.is_set_by_make(container.image.as_str()) {
            Candidate {
                unresolved: Some("the Makefile or README sets this image"),
                ..Candidate::certain(&container.image)
            }
        } else {
            return;
        };
        match replaced {
            // The new pin stands where the first pass had one.
            Some(origin) if candidate.spelling.first_spot() == Some(&origin) => {
                self.changes.removed.insert(&origin)
            }
            Some(origin) => self.changes.overridden.insert(&origin),
            None => {}
        }
        self.add(candidate);
    }

    /// Where the container's image was first written, if that text is never deployed as it stands.
    fn replaced_origin(&self, container: &Container) -> Option<Spot> {
        let origin = container.origin.as_ref()?;
        let is_replaced = if container.is_symbolic {
            origin.path.is_within(self.folder)
        } else {
            // A manifest in another folder may be applied without this kustomization.
            let new_name = container.overridden.as_ref()?.subject.as_ref()?;
            new_name.path.folder() == *self.folder && origin.path.folder() == *self.folder
        };
        is_replaced.then(|| origin.clone())
    }

    /// Kubebuilder's `make deploy` runs `kustomize edit set image controller=…` before it builds.
    fn is_set_by_make(&self, image: &str) -> bool {
        let command = format!("edit set image {}=", &image[Layout::of(image).name]);
        self.folder
            .ancestors()
            .chain([self.folder.clone()])
            .flat_map(|above| ["Makefile", "README.md"].map(|name| above.join(name)))
            .filter_map(|file| self.loader.document(&file))
            .any(|makefile| makefile.text.as_str().contains(&command))
    }

    fn add(&mut self, candidate: Candidate) {
        self.changes.added.extend(self.loader.finish(candidate));
    }
}
