//! No file depends on itself through other files.
//!
//! A file depends on the file that defines each item it imports or names by a path. Re-exports are
//! followed to the definition, so `mod x;` and `pub use x::Item;` are no dependency by themselves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// The segments of a path. The key of a module is its path from the crate's root.
type Segments = Vec<String>;

/// What one file defines, imports and names, without its unit tests.
#[derive(Default)]
struct Module {
    file: String,
    children: Vec<String>,
    defined: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, Segments>,
    /// The paths before each `::*`.
    globs: Vec<Segments>,
    /// The paths in the code, and those of private imports.
    used: BTreeSet<Segments>,
}

impl Module {
    fn add_use(&mut self, tree: &UseTree, mut path: Segments, is_private: bool) {
        let (ident, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_private);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use(tree, path.clone(), is_private);
                }
                return;
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if ident != "self" {
            path.push(ident.to_string());
        }
        if is_private {
            self.used.insert(path.clone());
        }
        let name = alias.unwrap_or_else(|| path.last().unwrap().clone());
        self.imports.insert(name, path);
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes
        .iter()
        .filter_map(|one| one.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(item) => (&item.attrs, Some(&item.ident)),
            Item::Enum(item) => (&item.attrs, Some(&item.ident)),
            Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
            Item::Static(item) => (&item.attrs, Some(&item.ident)),
            Item::Struct(item) => (&item.attrs, Some(&item.ident)),
            Item::Trait(item) => (&item.attrs, Some(&item.ident)),
            Item::Type(item) => (&item.attrs, Some(&item.ident)),
            Item::Impl(item) => (&item.attrs, None),
            Item::Macro(item) => (&item.attrs, None),
            Item::Mod(item) => (&item.attrs, None),
            Item::Use(item) => (&item.attrs, None),
            _ => return,
        };
        if is_for_tests(attributes) {
            return;
        }
        self.defined.extend(name.map(ToString::to_string));
        match item {
            Item::Mod(item) if item.content.is_none() => self.children.push(item.ident.to_string()),
            Item::Use(item) => {
                let is_private = matches!(item.vis, Visibility::Inherited);
                self.add_use(&item.tree, Vec::new(), is_private);
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|step| step.ident.to_string());
        self.used.insert(segments.collect());
        visit::visit_path(self, path);
    }

    /// The arguments of a macro are not parsed, so their text is searched for paths and type names.
    fn visit_macro(&mut self, call: &syn::Macro) {
        static PATH: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""(\\.|[^"\\])*"|\w+( :: \w+)+|\b[A-Z]\w*"#).unwrap());
        for found in PATH.find_iter(&call.tokens.to_string()) {
            let segments = found.as_str().split(" :: ").map(Into::into);
            self.used.insert(segments.collect());
        }
    }
}

/// What a path leads to.
enum Target {
    Module(Segments),
    /// An item, with the key of the module that defines it, and its name there.
    Item(Segments, String),
}

struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    /// Follows the `mod` lines from `lib.rs`. `read` takes a path under `src`.
    fn load(read: impl Fn(&str) -> Option<String>) -> Self {
        let (mut modules, mut pending) = (BTreeMap::new(), vec![Segments::new()]);
        while let Some(key) = pending.pop() {
            let stem = key.join("/");
            let files = match stem.as_str() {
                "" => vec!["lib.rs".to_owned()],
                _ => vec![format!("{stem}.rs"), format!("{stem}/mod.rs")],
            };
            let found = files
                .into_iter()
                .find_map(|file| Some((read(&file)?, file)));
            let (text, file) = found.unwrap_or_else(|| panic!("no file for `{stem}`"));
            let mut module = Module {
                file,
                ..Module::default()
            };
            module.visit_file(&syn::parse_file(&text).unwrap());
            for child in &module.children {
                pending.push([&key[..], std::slice::from_ref(child)].concat());
            }
            modules.insert(key, module);
        }
        Self(modules)
    }

    /// `None` for a path into another crate, or for a local name.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Target> {
        let mut at = from.to_vec();
        for name in path {
            match name.as_str() {
                "crate" => at.clear(),
                "super" => at.truncate(at.len().checked_sub(1)?),
                "self" => {}
                _ => match self.look_up(&at, name, depth)? {
                    Target::Module(key) => at = key,
                    item => return Some(item),
                },
            }
        }
        Some(Target::Module(at))
    }

