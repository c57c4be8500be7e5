//! What the registry says of one reference.

use serde::Serialize;

use super::explain::Explainer;
use crate::config::Policy;
use crate::extract::ReferenceKind;
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Line, Platform, Tag};
use crate::plan::catalog::Catalog;
use crate::plan::{Contents, Failure, Requirements, Snapshot};

/// Whether a reference can be pulled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The registry serves it.
    Found,
    /// The registry has no such image.
    Missing,
    /// It is private or gone: many registries answer alike for both.
    Denied,
    /// The tag resolves, but not to something that can be pulled.
    Broken,
    /// The registry gave no usable answer.
    Unknown,
    /// A variable or a template decides it, so it was not looked up.
    Unresolved,
    /// It was only listed, or it is ignored or not a valid reference.
    #[default]
    Unchecked,
}

impl Status {
    /// The word that the reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Missing => "missing",
            Self::Denied => "denied",
            Self::Broken => "broken",
            Self::Unknown => "unknown",
            Self::Unresolved => "unresolved",
            Self::Unchecked => "unchecked",
        }
    }
}

/// What the registry said of one reference.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub status: Status,
    pub digest: Option<Digest>,
    pub platforms: Option<Vec<Platform>>,
    /// The release that a floating tag equals.
    pub release: Option<Tag>,
}

impl Answer {
    pub(super) fn exists(&self) -> bool {
        self.digest.is_some()
    }
}

pub(super) struct Lookup<'a> {
    requirements: &'a Requirements,
    snapshot: &'a Snapshot,
    explainer: Explainer<'a>,
}

impl<'a> Lookup<'a> {
    pub fn new(
        requirements: &'a Requirements,
        policy: &'a Policy,
        catalog: &'a Catalog<'a>,
    ) -> Self {
        Self {
            requirements,
            snapshot: catalog.snapshot,
            explainer: Explainer::new(policy, catalog),
        }
    }

    /// Adds what is wrong with the image to `findings`. `aim` is the line that a rewrite would give it.
    pub fn answer(
        &mut self,
        image: &ImageRef,
        artifact: ReferenceKind,
        aim: Option<Line>,
        findings: &mut Vec<Finding>,
    ) -> Answer {
        let drift = self.drift(image);
        let digest = match self.snapshot.digest(image) {
            Ok(digest) => digest,
            Err(failure) => {
                let mut finding = failure.finding(image);
                let status = match failure {
                    Failure::Missing => {
                        finding = finding.with_help(self.explainer.hints(image, aim).join("\n"));
                        Status::Missing
                    }
                    Failure::Denied(_) => Status::Denied,
                    Failure::Unknown(_) => Status::Unknown,
                };
                findings.push(finding);
                return Answer {
                    status,
                    ..Answer::default()
                };
            }
        };

        let contents = Contents::of(self.snapshot, &image.repository);
        let status = match contents.defect(&digest, artifact, self.requirements) {
            Ok(None) => {
                findings.extend(drift);
                Status::Found
            }
            Ok(Some(defect)) => {
                findings.push(
                    Finding::new(Rule::Broken, format!("`{image}` resolves, but {defect}"))
                        .about(image)
                        .with_help("push it again in full, or name another tag"),
                );
                Status::Broken
            }
            Err(failure) => {
                findings.push(failure.of_follow_up().finding(image));
                Status::Unknown
            }
        };
        let platforms = if self.requirements.is_empty() {
            None
        } else {
            contents.platforms(&digest).ok()
        };
        Answer {
            status,
            digest: Some(digest),
            platforms,
            ..Answer::default()
        }
    }

    /// A finding if `image` has both a tag and a digest, and they are not known to agree.
    fn drift(&self, image: &ImageRef) -> Option<Finding> {
        let (tag, written) = (image.tag.as_ref()?, image.digest.as_ref()?);
        let state = match self
            .snapshot
            .digest(&ImageRef::tagged(&image.repository, tag))
        {
            Ok(now) if now == *written => return None,
            Ok(now) => format!("has moved on to {}", now.short()),
            Err(Failure::Missing) => "no longer exists".to_owned(),
            Err(failure) => return Some(failure.of_follow_up().finding(image)),
        };
        let finding = Finding::new(
            Rule::DigestDrift,
            format!(
                "the tag of `{}:{tag}@{}` {state}",
                image.repository,
                written.short()
            ),
        )
        .about(image)
        .with_help("the digest decides what is pulled; update it, or the tag, so that they agree");
        Some(finding)
    }
}
