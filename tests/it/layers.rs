//! Data flows one way: no module names one that is above it or beside it.

mod circles;

use std::fs;
use std::path::Path;

use regex::Regex;

/// From the top down, as in docs/architecture.md.
const LAYERS: [&[&str]; 15] = [
    &["cli"],
    &["project"],
    &["output"],
    &["commands"],
    &["report"],
    &["plan"],
    &["registry", "forge", "git", "worktree"],
    &["preflight"],
    &["judge"],
    &["history"],
    &["extract"],
    &["config"],
    &["finding", "net", "yaml"],
    &["image", "source", "text"],
    &["words"],
];
const EDGES: &[&str] = LAYERS[6];

fn depth(module: &str) -> usize {
    let found = LAYERS.iter().position(|layer| layer.contains(&module));
    found.unwrap_or_else(|| panic!("`{module}` has no layer"))
}

/// Plans are pure, so they may not name an edge either.
fn may_name(module: &str, other: &str) -> bool {
    module == other
        || (depth(other) > depth(module) && !(module == "plan" && EDGES.contains(&other)))
}

/// The first segment of each path that starts at the crate's root, in a file `nesting` modules deep.
fn named_from_root(text: &str, nesting: usize) -> Vec<String> {
    let root = format!(r"\b(?:crate::|(?:super::){{{nesting}}})(\w+|\{{[^;]*)");
    let in_group = Regex::new(r"[{,]\s*(\w+)").unwrap();
    let nested_group = Regex::new(r"::\{[^{}]*\}").unwrap();
    let mut names = Vec::new();
    for found in Regex::new(&root).unwrap().captures_iter(text) {
        let list = format!(",{}", nested_group.replace_all(&found[1], ""));
        names.extend(in_group.captures_iter(&list).map(|name| name[1].to_owned()));
    }
    names
}

fn violations(module: &str, text: &str, nesting: usize) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<&str> = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    let mut names = named_from_root(&code.join("\n"), nesting);
    let helpers = ["pattern", "built_in", "variable", "locked", "seeded"];
    // Any other name at the root is a public item, which would be a way round the layers.
    names.retain(|name| !helpers.contains(&name.as_str()));
    names.retain(|name| !LAYERS.concat().contains(&name.as_str()) || !may_name(module, name));
    names
}

fn walk(path: &Path, module: &str, nesting: usize, faults: &mut Vec<String>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            walk(
                &path,
                module,
                if path.ends_with("mod.rs") {
                    nesting
                } else {
                    nesting + 1
                },
                faults,
            );
        }
        return;
    }
    for name in violations(module, &fs::read_to_string(path).unwrap(), nesting) {
        faults.push(format!("{} names `{name}`", path.display()));
    }
}

#[test]
fn no_module_imports_upwards() {
    let mut faults = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if !matches!(module, "lib" | "main") {
            walk(&path, module, 1, &mut faults);
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn an_upward_import_is_caught_however_it_is_spelled() {
    for (module, text, name) in [
        ("registry", "use crate::plan::Failure;", "plan"),
        (
            "config",
            "use crate::{image::{Line, Tag}, report::Report};",
            "report",
        ),
        ("plan", "let git = crate::git::Git::discover(path);", "git"),
        ("git", "use super::super::forge::GitHub;", "forge"),
        ("finding", "use crate::Report;", "Report"),
    ] {
        assert_eq!(violations(module, text, 2), [name], "{text}");
    }
}
