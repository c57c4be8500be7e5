//! What charts and kustomizations do to the objects in their files.

use super::{Objects, rendered};
use crate::extract::{Files, Kustomization, Linked};
use crate::source::{Document, TreePath};

/// Drops the files that are patches, and marks the objects that their own kustomization may mend.
pub fn apply_kustomizations(
    objects: &mut Objects,
    kustomizations: &[Kustomization],
    files: &dyn Files,
) {
    for kustomization in kustomizations {
        if objects.is_empty() {
            return;
        }
        objects.take_files(|file| kustomization.patches.contains(file));
        objects.mark_patched(
            &own_resources(kustomization),
            &patch_documents(kustomization, files),
        );
    }
}

/// The objects in what a renderer printed for `file`, a `Chart.yaml` or a kustomization.
///
/// Those that they stand for are taken out of `unrendered`.
pub fn read_rendered(
    output: &Document,
    file: &TreePath,
    linked: &Linked,
    files: &dyn Files,
    unrendered: &mut Objects,
) -> Objects {
    let Some(kustomization) = linked
        .kustomizations
        .iter()
        .find(|kustomization| kustomization.file == *file)
    else {
        let folder = file.folder();
        unrendered.take_files(|file| {
            file.is_within(&folder) && file.folder_names().any(|name| name == "templates")
        });
        return rendered::from_chart(output, &folder, |file| load(file, files));
    };
    let own = own_resources(kustomization);
    unrendered.take_files(|file| own.contains(file));
    let resources: Vec<Document> = kustomization
        .resources
        .iter()
        .filter_map(|file| load(file, files))
        .collect();
    rendered::from_kustomization(
        output,
        file,
        &resources,
        &patch_documents(kustomization, files),
    )
}

/// The resources that are applied only through this kustomization: a base is also used by itself.
fn own_resources(kustomization: &Kustomization) -> Vec<TreePath> {
    let folder = kustomization.file.folder();
    let bases: Vec<TreePath> = nested(kustomization)
        .map(TreePath::folder)
        .filter(|base| base.is_within(&folder))
        .collect();
    let is_own = |file: &&TreePath| {
        file.is_within(&folder) && !bases.iter().any(|base| file.is_within(base))
    };
    kustomization
        .resources
        .iter()
        .filter(is_own)
        .cloned()
        .collect()
}

/// The patch files, after the kustomizations, which may hold patches inline.
fn patch_documents(kustomization: &Kustomization, files: &dyn Files) -> Vec<Document> {
    let paths = nested(kustomization)
        .chain([&kustomization.file])
        .chain(&kustomization.patches);
    paths.filter_map(|file| load(file, files)).collect()
}

fn nested(kustomization: &Kustomization) -> impl Iterator<Item = &TreePath> {
    kustomization.resources.iter().filter(|file| {
        let stem = file.name().split('.').next().unwrap_or_default();
        stem.eq_ignore_ascii_case("kustomization")
    })
}

fn load(file: &TreePath, files: &dyn Files) -> Option<Document> {
    Document::new(file, &files.read(file)?)
}
