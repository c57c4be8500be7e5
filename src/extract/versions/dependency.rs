//! Signs that a bare number is that of something the project depends on.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::occurrence::Occurrence;
use crate::pattern;
use crate::source::TreePath;
use crate::words::{self, WORDS};

/// In these, the project's own version is under `version`, and any other number is a dependency's.
const PACKAGE_FILES: [&str; 4] = [
    "package.json",
    "composer.json",
    "Cargo.toml",
    "pyproject.toml",
];

/// `installed` is what [`installed_versions`] gives for its file.
pub fn is_dependency(
    at: &Occurrence,
    path: &TreePath,
    installed: &HashSet<&str>,
    is_own_name: impl Fn(&str) -> bool,
) -> bool {
    static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:[A-Za-z0-9\]][=>~]=|["' ][\^~]|["'][A-Za-z0-9_.-]+:[A-Za-z0-9_.-]+:)$"#)
    });
    let before = at.before();
    let mut words = before.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    if words.any(|word| is_own_name(&word.to_ascii_lowercase())) {
        return false;
    }
    let key = at.key().unwrap_or_default();
    if is_in_maven_or_nuget(at, &is_own_name) || installed.contains(key) {
        return true;
    }
    if PACKAGE_FILES.contains(&path.name()) {
        let is_toml = path.name().ends_with(".toml");
        // A crate with a `path` is a part of the project.
        let is_required = if before.contains('{') {
            !at.line().contains("path =")
        } else {
            is_in_dependency_table(at)
        };
        return key != "version" || (is_toml && is_required);
    }
    let is_tool = WORDS.tool_version.has(key)
        && !words::split(key).any(|word| is_own_name(&word.to_ascii_lowercase()));
    is_tool || REQUIREMENT.is_match(before)
}

/// `[dependencies.NAME]`, unless it has a `path` and so is a part of the project.
fn is_in_dependency_table(at: &Occurrence) -> bool {
    let is_header = |line: &&str| line.starts_with('[');
    let above = at.lines_above().take_while(|line| !is_header(line));
    let mut keys = above.chain(at.lines_below().take_while(|line| !is_header(line)));
    at.lines_above()
        .find(is_header)
        .is_some_and(|header| header.contains("dependencies"))
        && !keys.any(|line| line.starts_with("path"))
}

fn is_in_maven_or_nuget(at: &Occurrence, is_own_name: impl Fn(&str) -> bool) -> bool {
    let element = at
        .before()
        .rsplit_once('<')
        .map_or("", |(_, element)| element);
    if element.starts_with("PackageReference ") || element.starts_with("PackageVersion ") {
        return true;
    }
    if let Some(property) = element
        .strip_suffix(".version>")
        .or(element.strip_suffix("-version>"))
    {
        return !WORDS.own_property.has(property);
    }
    if !at.before().ends_with("<version>") {
        return false;
    }
    for line in [at.before()].into_iter().chain(at.lines_above()) {
        let holds = |start: &str| {
            ["dependency>", "plugin>"]
                .iter()
                .any(|name| line.contains(&format!("{start}{name}")))
        };
        let is_own = line.contains("<artifactId>") && line.split(['<', '>', '-']).any(&is_own_name);
        if is_own || holds("</") {
            return false;
        }
        if holds("<") {
            return true;
        }
    }
    false
}

/// The variables at whose version `text` fetches another project's module, as `a.org/tool@$(V)` does.
pub fn installed_versions(text: &str, is_own_name: impl Fn(&str) -> bool) -> HashSet<&str> {
    let uses = text
        .split_whitespace()
        .filter_map(|word| word.split_once("@$"));
    uses.filter(|(module, _)| module.contains('/') && !module.split('/').any(&is_own_name))
        .filter_map(|(_, variable)| variable.strip_prefix(['(', '{'])?.split([')', '}']).next())
        // A plain `VERSION` is the project's, and a sibling may be released with it.
        .filter(|variable| variable.len() > "VERSION".len())
        .collect()
}
