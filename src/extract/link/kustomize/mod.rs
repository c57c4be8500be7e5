//! A kustomization's `images:`, applied to the containers of its bases as kustomize applies them.

mod build;

use super::changes::key;
use super::{Changes, Library};
use crate::extract::candidate::Candidate;
use crate::extract::schema::kustomize::Override;
use crate::finding::{Finding, Rule};
use crate::image::Layout;
use crate::source::{Spot, Traced, TreePath, path};
use crate::yaml::Tree;
use build::{Build, file_in, transform};

/// A kustomization and the files that it reads.
#[derive(Debug, Default)]
pub struct Kustomization {
    pub file: TreePath,
    pub is_component: bool,
    pub resources: Vec<String>,
    pub patches: Vec<String>,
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
        let alone = entry.alone();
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
