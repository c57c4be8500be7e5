//! What a floating tag follows.

use std::fmt;

use super::{Line, Release, Tag, Variant, Version, VersionTag};

/// The releases that one floating tag follows. The tag belongs on the greatest of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    pub line: Line,
    pub variant: Option<Variant>,
}

impl Channel {
    pub fn minor(line: Line, variant: Option<Variant>) -> Self {
        Self { line, variant }
    }

    /// The channel that `tag` would be the floating tag of.
    pub fn of_tag(tag: &Tag) -> Option<Self> {
        let version = VersionTag::parse(tag.as_str()).filter(VersionTag::is_floating)?;
        Some(Self::minor(version.line, version.suffix.parse().ok()))
    }

    pub fn admits(&self, version: Version) -> bool {
        version.line == self.line
    }

    /// Its tag, with a `v` unless the release that it is `spelled_like` has none.
    pub fn tag(&self, spelled_like: Option<&Release>) -> Option<Tag> {
        let prefix = if spelled_like.is_none_or(Release::has_v) {
            "v"
        } else {
            ""
        };
        format!("{prefix}{self}").parse().ok()
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.line, Variant::suffix(self.variant.as_ref()))
    }
}
