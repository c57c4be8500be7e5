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
    static REQUIREMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:[A-Za-z0-9\]][=>~]=|["' ][\^~])$"#));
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
    if PACKAGE_FILES.contains(&path.name()) {
        let is_in_inline_table = path.name().ends_with(".toml") && before.contains('{');
        return key != "version" || is_in_inline_table;
    }
    let tool = TOOL.captures(key).and_then(|parts| parts.get(1));
    REQUIREMENT.is_match(before)
        || tool
            .is_some_and(|tool| !is_own_name(&tool.as_str().to_ascii_lowercase().replace('_', "-")))
}
