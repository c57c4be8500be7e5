//! Which branches are release branches, and which lines are supported.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use semver::{Version, VersionReq};

use crate::image::Line;
use crate::pattern;

/// How release branches are named. The default takes the usual spellings.
#[derive(Clone, Debug, Default)]
pub struct BranchPattern(Option<Regex>);

impl BranchPattern {
    pub fn line_of(&self, branch: &str) -> Option<Line> {
        static USUAL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^release[-/_]v?(?<major>[0-9]+)\.(?<minor>[0-9]+)(\.x)?$"));
        let found = self.0.as_ref().unwrap_or_else(|| &USUAL).captures(branch)?;
        let number = |name: &str| found.name(name)?.as_str().parse().ok();
        Some(Line {
            major: number("major")?,
            minor: number("minor")?,
        })
    }
}

impl FromStr for BranchPattern {
    type Err = String;

    fn from_str(template: &str) -> Result<Self, String> {
        let expression = regex::escape(template)
            .replace(r"\{major\}", "(?<major>[0-9]+)")
            .replace(r"\{minor\}", "(?<minor>[0-9]+)");
        let is_complete = template.contains("{major}") && template.contains("{minor}");
        match Regex::new(&format!("^{expression}$")) {
            Ok(regex) if is_complete => Ok(Self(Some(regex))),
            _ => Err("`branches` needs {major} and {minor}, once each, as in \"release-v{major}.{minor}\"".into()),
        }
    }
}

/// The supported lines, as a semver range.
#[derive(Clone, Debug)]
pub struct LineRange(VersionReq);

impl LineRange {
    /// Whether any patch of `line` is in the range.
    pub fn contains(&self, line: Line) -> bool {
        let named = self
            .0
            .comparators
            .iter()
            .filter_map(|comparator| comparator.patch);
        let mut patches = [0, u64::from(u32::MAX)].into_iter().chain(named);
        patches.any(|patch| {
            self.0
                .matches(&Version::new(line.major.into(), line.minor.into(), patch))
        })
    }
}

impl FromStr for LineRange {
    type Err = String;

    fn from_str(range: &str) -> Result<Self, String> {
        // Cargo's dialect would read a bare 1.34 as "1.34 and every later 1.x".
        let exact = if range.parse::<Line>().is_ok() {
            "="
        } else {
            ""
        };
        format!("{exact}{}", range.replace('v', ""))
            .parse()
            .map(Self)
            .map_err(|error| {
                format!(
                    "`lines` is not a semver range ({error}); write \">=1.34\" or \">=1.32, <1.36\""
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_branches_are_told_from_look_alikes() {
        let usual = BranchPattern::default();
        for name in [
            "release-1.34",
            "release-v1.34",
            "release/1.34",
            "release/v1.34.x",
            "release_1.34",
        ] {
            assert_eq!(usual.line_of(name), "1.34".parse().ok(), "{name}");
        }
        for name in [
            "release-helm-smoke",
            "renovate/release-v1.32-foo",
            "tagbuoy/release-v1.34",
            "release-1.34.2",
        ] {
            assert_eq!(usual.line_of(name), None, "{name}");
        }
    }

    #[test]
    fn a_range_holds_a_line_when_it_holds_any_patch() {
        let holds = |range: &str, line: &str| {
            range
                .parse::<LineRange>()
                .unwrap()
                .contains(line.parse().unwrap())
        };
        assert!(holds(">=1.34.2", "1.34") && holds(">=v1.34", "2.0") && holds("1.34", "1.34"));
        assert!(!holds(">=1.34", "1.4") && !holds("1.34", "1.35") && !holds(">1.34", "1.34"));
    }
}
