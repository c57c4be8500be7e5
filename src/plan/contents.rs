//! What is inside an image: its platforms, and whether all of an index is there.

use super::{Failure, Snapshot};
use crate::image::{Child, Digest, Platform, Repository};

const MAX_INDEX_DEPTH: usize = 3;

/// How much more than existence is asked of an image.
#[derive(Clone, Debug, Default)]
pub struct Depth {
    pub children: bool,
    pub platforms: Vec<Platform>,
}

pub fn platforms(
    snapshot: &Snapshot,
    repository: &Repository,
    digest: &Digest,
) -> Result<Vec<Platform>, Failure> {
    let mut platforms: Vec<Platform> = match snapshot.manifest(repository, digest)?.config {
        Some(config) => match snapshot.platform(repository, &config) {
            Err(Failure::Missing) => Vec::new(),
            answer => answer?.into_iter().collect(),
        },
        None => children(snapshot, repository, digest, MAX_INDEX_DEPTH)?
            .into_iter()
            .filter_map(|child| child.platform)
            .collect(),
    };
    platforms.sort();
    platforms.dedup();
    Ok(platforms)
}

/// The entries of an index and of the indexes in it.
fn children(
    snapshot: &Snapshot,
    repository: &Repository,
    digest: &Digest,
    depth: usize,
) -> Result<Vec<Child>, Failure> {
    let mut all = snapshot.manifest(repository, digest)?.children;
    let nested = all
        .iter()
        .filter(|child| child.is_index && depth > 0)
        .take(16);
    let nested: Vec<_> = nested
        .map(|child| children(snapshot, repository, &child.digest, depth - 1))
        .collect();
    for answer in nested
        .into_iter()
        .filter(|answer| !matches!(answer, Err(Failure::Missing)))
    {
        all.extend(answer?);
    }
    Ok(all)
}

/// What the image lacks, in words; `None` if nothing.
pub fn defect(
    snapshot: &Snapshot,
    repository: &Repository,
    digest: &Digest,
    depth: &Depth,
) -> Result<Option<String>, Failure> {
    if !depth.platforms.is_empty() {
        let present = platforms(snapshot, repository, digest)?;
        let absent = depth
            .platforms
            .iter()
            .filter(|wanted| !present.iter().any(|platform| platform.satisfies(wanted)));
        let absent: Vec<&str> = absent.map(Platform::as_str).collect();
        if !absent.is_empty() {
            return Ok(Some(format!("it is not built for {}", absent.join(", "))));
        }
    } else if !depth.children {
        return Ok(None);
    }
    let is_required = |child: &Child| {
        depth.children
            || child.platform.as_ref().is_some_and(|platform| {
                depth
                    .platforms
                    .iter()
                    .any(|wanted| platform.satisfies(wanted))
            })
    };
    let required = children(snapshot, repository, digest, MAX_INDEX_DEPTH)?
        .into_iter()
        .filter(is_required);
    let answers: Vec<_> = required
        .map(|child| {
            (
                snapshot.digest(&crate::image::ImageRef::pinned(repository, &child.digest)),
                child,
            )
        })
        .collect();
    let gone = answers
        .iter()
        .filter(|(answer, _)| *answer == Err(Failure::Missing));
    let gone: Vec<&str> = gone
        .map(|(_, child)| {
            child
                .platform
                .as_ref()
                .map_or(child.digest.as_str(), Platform::as_str)
        })
        .collect();
    if !gone.is_empty() {
        return Ok(Some(format!(
            "its manifest for {} is missing",
            gone.join(", ")
        )));
    }
    answers
        .into_iter()
        .try_for_each(|(answer, _)| answer.map(drop))?;
    Ok(None)
}
