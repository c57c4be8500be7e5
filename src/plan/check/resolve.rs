//! What one reference is: its status, digest and platforms, and the release that it equals.

use super::explain::Explainer;
use crate::config::Policy;
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Release, VersionTag};
use crate::plan::catalog::Catalog;
use crate::plan::contents::Depth;
use crate::plan::{Failure, Snapshot, contents};
use crate::report::{ReferenceRow, Status};

pub fn resolve(
    images: &[(String, ImageRef)],
    depth: &Depth,
    policy: &Policy,
    snapshot: &Snapshot,
) -> (Vec<ReferenceRow>, Vec<Finding>) {
    let catalog = Catalog::new(policy, snapshot);
    let explainer = Explainer::new(&catalog);
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for (text, image) in images {
        let mut row = blank_row(text, Some(image));
        findings.extend(look_up(&mut row, image, depth, &explainer, snapshot));
        if let Some(digest) = &row.digest {
            let (platforms, release) = (
                contents::platforms(snapshot, &image.repository, digest),
                equal_release(image, digest, &catalog),
            );
            findings.extend(
                [platforms.as_ref().err(), release.as_ref().err()]
                    .into_iter()
                    .flatten()
                    .map(|failure| second_hand(failure).finding(image)),
            );
            (row.platforms, row.release) = (
                platforms.ok(),
                release.ok().flatten().map(|release| release.tag),
            );
        }
        rows.push(row);
    }
    (rows, findings)
}

pub(super) fn blank_row(text: &str, image: Option<&ImageRef>) -> ReferenceRow {
    let (image, text, status) = (image.cloned(), text.into(), Status::Unchecked);
    ReferenceRow {
        image,
        text,
        place: None,
        branch: None,
        status,
        reason: None,
        digest: None,
        platforms: None,
        release: None,
    }
}

/// A follow-up request that fails does not undo the first answer, that the image is there.
fn second_hand(failure: &Failure) -> Failure {
    match failure {
        Failure::Missing => {
            Failure::Unknown("the tag resolves, but a request for its details answered 404".into())
        }
        Failure::Denied(why) | Failure::Unknown(why) => Failure::Unknown(why.clone()),
    }
}

/// Fills in `row`, and returns what is wrong with the image.
pub(super) fn look_up(
    row: &mut ReferenceRow,
    image: &ImageRef,
    depth: &Depth,
    explainer: &Explainer,
    snapshot: &Snapshot,
) -> Option<Finding> {
    let by_tag = image
        .tag
        .as_ref()
        .filter(|_| image.digest.is_some())
        .map(|tag| snapshot.digest(&ImageRef::tagged(&image.repository, tag)));
    let digest = match snapshot.digest(image) {
        Ok(digest) => row.digest.insert(digest).clone(),
        Err(failure) => {
            row.status = failure.status();
            let finding = failure.finding(image);
            return Some(if failure == Failure::Missing {
                finding.with_help(explainer.hints(image).join("\n"))
            } else {
                finding
            });
        }
    };
    let defect = contents::defect(snapshot, &image.repository, &digest, depth);
    if depth.children || !depth.platforms.is_empty() {
        row.platforms = contents::platforms(snapshot, &image.repository, &digest).ok();
    }
    let drift = |now: String| {
        let finding =
            Finding::new(Rule::DigestDrift, format!("the tag of `{image}` {now}")).about(image);
        finding.with_help(
            "the digest decides what is pulled; update it, or the tag, so that they agree",
        )
    };
    let (status, finding) = match (defect, by_tag) {
        (Err(failure), _) => (Status::Unknown, Some(second_hand(&failure).finding(image))),
        (Ok(Some(defect)), _) => {
            let finding = Finding::new(Rule::Broken, format!("`{image}` resolves, but {defect}"))
                .about(image);
            (
                Status::Broken,
                Some(
                    finding
                        .with_help("push the image again with every platform, or name another tag"),
                ),
            )
        }
        (_, Some(Ok(now))) if now != digest => {
            (Status::Found, Some(drift(format!("has moved on to {now}"))))
        }
        (_, Some(Err(Failure::Missing))) => (Status::Found, Some(drift("no longer exists".into()))),
        (_, Some(Err(failure))) => (Status::Found, Some(second_hand(&failure).finding(image))),
        _ => (Status::Found, None),
    };
    row.status = status;
    finding
}

fn equal_release(
    image: &ImageRef,
    digest: &Digest,
    catalog: &Catalog,
) -> Result<Option<Release>, Failure> {
    let version = image
        .tag
        .as_ref()
        .and_then(|tag| VersionTag::parse(tag.as_str()));
    let Some(version) = version.filter(VersionTag::is_floating) else {
        return Ok(None);
    };
    crate::plan::tags::floating::release_with(
        digest,
        &image.repository,
        version.line,
        version.suffix,
        catalog,
    )
}
