//! Releases: the stable tags that floating tags and rewrites lead to.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Line, Tag, VersionTag};

/// The numbers of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub line: Line,
    pub patch: u32,
}

/// A tag suffix that floats on its own, such as `-fips`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variant(Arc<str>);

impl Variant {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What a tag of `variant` ends with; nothing for the plain image.
    pub fn suffix(variant: Option<&Self>) -> &str {
        variant.map_or("", Self::as_str)
    }
}

impl FromStr for Variant {
    type Err = String;

    fn from_str(suffix: &str) -> Result<Self, String> {
        let fits_a_tag = format!("v{suffix}").parse::<Tag>().is_ok();
        if suffix.len() < 2 || !suffix.starts_with(['-', '_']) || !fits_a_tag {
            return Err(format!(
                "`{suffix}` is not a variant: write a tag suffix such as \"-fips\""
            ));
        }
        Ok(Self(suffix.into()))
    }
}

/// A stable patch tag. Releases order by number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub version: Version,
    pub tag: Tag,
}

impl Release {
    /// Reads `tag` as a release of `variant`, or of the plain image.
    pub fn parse(tag: &str, variant: Option<&Variant>) -> Option<Self> {
        let parsed = VersionTag::parse(tag)?;
        if parsed.branch_named || parsed.suffix != Variant::suffix(variant) {
            return None;
        }
        let version = Version {
            line: parsed.line,
            patch: parsed.patch?,
        };
        Some(Self {
            version,
            tag: tag.parse().ok()?,
        })
    }

    pub fn line(&self) -> Line {
        self.version.line
    }

    pub fn has_v(&self) -> bool {
        self.tag.as_str().starts_with('v')
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tag.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Channel;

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
            assert_eq!(Release::parse(tag, None), None, "{tag}");
        }
        let floating = |tag: &str, variant: Option<Variant>| {
            let release = Release::parse(tag, variant.as_ref()).unwrap();
            Channel::minor(release.line(), variant)
                .tag(Some(&release))
                .unwrap()
        };
        assert_eq!(floating("v1.34.11", None).as_str(), "v1.34");
        assert_eq!(
            floating("7.1.2-slim", "-slim".parse().ok()).as_str(),
            "7.1-slim"
        );
    }
}
