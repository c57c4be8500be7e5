//! A first config, drawn from the references, the remote and the branches.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::extract::{Occurrence, Role};
use crate::image::{Line, Repository};
use crate::pattern;

/// More release branches than this need `lines` before anything is published.
pub const MAX_UNRANGED_BRANCHES: usize = 5;
pub const SUGGESTED_LINES: usize = 3;

/// The images whose names share the owner and name, or failing that the owner, of the project.
pub fn own_images(occurrences: &[Occurrence], owner: Option<&str>, name: &str) -> Vec<Repository> {
    let name = name.to_ascii_lowercase();
    let owner = owner.map(str::to_ascii_lowercase);
    let named = occurrences
        .iter()
        .filter(|found| found.role != Role::Script)
        .filter_map(Occurrence::image)
        .map(|image| &image.repository);
    let named: BTreeSet<&Repository> = named
        .filter(|repository| {
            repository.familiar().contains('/') && !repository.as_str().ends_with("-dev")
        })
        .collect();
    let has_name = |repository: &Repository| {
        name.len() > 2
            && repository
                .path()
                .split('/')
                .any(|segment| segment == name || segment.starts_with(&format!("{name}-")))
    };
    let has_owner =
        |repository: &Repository| repository.path().split('/').next() == owner.as_deref();
    let tests: [&dyn Fn(&Repository) -> bool; 3] = [
        &|image| has_name(image) && has_owner(image),
        &has_name,
        &has_owner,
    ];
    let matches = tests.iter().map(|test| {
        named
            .iter()
            .copied()
            .filter(|repository| test(repository))
            .cloned()
            .collect::<Vec<_>>()
    });
    matches
        .into_iter()
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

/// The pattern that most branches with a version in their name follow, and their lines, oldest first.
fn branch_pattern(branches: &[String]) -> Option<(String, Vec<Line>)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^((?:(?:releases?|rel|stable|support|maint[a-z]*|branch)[-/_])?v?)([0-9]+\.[0-9]+)(\.x|-stable|-branch)?$",
        )
    });
    let mut found: Vec<(String, Line)> = branches
        .iter()
        .filter_map(|branch| {
            let parts = NAME.captures(branch)?;
            let part = |index: usize| parts.get(index).map_or("", |part| part.as_str());
            Some((
                format!("{}{{major}}.{{minor}}{}", part(1), part(3)),
                part(2).parse().ok()?,
            ))
        })
        .collect();
    found.sort();
    let commonest = found
        .chunk_by(|a, b| a.0 == b.0)
        .max_by_key(|group| group.len())?;
    Some((
        commonest.first()?.0.clone(),
        commonest.iter().map(|(_, line)| *line).collect(),
    ))
}

pub fn config(images: &[Repository], branches: &[String]) -> String {
    let mut text = String::from(
        "# The repositories that this project publishes. Only these are ever tagged or\n# rewritten, so check the list.\nimages = [\n",
    );
    for image in images {
        text += &format!("  \"{image}\",\n");
    }
    text += if images.is_empty() {
        "  # \"ghcr.io/owner/name\",\n]\n"
    } else {
        "]\n"
    };
    let found = branch_pattern(branches);
    text += "\n# How release branches are named.\n";
    text += &found.as_ref().map_or(
        "# branches = \"release-v{major}.{minor}\"\n".to_owned(),
        |(pattern, _)| format!("branches = \"{pattern}\"\n"),
    );
    let lines = found.map(|(_, lines)| lines).unwrap_or_default();
    let oldest = lines
        .get(lines.len().saturating_sub(SUGGESTED_LINES))
        .map_or("1.0".to_owned(), Line::to_string);
    let comment = if lines.len() > MAX_UNRANGED_BRANCHES {
        ""
    } else {
        "# "
    };
    text += &format!(
        "\n# The supported lines; older branches are left alone.\n{comment}lines = \">={oldest}\"\n"
    );
    text + "\n# What a rewrite writes: \"floating\" (v1.34), \"patch\" (v1.34.11) or \"digest\".\n# style = \"floating\"\n"
}
