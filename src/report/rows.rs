//! The rows of a report. Their serialised names are the JSON contract.

use std::sync::Arc;

use serde::Serialize;

use crate::image::{Digest, ImageRef, Line, Platform, Repository, Tag};
use crate::source::Place;
use crate::source::TreePath;

/// Declares an enum whose variants print and serialise as fixed words.
macro_rules! words {
    ($name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }
    };
}

words!(CommandName {
    List = "list", Check = "check", Resolve = "resolve", Audit = "audit", Publish = "publish",
    Rewrite = "rewrite", Release = "release", Preflight = "preflight", Init = "init",
});

words!(Status {
    Found = "found", Missing = "missing", Denied = "denied", Broken = "broken",
    Unknown = "unknown", Unresolved = "unresolved", Unchecked = "unchecked",
});

words!(TagState {
    Current = "current", Absent = "absent", Stale = "stale", Diverged = "diverged",
    Unreleased = "unreleased", Unknown = "unknown",
});

words!(Action {
    Created = "created", Updated = "updated", Unchanged = "unchanged", Closed = "closed",
    Skipped = "skipped", Planned = "planned",
});

#[derive(Clone, Debug)]
pub struct ReferenceRow {
    pub image: Option<ImageRef>,
    pub text: Box<str>,
    pub place: Option<Place>,
    pub branch: Option<Arc<str>>,
    pub status: Status,
    /// Why it is unresolved or was not checked.
    pub reason: Option<&'static str>,
    pub digest: Option<Digest>,
    pub platforms: Option<Vec<Platform>>,
    pub release: Option<Tag>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TagRow {
    pub repository: Repository,
    pub tag: String,
    pub release_line: Line,
    pub branch: Option<Arc<str>>,
    /// The state that the run found, before any write.
    pub state: TagState,
    pub was: Option<Tag>,
    pub release: Option<Tag>,
    pub platforms: Option<Vec<Platform>>,
    pub from: Option<Digest>,
    pub to: Option<Digest>,
    pub applied: bool,
    /// The plan writes this tag; false for one that is current or refused.
    pub planned: bool,
}

#[derive(Clone, Debug)]
pub struct EditRow {
    /// The file whose bytes change. For an overlay or a chart, `place` may be in another.
    pub file: TreePath,
    pub place: Place,
    pub branch: Option<Arc<str>>,
    pub from: String,
    pub to: String,
    /// What the registry confirmed `to` to be.
    pub digest: Option<Digest>,
    pub applied: bool,
}

/// A reference that a rewrite passed over on purpose.
#[derive(Clone, Debug)]
pub struct LeftRow {
    pub place: Place,
    pub branch: Option<Arc<str>>,
    pub text: Box<str>,
    pub reason: &'static str,
}

#[derive(Clone, Debug)]
pub struct Diff {
    pub path: TreePath,
    pub branch: Option<Arc<str>>,
    pub hunks: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct BranchRow {
    pub base: Arc<str>,
    pub head: String,
    pub commit: Option<String>,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize)]
pub struct PullRequestRow {
    pub base: Arc<str>,
    pub head: String,
    pub url: Option<String>,
    pub action: Action,
}
