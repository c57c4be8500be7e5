//! Release lines, and what a tag says about them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

/// A major.minor series, such as `1.34`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub(crate) major: u32,
    pub(crate) minor: u32,
}

/// The text is not of the form `1.34` or `v1.34`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a line: write major.minor, such as 1.34")]
pub struct LineError(String);

impl FromStr for Line {
    type Err = LineError;

    fn from_str(text: &str) -> Result<Self, LineError> {
        match VersionTag::parse(text) {
            Some(VersionTag {
                line,
                patch: None,
                suffix: "",
                branch_named: false,
                ..
            }) => Ok(line),
            _ => Err(LineError(text.to_owned())),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl serde::Serialize for Line {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// A tag that starts by naming a line: `v1.34`, `1.34.2-fips`, `release-v1.34`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VersionTag<'a> {
    pub line: Line,
    pub patch: Option<u32>,
    pub has_v: bool,
    pub branch_named: bool,
    /// Empty, or all from the first `-` or `_` after the numbers.
    pub suffix: &'a str,
}

impl<'a> VersionTag<'a> {
    pub fn parse(tag: &'a str) -> Option<Self> {
        let after_branch = tag
            .strip_prefix("release-")
            .or(tag.strip_prefix("release_"));
        let branch_named = after_branch.is_some();
        let version = after_branch.unwrap_or(tag);
        let has_v = version.starts_with('v');
        let rest = version.strip_prefix('v').unwrap_or(version);
        let (numbers, suffix) = rest.split_at(rest.find(['-', '_']).unwrap_or(rest.len()));

        let mut parts = numbers.split('.');
        let line = Line {
            major: number(parts.next()?)?,
            minor: number(parts.next()?)?,
        };
        let patch = match parts.next() {
            None => None,
            Some("x") if branch_named => None,
            Some(patch) => Some(number(patch)?),
        };
        if parts.next().is_some() {
            return None;
        }
        Some(Self {
            line,
            patch,
            has_v,
            branch_named,
            suffix,
        })
    }

    pub fn is_floating(&self) -> bool {
        self.patch.is_none() && !self.branch_named
    }

    /// Whether the suffix marks a build on the way to a release, not a flavour such as `-debug`.
    pub fn is_prerelease(&self) -> bool {
        static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^-((rc|alpha|beta|pre|dev|snapshot)[.-]?[0-9.]*|[0-9]+-g[0-9a-f]{6,}(-dirty)?)$",
            )
        });
        !self.suffix.is_empty() && SUFFIX.is_match(self.suffix)
    }
}

/// Leading zeros are not semver, and six digits or more are a date or a build number.
fn number(text: &str) -> Option<u32> {
    let is_padded = text.len() > 1 && text.starts_with('0');
    if is_padded || text.len() > 5 || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok()
}

/// Whether a tag names a single build: `git describe` output, a pull request, a commit, a timestamp.
pub fn is_one_off_build(tag: &str) -> bool {
    static BUILD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"-[0-9]+-g[0-9a-f]{6,}|^(pr|mr|pull|build)[-_]?[0-9]+|(^|-)[0-9a-f]{7,40}$|(^v?|[-.])[0-9]{8,}|-dirty$",
        )
    });
    BUILD.is_match(tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_off_builds_are_told_from_releases() {
        for tag in [
            "v1.31.6-4-gf2d85f1",
            "pr-12",
            "sha-1a2b3c4",
            "v20260101120000-abc1234",
        ] {
            assert!(is_one_off_build(tag), "{tag}");
        }
        for tag in ["v1.31.6", "release-v1.34", "canary", "latest"] {
            assert!(!is_one_off_build(tag), "{tag}");
        }
    }
}
