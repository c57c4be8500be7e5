//! One exact version, which may be a candidate.

use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Line, Version, VersionTag, is_one_off_build, without_v};
use crate::pattern;
use crate::words::WORDS;

/// A release or a candidate for one, such as `1.2.3` or `1.2.3-rc.1`, without its `v`.
///
/// A candidate orders before its release, and `rc2` before `rc10`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Exact {
    pub version: Version,
    stage: Stage,
    text: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    Candidate { word: String, numbers: Vec<u64> },
    Stable,
}

impl Exact {
    /// By the usual scheme.
    pub fn parse(tag: &str) -> Option<Self> {
        Self::of(tag, VersionTag::parse(tag)?)
    }

    /// The same, where any suffix that semver allows is a prerelease. In a registry such a tag may
    /// be a variant or a rebuild, so this is for versions that a person or a git tag gives.
    pub fn prerelease(tag: &str) -> Option<Self> {
        let parsed = VersionTag::parse(tag).filter(|parsed| !parsed.branch_named)?;
        let other = || {
            let suffix = parsed
                .suffix
                .strip_prefix('-')
                .filter(|suffix| !suffix.is_empty())?;
            semver::Prerelease::new(suffix).ok()?;
            Some(Stage::Candidate {
                word: suffix
                    .chars()
                    .take_while(char::is_ascii_alphabetic)
                    .collect(),
                numbers: suffix
                    .split(|c: char| !c.is_ascii_digit())
                    .flat_map(str::parse)
                    .collect(),
            })
        };
        Some(Self {
            version: parsed.version()?,
            stage: Stage::of_suffix(parsed.suffix).or_else(other)?,
            text: without_v(tag).into(),
        })
    }

    /// `parsed` is how some scheme reads `tag`.
    pub(super) fn of(tag: &str, parsed: VersionTag) -> Option<Self> {
        if parsed.branch_named {
            return None;
        }
        Some(Self {
            version: parsed.version()?,
            stage: Stage::of_suffix(parsed.suffix)?,
            text: without_v(tag).into(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn line(&self) -> Line {
        self.version.line
    }

    pub fn is_stable(&self) -> bool {
        self.stage == Stage::Stable
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Stage {
    fn of_suffix(suffix: &str) -> Option<Self> {
        static CANDIDATE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^-(alpha|beta|preview|pre|rc|RC)[.-]?([0-9.]*)$"));
        if suffix.is_empty() {
            return Some(Self::Stable);
        }
        let (_, [word, numbers]) = CANDIDATE.captures(suffix)?.extract();
        Some(Self::Candidate {
            word: word.to_ascii_lowercase(),
            numbers: numbers.split('.').flat_map(str::parse).collect(),
        })
    }
}

/// Whether a tag follows a branch: `main`, `canary`, `master-head`, `v1.2-canary`, `v1.3.0-dev`.
pub fn is_development(tag: &str) -> bool {
    let is_number = |part: &&str| *part == "x" || without_v(part).parse::<u64>().is_ok();
    let is_word = |part: &str| part == "latest" || WORDS.development_word.has(part);
    let is_commit =
        |part: &str| part.len() >= 7 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut parts = tag.split(['-', '_', '.']).skip_while(is_number).peekable();
    match parts.next() {
        // `latest-dev` is a flavour.
        Some("latest") => parts.peek().is_none(),
        Some(first) => {
            is_word(first) && parts.all(|part| is_word(part) || is_number(&part) || is_commit(part))
        }
        None => false,
    }
}

/// Whether a tag is a branch's build with a suffix, such as `canary-windows`.
pub fn is_flavoured_build(tag: &str) -> bool {
    let mut starts = tag.match_indices(['-', '_']).map(|(cut, _)| &tag[..cut]);
    starts.any(is_development) && !is_development(tag) && !is_one_off_build(tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn candidates_order_by_number_and_before_their_release() {
        let ordered = [
            "v1.2.0",
            "1.2.1-alpha.3",
            "v1.2.1-beta.0",
            "v1.2.1-rc2",
            "v1.2.1-rc.10",
            "v1.2.1",
            "v1.10.0",
        ];
        let versions = ordered.map(|tag| Exact::parse(tag).unwrap());
        assert!(versions.is_sorted());
        for tag in ["v1.2", "v1.2.1-debug", "v1.2.1-dev", "v1.2.1-4-gabcdef0"] {
            assert_eq!(Exact::parse(tag), None, "{tag}");
        }
    }

    #[test]
    fn development_tags_are_told_from_flavours() {
        for tag in [
            "v1.2-canary",
            "master-head",
            "v1.12.x-head",
            "1.3.0-dev",
            "latest",
        ] {
            assert!(is_development(tag), "{tag}");
        }
        for tag in ["v1.2.1-debug", "latest-dev", "main-alpine", "stable", "v1"] {
            assert!(!is_development(tag), "{tag}");
        }
    }
}
