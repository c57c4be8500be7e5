//! Release lines, and what a tag says about them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use super::Tag;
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
        let branch = tag
            .strip_prefix("release-")
            .or(tag.strip_prefix("release_"));
        let version = branch.unwrap_or(tag);
        let bare = version.strip_prefix('v');
        let rest = bare.unwrap_or(version);
        let (numbers, suffix) = rest.split_at(rest.find(['-', '_']).unwrap_or(rest.len()));
        let mut parts = numbers.split('.');
        let line = Line {
            major: number(parts.next()?)?,
            minor: number(parts.next()?)?,
        };
        let patch = match parts.next() {
            None => None,
            Some("x") if branch.is_some() => None,
            Some(patch) => Some(number(patch)?),
        };
        let (has_v, branch_named) = (bare.is_some(), branch.is_some());
        parts.next().is_none().then_some(Self {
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
    let plain = text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    (plain && (text == "0" || !text.starts_with('0'))).then(|| text.parse().ok())?
}

/// A stable patch tag. Releases order by number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub line: Line,
    pub patch: u32,
    pub tag: Tag,
    pub floating: Tag,
}

impl Release {
    /// Reads `tag` as a release of `variant`, which is `""` for the plain image.
    pub fn parse(tag: &str, variant: &str) -> Option<Self> {
        let version = VersionTag::parse(tag)?;
        let patch = version
            .patch
            .filter(|_| !version.branch_named && version.suffix == variant)?;
        let prefix = if version.has_v { "v" } else { "" };
        let floating = format!("{prefix}{}{variant}", version.line).parse().ok()?;
        Some(Self {
            line: version.line,
            patch,
            tag: tag.parse().ok()?,
            floating,
        })
    }

    pub fn number(&self) -> (Line, u32) {
        (self.line, self.patch)
    }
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
    fn only_stable_patch_tags_are_releases() {
        for tag in [
            "v1.36.0-rc.0",
            "v1.36.0-rc1",
            "v1.31.6-4-gf2d85f1",
            "v20260101120000-abc1234",
            "pr-12",
            "v1.35.0-arm64v8",
            "v1.34",
            "release-v1.34.1",
            "v1.2.3.4",
            "v1.02.3",
            "1.2.20260101",
            "V1.2.3",
        ] {
            assert_eq!(Release::parse(tag, ""), None, "{tag}");
        }
        assert_eq!(
            Release::parse("v1.34.11", "").unwrap().floating.as_str(),
            "v1.34"
        );
        assert_eq!(
            Release::parse("7.1.2-slim", "-slim")
                .unwrap()
                .floating
                .as_str(),
            "7.1-slim"
        );
    }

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
