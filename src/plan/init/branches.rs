//! How a project names its release branches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::image::{Exact, Line};
use crate::pattern;

/// More release branches than this need `lines` before anything is published.
pub const MAX_UNRANGED_BRANCHES: usize = 5;
const SUGGESTED_LINES: usize = 3;

pub struct BranchScheme {
    pub pattern: String,
    /// Oldest first.
    pub lines: Vec<Line>,
}

/// The pattern that most branches with a version in their name follow. `is_named` says whether the
/// words in a branch's name, apart from such as `release`, are those of the product; most have none.
/// `versions` are the product's.
pub fn branch_scheme(
    branches: &BTreeSet<String>,
    versions: &BTreeSet<Exact>,
    is_named: impl Fn(&str) -> bool,
) -> Option<BranchScheme> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^((?:[A-Za-z][A-Za-z0-9]*[-/_])*v?)([0-9]+\.[0-9]+)((?:\.x|-stable|-branch)?)$")
    });
    static COMMON_WORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:releases?|rel|stable|support|maint[a-z]*|branch|v|)$"));
    let mut schemes: BTreeMap<(&str, &str), Vec<Line>> = BTreeMap::new();
    for parts in branches.iter().filter_map(|branch| NAME.captures(branch)) {
        let (_, [before, line, after]) = parts.extract();
        let words: Vec<&str> = before
            .split(['-', '/', '_'])
            .filter(|word| !COMMON_WORD.is_match(word))
            .collect();
        if is_named(&words.join("-"))
            && let Ok(line) = line.parse()
        {
            schemes.entry((before, after)).or_default().push(line);
        }
    }
    let ((before, after), mut lines) = schemes.into_iter().max_by_key(|(_, lines)| lines.len())?;
    lines.sort();
    let mut major = "{major}".to_owned();
    if let Some((named, shipped)) = other_major(&lines, versions) {
        major = named.to_string();
        lines.retain(|line| line.major == named);
        lines = lines
            .iter()
            .map(|line| Line::new(shipped, line.minor))
            .collect();
    }
    Some(BranchScheme {
        pattern: format!("{before}{major}.{{minor}}{after}"),
        lines,
    })
}

/// The branches' major and the releases', where they share their minors alone: `release-1.35` for v0.35.
fn other_major(lines: &[Line], versions: &BTreeSet<Exact>) -> Option<(u32, u32)> {
    let (named, shipped) = (lines.last()?.major, versions.last()?.line().major);
    let is_shipped = |major: u32| {
        let has_minor = |version: &Exact| {
            lines
                .iter()
                .any(|line| Line::new(major, line.minor) == version.line())
        };
        versions.iter().any(has_minor)
    };
    (!is_shipped(named) && is_shipped(shipped)).then_some((named, shipped))
}

/// Where to start `lines`, given all the lines, oldest first.
pub fn oldest_suggested(lines: &[Line]) -> Option<Line> {
    lines
        .get(lines.len().saturating_sub(SUGGESTED_LINES))
        .copied()
}
