//! What a floating tag follows.

use std::fmt;

use super::{Line, Tag, Variant};

/// The releases that one floating tag follows. The tag belongs on the greatest of them.
///
/// Its component says which releases it admits, and how its tag is spelled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    pub track: Track,
    pub variant: Option<Variant>,
}

/// In the order in which tags are written: the narrowest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Track {
    Minor(Line),
    Major(u32),
    Alias(Tag),
    Latest,
}

/// What kind of floating tag one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TagKind {
    /// `v1.34`
    Minor,
    /// `v1`
    Major,
    /// One of the config's `[aliases]`, such as `stable`.
    Alias,
    /// `latest`, or a variant's newest, such as `alpine`.
    Latest,
}

impl Channel {
    pub fn minor(line: Line, variant: Option<Variant>) -> Self {
        Self {
            track: Track::Minor(line),
            variant,
        }
    }

    pub fn kind(&self) -> TagKind {
        match self.track {
            Track::Minor(_) => TagKind::Minor,
            Track::Major(_) => TagKind::Major,
            Track::Alias(_) => TagKind::Alias,
            Track::Latest => TagKind::Latest,
        }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.track {
            Track::Minor(line) => line.fmt(f)?,
            Track::Major(major) => major.fmt(f)?,
            Track::Alias(name) => name.fmt(f)?,
            Track::Latest => f.write_str("latest")?,
        }
        f.write_str(Variant::suffix(self.variant.as_ref()))
    }
}
