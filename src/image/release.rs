//! Releases: the stable tags that floating tags and rewrites lead to.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Line, Tag, Version, without_v};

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

/// A stable tag that names one version. Releases order by number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub version: Version,
    pub tag: Tag,
}

impl Release {
    pub fn line(&self) -> Line {
        self.version.line
    }

    pub fn has_v(&self) -> bool {
        without_v(self.tag.as_str()) != self.tag.as_str()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tag.fmt(f)
    }
}
