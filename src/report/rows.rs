//! The rows of a report. Their fields are those of the JSON, but paths are from the project's root.

use serde::Serialize;

use crate::extract::{Pin, ReferenceKind, Resolution};
use crate::image::{Digest, ImageRef, Line, Platform, Repository, Tag, TagKind};
use crate::judge::{Evidence, Verdict};
use crate::plan::check::{Answer, Status};
use crate::plan::rewrite::{Basis, OldVersion};
use crate::plan::tags::{FloatingTag, Progress, TagState};
use crate::preflight::Placement;

/// One image reference, and what is known of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReferenceRow {
    /// What it names, unless it is unresolved or invalid.
    pub image: Option<ImageRef>,
    /// How it is spelled, put together from its parts.
    pub text: String,
    /// Its file, from the project's root. An argument of `resolve` has none.
    pub path: Option<String>,
    /// The line of its tag, from 1.
    pub line: Option<usize>,
    /// Its column in characters, from 1.
    pub column: Option<usize>,
    /// Its branch, unless it is in the working tree.
    pub branch: Option<String>,
    /// Whether it can be pulled.
    pub status: Status,
    /// What it resolves to.
    pub digest: Option<Digest>,
    /// Its platforms, if they were looked up.
    pub platforms: Option<Vec<Platform>>,
    /// From `resolve`: the release that a floating tag equals.
    pub release: Option<Tag>,
    /// Whether it must be an image, a chart or any artifact.
    pub kind: ReferenceKind,
    /// Why it is not looked up, or why a miss is no error. The words may change between releases.
    pub reason: Option<&'static str>,
    /// An argument of `resolve` has none.
    pub(crate) verdict: Option<Verdict>,
}

impl ReferenceRow {
    pub(super) fn new(text: String, image: Option<ImageRef>, answer: Answer) -> Self {
        let Answer {
            status,
            digest,
            platforms,
            release,
        } = answer;
        Self {
            image,
            text,
            path: None,
            line: None,
            column: None,
            branch: None,
            status,
            digest,
            platforms,
            release,
            kind: ReferenceKind::Image,
            reason: None,
            verdict: None,
        }
    }

    pub(super) fn of_pin(pin: &Pin, verdict: Verdict, answer: Answer) -> Self {
        let (status, reason) = match (verdict.spared_by(), &pin.resolution) {
            (Some(evidence), _) => (Status::Unchecked, Some(evidence.text())),
            (None, Resolution::Unresolved(reason)) => (Status::Unresolved, Some(*reason)),
            (None, Resolution::Invalid(_)) => {
                (Status::Unchecked, Some("it is not a valid reference"))
            }
            (None, _) => (answer.status, verdict.lowered_by().map(Evidence::text)),
        };
        Self {
            path: Some(pin.place.path.to_string()),
            line: Some(pin.place.line),
            column: Some(pin.place.column),
            status,
            kind: pin.kind,
            reason,
            verdict: Some(verdict),
            ..Self::new(pin.text().to_owned(), pin.image().cloned(), answer)
        }
    }
}

/// One floating tag.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TagRow {
    /// The image.
    pub repository: Repository,
    /// The floating tag.
    pub tag: Tag,
    /// Whether it follows a minor, a major, an alias's range or every release.
    pub kind: TagKind,
    /// The line that it belongs on.
    pub release_line: Line,
    /// The branch that has that line.
    pub branch: Option<String>,
    /// The state that the run found, before any write.
    pub state: TagState,
    /// The release that it equalled then.
    pub was: Option<Tag>,
    /// The release that it should equal.
    pub release: Option<Tag>,
    /// Its platforms, if they were looked up.
    pub platforms: Option<Vec<Platform>>,
    /// The digest that the run found.
    pub from: Option<Digest>,
    /// The digest that it should have.
    pub to: Option<Digest>,
    /// It was written.
    pub applied: bool,
    /// The plan writes it. False for one that is current or refused.
    pub planned: bool,
}

impl TagRow {
    pub(super) fn new(tag: FloatingTag) -> Self {
        Self {
            repository: tag.repository,
            tag: tag.tag,
            kind: tag.channel.kind(),
            release_line: tag.line,
            branch: tag.branch.as_deref().map(str::to_owned),
            state: tag.state,
            was: tag.equals.map(|release| release.tag),
            release: tag.target.map(|release| release.tag),
            platforms: tag.platforms,
            from: tag.digest,
            to: tag.target_digest,
            planned: tag.progress != Progress::NotPlanned,
            applied: tag.progress == Progress::Written,
        }
    }
}

/// One change to a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EditRow {
    /// The file that changes, from the project's root.
    pub path: String,
    /// The line that changes, from 1.
    pub line: usize,
    /// The base branch, unless the edit is to the working tree.
    pub branch: Option<String>,
    /// The whole reference, or the version, as it was.
    pub from: String,
    /// The same as it becomes.
    pub to: String,
    /// What the registry confirmed `to` to be.
    pub digest: Option<Digest>,
    /// What the edit rests on.
    pub evidence: Basis,
    /// It names a release that the registry has not confirmed, which only `--to` writes.
    pub pending: bool,
    /// It was written, to the file or to a commit.
    pub applied: bool,
}

/// The pull request into one branch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PullRequestRow {
    /// The branch that it is into.
    pub base: String,
    /// The branch that holds its commit.
    pub head: String,
    /// Its page, if it exists.
    pub url: Option<String>,
    /// What the run did about it.
    pub action: Action,
}

/// What a run did about a branch or a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// It is new.
    Created,
    /// It was brought up to date.
    Updated,
    /// It was up to date already.
    Unchanged,
    /// It is no longer needed.
    Closed,
    /// It was left as it is, for a reason that the report gives.
    Skipped,
    /// A dry run would write it.
    Planned,
}

impl Action {
    /// The word that the reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Unchanged => "unchanged",
            Self::Closed => "closed",
            Self::Skipped => "skipped",
            Self::Planned => "planned",
        }
    }

    pub(crate) fn is_write(self) -> bool {
        matches!(self, Self::Created | Self::Updated | Self::Closed)
    }
}

/// A `tagbuoy/<base>` branch.
#[derive(Clone, Debug, Serialize)]
pub struct BranchRow {
    pub base: String,
    pub head: String,
    pub commit: Option<String>,
    pub action: Action,
}

/// A reference or a version that a rewrite passed over on purpose.
#[derive(Clone, Debug)]
pub struct LeftRow {
    pub path: String,
    pub line: usize,
    pub branch: Option<String>,
    pub text: String,
    pub reason: &'static str,
    pub is_record: bool,
}

#[derive(Clone, Debug)]
pub struct Diff {
    pub path: String,
    pub branch: Option<String>,
    pub hunks: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandName {
    List,
    Check,
    Resolve,
    Audit,
    Publish,
    Rewrite,
    Release,
    Preflight,
    Init,
}

impl CommandName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Check => "check",
            Self::Resolve => "resolve",
            Self::Audit => "audit",
            Self::Publish => "publish",
            Self::Rewrite => "rewrite",
            Self::Release => "release",
            Self::Preflight => "preflight",
            Self::Init => "init",
        }
    }
}

#[derive(Debug, Default)]
pub struct Rows {
    pub references: Vec<ReferenceRow>,
    pub tags: Vec<TagRow>,
    pub old_version: Option<OldVersion>,
    pub edits: Vec<EditRow>,
    pub left: Vec<LeftRow>,
    pub diffs: Vec<Diff>,
    pub branches: Vec<BranchRow>,
    pub pull_requests: Vec<PullRequestRow>,
    pub placements: Vec<Placement>,
}
