//! What else is made from the variable that holds an own image's tag, and so changes with it.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::classify::{Category, FileKind, Syntax};
use crate::extract::files::Loader;
use crate::extract::lex::{entries, shape};
use crate::extract::pin::{OtherUse, Pin};
use crate::image::{Layout, Repository};
use crate::pattern;
use crate::source::{Spot, TreePath, lines};
use crate::words::WORDS;

/// This keeps a minified file linear.
const MAX_USES_IN_LINE: usize = 64;
/// Ansible looks for a role's variables in these.
const ROLE_FOLDERS: [&str; 2] = ["defaults", "vars"];

/// A setting whose whole value is a version.
struct Variable {
    /// Matches where it is used.
    uses: Regex,
    scope: Scope,
    /// Every image that uses it is resolved, and so verified before an edit.
    is_followed: bool,
}

/// The files that can use a variable.
enum Scope {
    File(TreePath),
    Folder(TreePath),
    Tree(TreePath),
}

impl Scope {
    /// Those of `paths`, which are sorted. Scripts, docs and Dockerfiles have variables of their own.
    fn files<'a>(&'a self, paths: &'a [TreePath]) -> Vec<&'a TreePath> {
        let folder = match self {
            Self::File(file) => return vec![file],
            Self::Folder(folder) | Self::Tree(folder) => folder,
        };
        let is_reached = |file: &&TreePath| {
            let kind = FileKind::by_path(file);
            let is_near = file.folder() == *folder || matches!(self, Self::Tree(_));
            is_near && kind.category == Category::Deploy && kind.syntax != Syntax::Dockerfile
        };
        folder.files_among(paths).filter(is_reached).collect()
    }
}

/// `paths` are the scanned files, sorted.
pub fn mark(pins: &mut [Pin], paths: &[TreePath], loader: &Loader) {
    let mut tags: BTreeMap<Spot, Vec<usize>> = BTreeMap::new();
    for (index, found) in pins.iter().enumerate() {
        if found
            .image()
            .is_some_and(|image| loader.own.contains(&image.repository))
            && let Some(spot) = separate_tag(found)
        {
            tags.entry(spot).or_default().push(index);
        }
    }
    if tags.is_empty() {
        return;
    }
    // An edit is verified for the references that are known to hold it.
    let mut known: HashSet<(Spot, Repository)> = HashSet::new();
    for found in pins.iter() {
        if let (Some(spot), Some(image)) = (separate_tag(found), found.image()) {
            known.insert((spot, image.repository.clone()));
        }
    }
    for (spot, users) in tags {
        let is_known = |name: &Repository| {
            loader.own.contains(name) || known.contains(&(spot.clone(), name.clone()))
        };
        let other_use = Variable::at(&spot, loader)
            .and_then(|variable| variable.weightiest_use(paths, loader, &is_known));
        if other_use.is_some() {
            for index in users {
                pins[index].details_mut().other_use = other_use;
            }
        }
    }
}

/// Where the tag is written, if that is apart from the name.
fn separate_tag(found: &Pin) -> Option<Spot> {
    if found.spelling.is_one_piece() || found.app_version().is_some() {
        return None;
    }
    let tag = Layout::of(found.text()).tag?;
    let (name, _) = found.spelling.origins(0..tag.start).last()?;
    let (spot, _) = found
        .spelling
        .origins(tag)
        .max_by_key(|(spot, _)| spot.range().len())?;
    (name.path != spot.path || name.end != spot.start).then_some(spot)
}

