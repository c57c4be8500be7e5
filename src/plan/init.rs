//! A first config, drawn from the references, the remote and the branches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::{Occurrence, Role};
use crate::image::{Line, Repository};
use crate::pattern;

/// More release branches than this need `lines` before anything is published.
pub const MAX_UNRANGED_BRANCHES: usize = 5;
const SUGGESTED_LINES: usize = 3;

/// The images whose names share the owner and name, or failing that the owner, of the project.
pub fn own_images(occurrences: &[Occurrence], owner: Option<&str>, name: &str) -> Vec<Repository> {
    let name = name.to_ascii_lowercase();
    let named: BTreeSet<&Repository> = occurrences
        .iter()
        .filter(|found| found.role != Role::Script)
        .filter_map(|found| Some(&found.image()?.repository))
        .filter(|repository| {
            repository.familiar().contains('/') && !repository.as_str().ends_with("-dev")
        })
        .collect();
    let likeness = |repository: &Repository| Likeness {
        has_name: has_name(repository, &name),
        has_owner: owner.is_some_and(|owner| has_owner(repository, owner)),
    };
    let best = named
        .iter()
        .map(|repository| likeness(repository))
        .max()
        .unwrap_or_default();
    if best == Likeness::default() {
        return Vec::new();
    }
    named
        .into_iter()
        .filter(|repository| likeness(repository) == best)
        .cloned()
        .collect()
}

/// What an image's name shares with the project's. The fields count in their order.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_name: bool,
    has_owner: bool,
}

fn has_name(repository: &Repository, name: &str) -> bool {
    let is_named = |segment: &str| {
        segment
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    name.len() > 2 && repository.path().split('/').any(is_named)
}

fn has_owner(repository: &Repository, owner: &str) -> bool {
    let first = repository.path().split('/').next();
    first.is_some_and(|first| first.eq_ignore_ascii_case(owner))
}

struct BranchScheme {
    pattern: String,
    /// Oldest first.
    lines: Vec<Line>,
}

/// The pattern that most branches with a version in their name follow.
fn branch_scheme(branches: &BTreeSet<String>) -> Option<BranchScheme> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^((?:(?:releases?|rel|stable|support|maint[a-z]*|branch)[-/_])?v?)",
            r"([0-9]+\.[0-9]+)((?:\.x|-stable|-branch)?)$",
        ))
    });
    let mut schemes: BTreeMap<String, Vec<Line>> = BTreeMap::new();
    for parts in branches.iter().filter_map(|branch| NAME.captures(branch)) {
        let (_, [before, line, after]) = parts.extract();
        if let Ok(line) = line.parse() {
            schemes
                .entry(format!("{before}{{major}}.{{minor}}{after}"))
                .or_default()
                .push(line);
        }
    }
    let (pattern, mut lines) = schemes.into_iter().max_by_key(|(_, lines)| lines.len())?;
    lines.sort();
    Some(BranchScheme { pattern, lines })
}

/// The text of the config.
pub fn config(images: &[Repository], branches: &BTreeSet<String>) -> String {
    let mut names: String = images
        .iter()
        .map(|image| format!("  \"{image}\",\n"))
        .collect();
    if images.is_empty() {
        names += "  # \"ghcr.io/owner/name\",\n";
    }
    let (branches, lines) = match branch_scheme(branches) {
        Some(scheme) => (format!("branches = \"{}\"", scheme.pattern), scheme.lines),
        None => (
            "# branches = \"release-v{major}.{minor}\"".to_owned(),
            Vec::new(),
        ),
    };
    let oldest = oldest_suggested(&lines).map_or("1.0".to_owned(), |line| line.to_string());
    let comment = if lines.len() > MAX_UNRANGED_BRANCHES {
        ""
    } else {
        "# "
    };
    format!(
        r#"# The repositories that this project publishes. Only these are ever tagged or
# rewritten, so check the list.
images = [
{names}]

# How release branches are named.
{branches}

# The supported lines; older branches are left alone.
{comment}lines = ">={oldest}"

# What a rewrite writes: "floating" (v1.34), "patch" (v1.34.11) or "digest".
# style = "floating"
"#
    )
}

/// Where to start `lines`, given all the lines, oldest first.
pub fn oldest_suggested(lines: &[Line]) -> Option<Line> {
    lines
        .get(lines.len().saturating_sub(SUGGESTED_LINES))
        .copied()
}
