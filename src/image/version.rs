//! Release lines, and what a tag says about them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

/// A major.minor series, such as `1.34`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub(crate) major: u32,
    pub(crate) minor: u32,
    widths: Widths,
}

/// How many digits a line's numbers were written with. `2026.07` keeps its zero, and equals `2026.7`.
#[derive(Clone, Copy, Debug, Default)]
struct Widths {
    major: u8,
    minor: u8,
}

impl PartialEq for Widths {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Widths {}

impl PartialOrd for Widths {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Widths {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for Widths {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Line {
    pub(crate) fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            widths: Widths::default(),
        }
    }

    /// From two strings of digits, whose spelling it keeps.
    pub(crate) fn of_digits(major: &str, minor: &str) -> Option<Self> {
        Some(Self {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
            widths: Widths {
                major: major.len().try_into().ok()?,
                minor: minor.len().try_into().ok()?,
            },
        })
    }

    /// `template` with `{major}` and `{minor}` filled in.
    pub(crate) fn fill(self, template: &str) -> String {
        let padded =
            |number: u32, width: u8| format!("{number:0width$}", width = usize::from(width));
        template
            .replace("{major}", &padded(self.major, self.widths.major))
            .replace("{minor}", &padded(self.minor, self.widths.minor))
    }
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
        f.write_str(&self.fill("{major}.{minor}"))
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
    /// A fourth number or a rebuild counter, which only a `releases` pattern reads.
    pub build: u64,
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
        let line = Line::of_digits(digits(parts.next()?)?, digits(parts.next()?)?)?;
        let patch = match parts.next() {
            None => None,
            Some("x") if branch_named => None,
            Some(patch) => Some(digits(patch)?.parse().ok()?),
        };
        if parts.next().is_some() {
            return None;
        }
        Some(Self {
            line,
            patch,
            build: 0,
            has_v,
            branch_named,
            suffix,
        })
    }

    /// Its numbers, if it has a patch.
    pub fn version(&self) -> Option<Version> {
        Some(Version {
            line: self.line,
            patch: self.patch?,
            build: self.build,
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

/// Six digits or more are a date or a build number.
fn digits(text: &str) -> Option<&str> {
    let is_number = text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some(text)
}

/// Whether a tag names a build that nobody keeps: `git describe` output, a pull request, a dirty tree.
pub fn is_throwaway_build(tag: &str) -> bool {
    static BUILD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"-[0-9]+-g[0-9a-f]{6,}|^(pr|mr|pull|build)[-_]?[0-9]+|-dirty$"));
    BUILD.is_match(tag)
}

/// Whether a tag names a single build: a throwaway one, a commit or a timestamp.
pub fn is_one_off_build(tag: &str) -> bool {
    let last = tag.rsplit('-').next().unwrap_or(tag);
    let is_commit = (7..=40).contains(&last.len())
        && last
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let mut parts = tag.strip_prefix('v').unwrap_or(tag).split(['-', '.']);
    let has_timestamp = parts.any(|part| part.bytes().take_while(u8::is_ascii_digit).count() >= 8);
    is_commit || has_timestamp || is_throwaway_build(tag)
}

/// The numbers of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub line: Line,
    pub patch: u32,
    pub build: u64,
}

impl Version {
    /// The lowest of `line`.
    pub fn first_of(line: Line) -> Self {
        Self {
            line,
            patch: 0,
            build: 0,
        }
    }

    /// Whether its major is a year, which says nothing of its order among ordinary versions.
    pub fn is_dated(self) -> bool {
        self.line.major >= 1000
    }
}

/// `tag` without a `v` that stands before a digit.
pub fn without_v(tag: &str) -> &str {
    match tag.strip_prefix('v') {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => rest,
        _ => tag,
    }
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
