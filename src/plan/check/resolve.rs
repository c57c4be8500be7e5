//! A reference's digest and platforms, and the release that it equals.

use super::Plan;
use super::lookup::Lookup;
use crate::config::{Component, OwnImage, Policy, Style};
use crate::image::{Channel, Digest, ImageRef, Release};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Requirements, Snapshot, contents};

pub fn resolve(
    images: &[ImageRef],
    requirements: &Requirements,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Plan {
    let catalog = Catalog::new(snapshot);
    let mut lookup = Lookup::new(requirements, policy, &catalog);
    let mut plan = Plan::default();
    for image in images {
        let mut verdict = lookup.verdict(image, &mut plan.findings);
        if let Some(digest) = &verdict.digest {
            match contents::platforms(snapshot, &image.repository, digest) {
                Ok(platforms) => verdict.platforms = Some(platforms),
                Err(failure) => plan.findings.push(failure.of_follow_up().finding(image)),
            }
            match equal_release(image, digest, policy, &catalog) {
                Ok(release) => verdict.release = release.map(|release| release.tag),
                Err(failure) => plan.findings.push(failure.of_follow_up().finding(image)),
            }
        }
        plan.verdicts.push(verdict);
    }
    plan
}

fn equal_release(
    image: &ImageRef,
    digest: &Digest,
    policy: &Policy,
    catalog: &Catalog,
) -> Result<Option<Release>, Failure> {
    let Some(channel) = image.tag.as_ref().and_then(Channel::of_tag) else {
        return Ok(None);
    };
    let usual = Component::default();
    let as_anyones = OwnImage {
        repository: &image.repository,
        style: Style::Floating,
        component: &usual,
    };
    catalog.release_with(
        policy.own(&image.repository).unwrap_or(as_anyones),
        &channel,
        digest,
    )
}
