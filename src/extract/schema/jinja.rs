//! `{{ name }}` in Ansible's files, filled in by its order of precedence.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::candidate::Candidate;
use crate::extract::lex::{shape, variables};
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, TreePath};
use crate::yaml::Node;

/// How many variables may lead to each other, and how deep they are followed into mappings.
const MAX_STEPS: usize = 8;

/// The folders of a role whose YAML files use its variables.
pub const ROLE_FOLDERS: [&str; 4] = ["defaults", "vars", "tasks", "handlers"];

/// The variables of one level. One in a mapping goes by its path, as `app.tag` does.
#[derive(Default)]
pub struct Definitions {
    values: HashMap<String, Traced>,
    /// A level replaces a whole variable, with all that its mapping holds.
    names: HashSet<String>,
}

impl Definitions {
    pub fn of(mapping: Node) -> Self {
        let mut definitions = Self::default();
        for (name, value) in mapping.pairs() {
            let name = name.str().unwrap_or_default();
            definitions.add(name.to_owned(), value, 0);
            definitions.names.insert(name.to_owned());
        }
        definitions
    }

    fn add(&mut self, path: String, value: Node, depth: usize) {
        for (key, inner) in value
            .pairs()
            .filter(|_| depth < MAX_STEPS && !value.is_alias())
        {
            let key = key.str().filter(|key| key.len() < 256).unwrap_or_default();
            self.add(format!("{path:.256}.{key}"), inner, depth + 1);
        }
        self.values.extend(value.traced().map(|text| (path, text)));
    }

    /// Records that `names` are set at a level that may or may not win, so to no known value.
    pub fn add_unknown(&mut self, names: &Self) {
        self.names.extend(names.names.iter().cloned());
    }

    /// The same for what the tasks under `node` set as they run.
    pub fn add_facts(&mut self, node: Node) {
        if node.is_alias() {
            return;
        }
        for (key, value) in node.pairs() {
            match key.str().and_then(|key| key.rsplit('.').next()) {
                Some("set_fact") => self.add_unknown(&Self::of(value)),
                Some("register") => self.names.extend(value.str().map(str::to_owned)),
                _ => self.add_facts(value),
            }
        }
        node.items().for_each(|item| self.add_facts(item));
    }
}

/// The levels that a node sees.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// It wins over every level.
    pub facts: &'a Definitions,
    pub level: &'a Definitions,
    pub outer: Option<&'a Scope<'a>>,
}

impl Scope<'_> {
    fn get(&self, path: &str) -> Option<Traced> {
        let name = path.split('.').next()?;
        if self.facts.names.contains(name) {
            None
        } else if self.level.names.contains(name) {
            self.level.values.get(path).cloned()
        } else {
            self.outer?.get(path)
        }
    }

    /// The reference that `written` comes to, if all of its variables are known.
    pub fn image(&self, written: &Traced) -> Option<Candidate> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\{\{-? *([A-Za-z_][A-Za-z0-9_.]*) *(?:\| *(?:string|trim|default\([^(){}]*\)) *)*-?\}\}",
            )
        });
        let mut text = written.clone();
        for _ in 0..MAX_STEPS {
            text = variables::substitute(&text, &VARIABLE, &|path| {
                self.get(path).filter(|value| !value.is_empty())
            });
            if !text.as_str().contains("{{") {
                return shape::is_plausible_with_tag(text.as_str()).then(|| Candidate {
                    used_at: written.first_spot().cloned(),
                    ..Candidate::possible(&text)
                });
            }
        }
        None
    }
}

/// The role that `file` would be of, going by its folder.
pub fn role_of(file: &TreePath) -> Option<TreePath> {
    let mut folders = file.ancestors().take(2);
    let folder = folders.find(|folder| ROLE_FOLDERS.contains(&folder.name()))?;
    Some(folder.folder())
}

/// Reads a playbook or a file of variables. A role's files need each other, so they are left to
/// the second pass.
pub fn scan(root: Node, sink: &mut Sink) {
    if root.has("apiVersion")
        || !root.raw().contains("{{")
        || root
            .spot()
            .is_some_and(|spot| role_of(&spot.path).is_some())
    {
        return;
    }
    let mut facts = Definitions::default();
    facts.add_facts(root);
    let scope = Scope {
        facts: &facts,
        level: &Definitions::of(root),
        outer: None,
    };
    walk(root, "", &scope, &mut |written, candidate| {
        sink.claim(written);
        sink.add(candidate);
    });
}

/// Calls `found` with each image under `node` as it is written, and as it is filled in.
pub fn walk(node: Node, key: &str, scope: &Scope, found: &mut dyn FnMut(&Traced, Candidate)) {
    if node.is_alias() || node.has_any(&["build", "push"]) || node.text("state") == Some("absent") {
        return;
    }
    // A play, a block and a task each have variables that win over those around them.
    let mut level = node
        .get("vars")
        .filter(|vars| !vars.is_alias())
        .map(Definitions::of);
    // These win over the play's own, and hold what only that run knows.
    if node.has_any(&["vars_files", "vars_prompt"]) {
        level = None;
    }
    let inner = level.as_ref().map(|level| Scope {
        facts: scope.facts,
        level,
        outer: Some(scope),
    });
    let scope = inner.as_ref().unwrap_or(scope);
    for (inner_key, value) in node.pairs() {
        let inner_key = inner_key.str().unwrap_or_default();
        // The modules that pull an image call it `name`.
        let is_pulled =
            inner_key == "name" && (key.ends_with("_image") || key.ends_with("_image_pull"));
        walk(
            value,
            if is_pulled { "image" } else { inner_key },
            scope,
            found,
        );
    }
    for item in node.items() {
        walk(item, key, scope, found);
    }
    if shape::names_an_image(key)
        && node.str().is_some_and(|text| text.contains("{{"))
        && let Some(written) = node.traced()
        && let Some(candidate) = scope.image(&written)
    {
        found(&written, candidate);
    }
}
