//! Why a reference stays as it is.

use std::fmt::Display;

use crate::finding::{Finding, Rule};
use crate::image::{ImageRef, is_flavoured_build};
use crate::judge::Evidence;
use crate::plan::Failure;

pub enum Skip {
    Left(SkipReason),
    /// Its line has no release yet.
    Unreleased(Box<Finding>),
    /// Its vendor moved it, and it cannot be repaired.
    Unrepaired(Box<Finding>),
    /// It must move and cannot, which holds back no other.
    Refused(Box<Finding>),
    /// Its target is not confirmed, which holds back all edits of the image.
    Blocked(Box<Finding>),
}

impl Skip {
    pub fn blocked(finding: Finding) -> Self {
        Self::Blocked(finding.into())
    }

    pub fn unanswered(failure: &Failure, subject: &impl Display) -> Self {
        Self::blocked(failure.finding(subject))
    }
}

impl From<SkipReason> for Skip {
    fn from(reason: SkipReason) -> Self {
        Self::Left(reason)
    }
}

/// Why a reference or a version is passed over on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipReason {
    Held(Evidence),
    Unresolved,
    KeptTag,
    UnknownSuffix,
    NamesNoLine,
    Ahead,
    AheadOfGoal,
    OtherNumbering,
    Development,
    Staging,
    DuplicateKey,
    AppVersion,
    FixedSpelling,
    FixedName,
    TagElsewhere,
    Workflow,
    HalfARelease,
    SharedNumber,
    Pinned,
    NotPushed,
    Discontinued,
    Selector,
    BesideNewName,
    SharedName,
}

impl SkipReason {
    /// Completes "left alone:".
    pub fn text(self) -> &'static str {
        match self {
            Self::Held(evidence) => evidence.text(),
            Self::Unresolved => "it is unresolved or invalid",
            Self::KeptTag => "`keep-tags` names this tag",
            Self::UnknownSuffix => "its suffix is not in `variants`",
            Self::NamesNoLine => "it exists and names no line",
            Self::Ahead => "it is ahead of the newest release, and is never moved back",
            Self::AheadOfGoal => "it is ahead of --to, and moves back only if --from names it",
            Self::OtherNumbering => {
                "the greatest release is numbered by year, and no git tag shows it to be newer; fetch the tags, or set `lines`"
            }
            Self::Development => "it is a development tag, which moves only with --to",
            Self::Staging => "staging names stay on the default branch",
            Self::DuplicateKey => "it would become a second key of the same name",
            Self::AppVersion => "a template derives the tag from `appVersion`; change that by hand",
            Self::SharedNumber => {
                "two components had this version; list the file under one of them"
            }
            Self::Discontinued => {
                "this image had none of the last releases; if it is built again, mark the line `tagbuoy: live`"
            }
            Self::Selector => {
                "a label and the selector for it move together, and one of the two has to stay"
            }
            Self::BesideNewName => "the doc shows this name beside the one that it moved to",
            Self::SharedName => {
                "its vendor moved it, but another image shares a part of its name; give it a name of its own"
            }
            Self::Pinned => "the old version, with a digest or checksum beside it",
            Self::NotPushed => {
                "the registry has not confirmed the new version of this image, chart or artifact"
            }
            Self::FixedSpelling => {
                "a template or a kustomization's selector depends on how it is spelled"
            }
            Self::FixedName => "a kustomization or template depends on this name; move it by hand",
            Self::TagElsewhere => "its tag is written in a file that is not being rewritten",
            Self::HalfARelease => {
                "another image of its release could not move, and half a release is not proposed"
            }
            Self::Workflow => {
                "GITHUB_TOKEN may not push workflows; see `workflows` under [pull-request]"
            }
        }
    }
}

/// The finding for a `target` that the registry did not confirm.
pub fn edits_left_out(failure: &Failure, target: &ImageRef) -> Finding {
    let mut finding = failure.finding(target);
    finding.message += ", so the edits that lead to it were left out";
    finding
}

/// The plain release is another image than a flavour of it.
pub fn refuse_to_drop_suffix(image: &ImageRef, tag: &str) -> Result<(), Skip> {
    if !is_flavoured_build(tag) {
        return Ok(());
    }
    let finding = Finding::new(
        Rule::RefusedChange,
        format!("nothing shows what `{tag}` is called in a release"),
    )
    .about(image)
    .with_help("add its suffix to `variants`, or edit this one by hand");
    Err(Skip::Refused(finding.into()))
}
