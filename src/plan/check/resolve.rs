//! A reference's digest and platforms, and the release that it equals.

use super::lookup::{Answer, Lookup};
use crate::config::{Component, OwnImage, Policy, Style};
use crate::extract::ReferenceKind;
use crate::finding::Finding;
use crate::image::{Digest, ImageRef, Release, TagKind};
use crate::plan::catalog::Catalog;
use crate::plan::rewrite;
use crate::plan::{Contents, Failure, Requirements, Snapshot};

#[derive(Default)]
pub struct Resolved {
    /// One for each image, in their order.
    pub answers: Vec<Answer>,
    pub findings: Vec<Finding>,
}

pub fn resolve(
    images: &[ImageRef],
    requirements: &Requirements,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Resolved {
    let catalog = Catalog::new(snapshot);
    let mut lookup = Lookup::new(requirements, policy, &catalog);
    let mut plan = Resolved::default();
    for image in images {
        let mut answer = lookup.answer(image, ReferenceKind::Image, None, &mut plan.findings);
        if let Some(digest) = &answer.digest {
            match Contents::of(snapshot, &image.repository).platforms(digest) {
                Ok(platforms) => answer.platforms = Some(platforms),
                Err(failure) => plan.findings.push(failure.of_follow_up().finding(image)),
            }
            match equal_release(image, digest, policy, &catalog) {
                Ok(release) => answer.release = release.map(|release| release.tag),
                Err(failure) => plan.findings.push(failure.of_follow_up().finding(image)),
            }
        }
        plan.answers.push(answer);
    }
    plan
}

fn equal_release(
    image: &ImageRef,
    digest: &Digest,
    policy: &Policy,
    catalog: &Catalog,
) -> Result<Option<Release>, Failure> {
    let usual = Component::default();
    let own = policy.own(&image.repository).unwrap_or(OwnImage {
        repository: &image.repository,
        style: Style::Floating,
        component: &usual,
        mirror_of: None,
        may_float: true,
    });
    let Some(channel) = own.component.channel(rewrite::written_tag(image)) else {
        return Ok(None);
    };
    match catalog.release_with(own, &channel, digest) {
        // Any word may be a channel's tag, and not every registry lists its tags.
        Err(_) if channel.kind() != TagKind::Minor => Ok(None),
        answer => answer,
    }
}
