//! Floating tags: which there should be, the state that each is in, and which to write.

pub mod audit;
mod channels;
pub mod expect;
mod lines;
mod mirrors;
pub mod publish;
#[cfg(test)]
mod publish_tests;
mod survey;
mod unbuilt;
mod withdrawn;

use std::sync::Arc;

use serde::Serialize;

pub use lines::{LineChoice, Lines, lines_on};
pub use unbuilt::unbuilt_releases;

use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Channel, Digest, ImageRef, Line, Platform, Release, Repository, Tag, TagKind};

/// How a floating tag stands to the release that it should equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TagState {
    /// It equals the newest release.
    Current,
    /// It does not exist.
    Absent,
    /// It equals an older or a withdrawn release.
    Stale,
    /// It equals no release that it may be moved from.
    Diverged,
    /// There is no release for it yet.
    Unreleased,
    /// The registry did not say.
    Unknown,
}

impl TagState {
    /// The word that the reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Absent => "absent",
            Self::Stale => "stale",
            Self::Diverged => "diverged",
            Self::Unreleased => "unreleased",
            Self::Unknown => "unknown",
        }
    }
}

/// How far the write of a floating tag has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It needs none, or it was refused.
    NotPlanned,
    Planned,
    Written,
}

/// One floating tag as a run found it, and where it belongs.
#[derive(Clone, Debug)]
pub struct FloatingTag {
    pub repository: Repository,
    pub tag: Tag,
    pub channel: Channel,
    /// The line that it belongs on.
    pub line: Line,
    /// The branch that has its line.
    pub branch: Option<Arc<str>>,
    /// It is in the run only because it exists, and not for a branch or a flag.
    pub is_incidental: bool,
    pub state: TagState,
    pub digest: Option<Digest>,
    /// The release that has that digest.
    pub equals: Option<Release>,
    pub target: Option<Release>,
    pub target_digest: Option<Digest>,
    pub platforms: Option<Vec<Platform>>,
    pub progress: Progress,
}

impl FloatingTag {
    /// One that has no target yet, and has not been looked at.
    fn new(image: OwnImage, channel: Channel, tag: Tag, line: Line) -> Self {
        Self {
            repository: image.repository.clone(),
            tag,
            channel,
            line,
            branch: None,
            is_incidental: false,
            state: TagState::Unreleased,
            digest: None,
            equals: None,
            target: None,
            target_digest: None,
            platforms: None,
            progress: Progress::NotPlanned,
        }
    }

    pub fn image(&self) -> ImageRef {
        ImageRef::tagged(&self.repository, &self.tag)
    }

    /// Whether nothing is left to do for it.
    pub fn is_right(&self) -> bool {
        self.progress == Progress::Written
            || matches!(self.state, TagState::Current | TagState::Unreleased)
    }

    /// Why it is not moved. On an old line that nobody asked about, that fails no run.
    pub fn not_moved(&self, finding: Finding) -> Finding {
        if self.is_incidental && !finding.is_incomplete() && finding.rule != Rule::Denied {
            finding.excused("no branch or flag names its line")
        } else {
            finding.refusing()
        }
    }

    fn diverged_finding(&self) -> Finding {
        let image = self.image();
        let orphan = self.digest.as_ref().map_or("", Digest::as_str);
        let message = match (&self.equals, &self.target, self.channel.kind()) {
            (Some(equal), Some(target), _) => {
                format!("`{image}` equals {equal}, so {target} may be a step back")
            }
            (_, _, TagKind::Minor) => {
                format!("`{image}` equals no release of its line, and a move would orphan {orphan}")
            }
            _ => format!("`{image}` equals no release, and a move would orphan {orphan}"),
        };
        let mut help = format!("if nothing needs that image, run {}", self.force_command());
        if self.channel.kind() == TagKind::Latest && self.equals.is_none() {
            help = format!(
                "it probably follows a branch; if so, take \"latest\" out of `floating`\n{help}"
            );
        }
        Finding::new(Rule::FloatingDiverged, message)
            .about(&image)
            .with_help(help)
    }

    fn force_command(&self) -> String {
        match self.channel.kind() {
            TagKind::Minor => format!("`tagbuoy publish --line {} --force`", self.line),
            _ => format!("`tagbuoy publish --force {}`", self.tag),
        }
    }
}
