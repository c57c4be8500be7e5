//! How a project names its release branches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::image::Line;
use crate::pattern;

/// More release branches than this need `lines` before anything is published.
pub const MAX_UNRANGED_BRANCHES: usize = 5;
const SUGGESTED_LINES: usize = 3;

pub struct BranchScheme {
    pub pattern: String,
    /// Oldest first.
    pub lines: Vec<Line>,
}

/// The pattern that most branches with a version in their name follow.
pub fn branch_scheme(branches: &BTreeSet<String>) -> Option<BranchScheme> {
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

/// Where to start `lines`, given all the lines, oldest first.
pub fn oldest_suggested(lines: &[Line]) -> Option<Line> {
    lines
        .get(lines.len().saturating_sub(SUGGESTED_LINES))
        .copied()
}