    /// `depth` ends the search where imports lead back to themselves, as `use log::log` does.
    fn look_up(&self, key: &[String], name: &String, depth: usize) -> Option<Target> {
        let (module, depth) = (&self.0[key], depth.checked_sub(1)?);
        if module.children.contains(name) {
            return Some(Target::Module([key, std::slice::from_ref(name)].concat()));
        }
        if module.defined.contains(name) {
            return Some(Target::Item(key.to_vec(), name.clone()));
        }
        if let Some(path) = module.imports.get(name) {
            return self.resolve(key, path, depth);
        }
        let through_glob = |glob: &Segments| match self.resolve(key, glob, depth)? {
            Target::Module(other) => self.look_up(&other, name, depth),
            Target::Item(..) => None,
        };
        module.globs.iter().find_map(through_glob)
    }

    /// For each file, the files that it depends on, with the items that it uses from each.
    fn edges(&self) -> Edges<'_> {
        let mut edges = Edges::new();
        for (key, module) in &self.0 {
            for path in &module.used {
                if let Some(Target::Item(other, name)) = self.resolve(key, path, 8)
                    && other != *key
                {
                    let of_file = edges.entry(&module.file).or_default();
                    let names = of_file.entry(&self.0[&other].file).or_default();
                    names.insert(name);
                }
            }
        }
        edges
    }

    /// Each group of files that all depend on each other, as a line for each of its edges.
    fn circles(&self) -> Vec<Vec<String>> {
        let edges = self.edges();
        let reached: BTreeMap<_, _> = edges
            .keys()
            .map(|file| (*file, reached_from(file, &edges)))
            .collect();
        let reaches =
            |from: &str, to: &str| reached.get(from).is_some_and(|files| files.contains(to));
        let mut circles = BTreeMap::<&str, Vec<String>>::new();
        for (from, targets) in &edges {
            for (to, names) in targets.iter().filter(|(to, _)| reaches(to, from)) {
                let first_file = reached[from].iter().find(|file| reaches(file, from));
                let names = Vec::from_iter(names.iter().cloned()).join(", ");
                let circle = circles.entry(first_file.unwrap()).or_default();
                circle.push(format!("{from} -> {to}: {names}"));
            }
        }
        circles.into_values().collect()
    }
}

type Edges<'a> = BTreeMap<&'a str, BTreeMap<&'a str, BTreeSet<String>>>;

fn reached_from<'a>(start: &'a str, edges: &Edges<'a>) -> BTreeSet<&'a str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(file) = pending.pop() {
        let targets = edges.get(file).into_iter().flat_map(BTreeMap::keys);
        pending.extend(targets.filter(|target| reached.insert(**target)));
    }
    reached
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let circles = Crate::load(|file| std::fs::read_to_string(source.join(file)).ok()).circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

/// The circles of a crate whose one module `m` has the files `a` and `b`.
fn circles_of(parent: &str, a: &str, b: &str) -> Vec<Vec<String>> {
    let read = |file: &str| match file {
        "lib.rs" => Some("mod m;".to_owned()),
        "m/mod.rs" => Some(format!("mod a; mod b; pub struct Parent; {parent}")),
        "m/a.rs" => Some(format!("pub struct A; {a}")),
        "m/b.rs" => Some(format!("pub struct B; {b}")),
        _ => None,
    };
    Crate::load(read).circles()
}

#[test]
fn a_circle_is_caught_however_it_is_spelled() {
    assert_eq!(
        circles_of("", "use super::b::B;", "use crate::m::a::A;"),
        [["m/a.rs -> m/b.rs: B", "m/b.rs -> m/a.rs: A"]]
    );
    for (parent, a) in [
        ("pub use b::B;", "use super::B;"),
        ("pub use self::b::B as C;", "use crate::m::{C, Parent};"),
        ("pub use b::*;", "fn f(_: super::B) {}"),
        ("", "use super::b::{self}; fn f(_: b::B) {}"),
        ("", "use super::b::*; fn f(_: B) {}"),
        ("", "fn f() { vec![super::b::B]; }"),
        ("fn f(_: b::B) {}", "use super::Parent;"),
        ("pub use b::B; fn f(_: B) {}", "use super::Parent;"),
    ] {
        assert_eq!(
            circles_of(parent, a, "use super::a::A;").len(),
            1,
            "{parent} {a}"
        );
    }
}

#[test]
fn re_exports_tests_and_comments_make_no_circle() {
    for (parent, a) in [
        ("pub use a::A; pub use b::B;", "use super::Parent;"),
        ("", "#[cfg(test)] mod tests { use crate::m::b::B; }"),
        (
            "",
            "/// See [`super::b::B`].\nfn f() { println!(\"super :: b :: B\"); }",
        ),
    ] {
        let circles = circles_of(parent, a, "use super::a::A;");
        assert!(circles.is_empty(), "{circles:#?}");
    }
}
