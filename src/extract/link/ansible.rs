//! Ansible roles, whose tasks and templates use the variables of `defaults/` and `vars/`.

use std::collections::BTreeSet;

use crate::extract::changes::Changes;
use crate::extract::classify::Syntax;
use crate::extract::files::Loader;
use crate::extract::pin::Resolution;
use crate::extract::read;
use crate::extract::schema::jinja::{self, Definitions, ROLE_FOLDERS, Scope};
use crate::source::{Traced, TreePath};
use crate::yaml::Tree;

/// The roles that any of `paths` is of.
pub fn roles_of(paths: &[TreePath]) -> BTreeSet<TreePath> {
    let may_be_of_role = |file: &&TreePath| {
        file.folder_names().any(|name| ROLE_FOLDERS.contains(&name))
            && Syntax::of(file) == Syntax::Yaml
    };
    paths
        .iter()
        .filter(may_be_of_role)
        .filter_map(jinja::role_of)
        .collect()
}

/// `paths` are the scanned files, sorted.
pub fn resolve(role: &TreePath, paths: &[TreePath], loader: &Loader) -> Changes {
    let mut changes = Changes::default();
    let files = ROLE_FOLDERS
        .iter()
        .flat_map(|name| loader.files.list(&role.join(name)));
    let documents: Vec<_> = files
        .filter(|file| {
            Syntax::of(file) == Syntax::Yaml && jinja::role_of(file).as_ref() == Some(role)
        })
        .filter_map(|file| loader.document(&file))
        .collect();
    let trees: Vec<_> = documents
        .iter()
        .filter_map(|document| Some((&document.path, Tree::parse_first(&document.text)?)))
        .collect();
    let roots = || {
        trees
            .iter()
            .filter_map(|(file, tree)| Some((*file, tree.root()?)))
    };

    let (mut defaults, mut vars) = (Definitions::default(), Definitions::default());
    let (mut facts, mut included) = (Definitions::default(), Definitions::default());
    for (file, root) in roots() {
        let is_main = file.name().starts_with("main.");
        match file.folder().name() {
            "defaults" if is_main => defaults = Definitions::of(root),
            "vars" if is_main => vars = Definitions::of(root),
            // A task includes one of these or another, by the host's system.
            _ if root.is_mapping() => included.add_unknown(&Definitions::of(root)),
            _ => facts.add_facts(root),
        }
    }
    let level = |level, outer| Scope {
        facts: &facts,
        level,
        outer,
    };
    let of_defaults = level(&defaults, None);
    let of_vars = level(&vars, Some(&of_defaults));
    let of_role = level(&included, Some(&of_vars));

    let mut add = |written: &Traced, candidate| {
        if let Some(pin) = loader.finish_among(candidate, paths) {
            // The first pass could not fill it in.
            written
                .spots()
                .for_each(|spot| changes.removed.insert(spot));
            changes.added.push(pin);
        }
    };
    for (file, root) in roots().filter(|(_, root)| !root.has("apiVersion")) {
        let own = (!file.name().starts_with("main.")).then(|| Definitions::of(root));
        let of_file = own.as_ref().map(|own| Scope {
            level: own,
            outer: Some(&of_role),
            ..of_role
        });
        jinja::walk(root, "", of_file.as_ref().unwrap_or(&of_role), &mut add);
    }
    let templates = role.join("templates");
    for file in templates
        .files_among(paths)
        .filter(|file| file.name().ends_with(".j2"))
    {
        for pin in loader
            .document(file)
            .iter()
            .flat_map(|template| read::scan(template, loader.own).pins)
        {
            if let Resolution::Unresolved(_) = pin.resolution
                && let Some(candidate) = of_role.image(&pin.spelling)
            {
                add(&pin.spelling, candidate);
            }
        }
    }
    changes
}
