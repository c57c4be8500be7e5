//! Signs that a file is there for the project's tests.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::source::TreePath;

/// Below these, `test` is an environment that is deployed, or a chart's hook that users run.
const DEPLOYED_PARENTS: [&str; 8] = [
    "overlays",
    "env",
    "envs",
    "environments",
    "clusters",
    "stages",
    "instances",
    "templates",
];

pub fn is_test_tree(path: &TreePath) -> bool {
    static FOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)^[._]*(?:(?:[a-z0-9]+[-_])*tests?|testing|e2e|e2e[-_][a-z]+|fixtures?|golden|snapshots?__",
            r"|test[-_]?(?:data|cases?|files|fixtures?|resources|suites?|assets|utils?))_*$",
        ))
    });
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)_test\.|\.(?:golden|test|e2e)\."));
    // What lies above the project says nothing about a file that was named from outside it.
    if path.is_outside() {
        return false;
    }
    let mut parent = "";
    for folder in path.folder_names() {
        if FOLDER.is_match(folder) && !DEPLOYED_PARENTS.contains(&parent) {
            return true;
        }
        parent = folder;
    }
    // chart-testing installs a chart with each of these.
    let is_chart_test = parent == "ci" && path.name().contains("values");
    is_chart_test || FILE.is_match(path.name())
}
