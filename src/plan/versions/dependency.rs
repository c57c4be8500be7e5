//! Signs that a number in a listed file is that of something the project depends on.

use std::sync::LazyLock;

use regex::Regex;

use super::mention::Mention;
use crate::pattern;
use crate::source::TreePath;

/// In these, the project's own version is under `version`, and any other number is a dependency's.
const PACKAGE_FILES: [&str; 4] = [
    "package.json",
    "composer.json",
    "Cargo.toml",
    "pyproject.toml",
];

pub fn is_dependency(
    mention: &Mention,
    path: &TreePath,
    is_own_name: impl Fn(&str) -> bool,
) -> bool {
    static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:[A-Za-z0-9\]][=>~]=|["' ][\^~]|["'][A-Za-z0-9_.-]+:[A-Za-z0-9_.-]+:)$"#)
    });
    static TOOL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)(?:^|[-_.])(go|golang|golangci[-_]lint|node|python|rust|kubernetes|k8s|kubectl|kustomize|kind|helm|ko|yq",
            r"|envtest|controller[-_](?:tools|gen)|operator[-_]sdk|cert[-_]manager|alpine|debian|ubuntu)[-_]?version$",
        ))
    });
    let before = mention.before();
    let mut words = before.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    if words.any(|word| is_own_name(&word.to_ascii_lowercase())) {
        return false;
    }
    let key = mention.key().unwrap_or_default();
    if is_in_maven_or_nuget(mention, &is_own_name)
        || is_installed_by(key, mention.text, &is_own_name)
    {
        return true;
    }
    if PACKAGE_FILES.contains(&path.name()) {
        let is_toml = path.name().ends_with(".toml");
        return key != "version"
            || (is_toml && (before.contains('{') || is_in_dependency_table(mention)));
    }
    let tool = TOOL.captures(key).and_then(|parts| parts.get(1));
    REQUIREMENT.is_match(before)
        || tool
            .is_some_and(|tool| !is_own_name(&tool.as_str().to_ascii_lowercase().replace('_', "-")))
}

/// `[dependencies.NAME]`, unless it has a `path` and so is a part of the project.
fn is_in_dependency_table(mention: &Mention) -> bool {
    let is_header = |line: &&str| line.starts_with('[');
    let above = mention.lines_above().take_while(|line| !is_header(line));
    let mut keys = above.chain(mention.lines_below().take_while(|line| !is_header(line)));
    mention
        .lines_above()
        .find(is_header)
        .is_some_and(|header| header.contains("dependencies"))
        && !keys.any(|line| line.starts_with("path"))
}

fn is_in_maven_or_nuget(mention: &Mention, is_own_name: impl Fn(&str) -> bool) -> bool {
    static PROPERTY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"<([A-Za-z0-9_.-]+)[.-]version>$|<Package(?:Reference|Version) ")
    });
    if let Some(parts) = PROPERTY.captures(mention.before()) {
        let mut words = parts
            .get(1)
            .map_or("", |name| name.as_str())
            .split(['.', '-']);
        return !words
            .any(|word| matches!(word, "project" | "app" | "image" | "chart" | "release"));
    }
    if !mention.before().ends_with("<version>") {
        return false;
    }
    for line in [mention.before()].into_iter().chain(mention.lines_above()) {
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

/// Whether `text` fetches another project's module at the version in `variable`, as `tool@$(V)` does.
fn is_installed_by(variable: &str, text: &str, is_own_name: impl Fn(&str) -> bool) -> bool {
    if variable.len() <= "VERSION".len() {
        return false;
    }
    let uses = [format!("@$({variable})"), format!("@${{{variable}}}")];
    uses.iter()
        .filter_map(|written| text.split_once(written))
        .any(|(before, _)| {
            let module = before
                .rsplit(char::is_whitespace)
                .next()
                .unwrap_or_default();
            module.contains('/') && !module.split('/').any(&is_own_name)
        })
}