impl Variable {
    fn at(value: &Spot, loader: &Loader) -> Option<Self> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"([A-Za-z_][A-Za-z0-9_-]*)["']?[ \t]*[:?]*[:=][ \t]*["']?$"#)
        });
        let file = &value.path;
        let document = loader.document(file)?;
        let text = document.text.as_str();
        let above = text.get(..value.start)?;
        let name = NAME.captures(above.lines().next_back()?)?.get(1)?.as_str();
        let folder = file.folder();
        let is_in_chart = loader.files.exists(&folder.join("Chart.yaml"));
        let in_shell = format!(r"\$[{{(]?{name}\b");
        let syntax = FileKind::of(file, text).syntax;
        let (uses, scope) = match syntax {
            Syntax::Dockerfile | Syntax::Unit | Syntax::Shell => {
                (in_shell, Scope::File(file.clone()))
            }
            Syntax::Env => (in_shell, Scope::Folder(folder)),
            Syntax::Hcl if name == "default" => {
                let (_, block) = above.rsplit_once("variable ")?;
                let name = regex::escape(block.split_whitespace().next()?.trim_matches('"'));
                (format!(r"\bvar\.{name}\b"), Scope::Folder(folder))
            }
            Syntax::Hcl => (
                format!(r"\b(?:local|var|each)\.(?:[^ }}]*\.)?{name}\b"),
                Scope::Folder(folder),
            ),
            Syntax::Yaml if is_in_chart => {
                let key = entries::read(above).last()?.parent_key;
                let parent = regex::escape(if key.is_empty() { "Values" } else { key });
                (
                    format!(r"\.{parent}\.{name}\b"),
                    Scope::Tree(folder.join("templates")),
                )
            }
            Syntax::Yaml => {
                let is_of_role = ROLE_FOLDERS.contains(&folder.name());
                let scope = if is_of_role {
                    Scope::Tree(folder.folder())
                } else {
                    Scope::File(file.clone())
                };
                (format!(r"\{{\{{ *{name}\b"), scope)
            }
            _ => return None,
        };
        let is_followed = is_in_chart || matches!(syntax, Syntax::Dockerfile | Syntax::Env);
        Some(Self {
            uses: Regex::new(&uses).ok()?,
            scope,
            is_followed,
        })
    }

    fn weightiest_use(
        &self,
        paths: &[TreePath],
        loader: &Loader,
        is_known: &dyn Fn(&Repository) -> bool,
    ) -> Option<OtherUse> {
        let is_known = |name: &Repository| self.is_followed || is_known(name);
        let mut weightiest = None;
        for file in self.scope.files(paths) {
            let Some(document) = loader.document(file) else {
                continue;
            };
            for (_, line) in lines(document.text.as_str()) {
                if line.trim_start().starts_with('#') {
                    continue;
                }
                for found in self.uses.find_iter(line).take(MAX_USES_IN_LINE) {
                    weightiest = weightiest.max(weigh(line, found.start(), &is_known));
                }
            }
        }
        weightiest
    }
}

/// What the use at `offset` of `line` makes. `None` if any tag suits that.
fn weigh(line: &str, offset: usize, is_known: &dyn Fn(&Repository) -> bool) -> Option<OtherUse> {
    static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{.*?\}\}"));
    static NAMING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^[ -]*["']?[A-Za-z0-9./_-]*(?:version|name)["']?[ \t]*[:=] +[^ ]*$"#)
    });
    // What stands before the use, with each earlier action as one character.
    let before = ACTION.replace_all(&line[..offset], "%");
    let lead = before.split("{{").next()?.trim_end_matches(['$', '{']);
    let (key, word) = lead
        .rsplit_once([' ', '\t', '"', '\'', '='])
        .unwrap_or(("", lead));
    if let Some(name) = word.strip_suffix('v').unwrap_or(word).strip_suffix(':') {
        let name = name.trim_start_matches("docker://");
        let is_pulled = shape::is_plausible(name) && !WORDS.target_name.has(key);
        return (is_pulled && !is_known(&name.parse().ok()?)).then_some(OtherUse::Image);
    }
    if word.contains("://") || word.ends_with('/') || word.ends_with("/v") {
        return Some(OtherUse::Url);
    }
    let strips_digest = line.contains('@');
    (NAMING.is_match(lead) && !strips_digest).then_some(OtherUse::Name)
}
