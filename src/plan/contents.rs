//! What is inside an image: its platforms, and whether all of an index is there.

use super::{Failure, Snapshot};
use crate::image::{Child, Digest, ImageRef, Platform, Repository};

const MAX_INDEX_DEPTH: usize = 3;
const MAX_NESTED_INDEXES: usize = 16;

/// What is asked of an image beyond its existence.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    /// Every entry of an index must be there.
    pub deep: bool,
    pub platforms: Vec<Platform>,
}

impl Requirements {
    pub fn is_empty(&self) -> bool {
        !self.deep && self.platforms.is_empty()
    }

    fn needs(&self, child: &Child) -> bool {
        let Some(platform) = &child.platform else {
            return self.deep;
        };
        self.deep
            || self
                .platforms
                .iter()
                .any(|wanted| platform.satisfies(wanted))
    }
}

pub fn platforms(
    snapshot: &Snapshot,
    repository: &Repository,
    digest: &Digest,
) -> Result<Vec<Platform>, Failure> {
    if let Some(config) = snapshot.manifest(repository, digest)?.config {
        return match snapshot.platform(repository, &config) {
            Err(Failure::Missing) => Ok(Vec::new()),
            answer => Ok(Vec::from_iter(answer?)),
        };
    }
    let children = children(snapshot, repository, digest, MAX_INDEX_DEPTH)?;
    let mut platforms: Vec<Platform> = children
        .into_iter()
        .filter_map(|child| child.platform)
        .collect();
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
    let nested: Vec<&Child> = all.iter().filter(|child| child.is_index).collect();
    if nested.len() > MAX_NESTED_INDEXES || (depth == 0 && !nested.is_empty()) {
        return Err(Failure::Unknown(format!(
            "its indexes nest past the limit of {MAX_INDEX_DEPTH} levels of {MAX_NESTED_INDEXES}"
        )));
    }
    let answers: Vec<_> = nested
        .iter()
        .map(|child| children(snapshot, repository, &child.digest, depth - 1))
        .collect();
    for answer in answers {
        match answer {
            // `defect` reports the entry that leads there.
            Err(Failure::Missing) => {}
            answer => all.extend(answer?),
        }
    }
    Ok(all)
}

/// What the image lacks, in words; `None` if nothing.
pub fn defect(
    snapshot: &Snapshot,
    repository: &Repository,
    digest: &Digest,
    requirements: &Requirements,
) -> Result<Option<String>, Failure> {
    if requirements.is_empty() {
        return Ok(None);
    }
    if !requirements.platforms.is_empty() {
        let present = platforms(snapshot, repository, digest)?;
        let absent: Vec<&str> = requirements
            .platforms
            .iter()
            .filter(|wanted| !present.iter().any(|platform| platform.satisfies(wanted)))
            .map(Platform::as_str)
            .collect();
        if !absent.is_empty() {
            return Ok(Some(format!("it is not built for {}", absent.join(", "))));
        }
    }

    let children = children(snapshot, repository, digest, MAX_INDEX_DEPTH)?;
    let mut gone = Vec::new();
    let mut unanswered = None;
    for child in children.iter().filter(|child| requirements.needs(child)) {
        match snapshot.digest(&ImageRef::pinned(repository, &child.digest)) {
            Ok(_) => {}
            Err(Failure::Missing) => gone.push(
                child
                    .platform
                    .as_ref()
                    .map_or(child.digest.as_str(), Platform::as_str),
            ),
            Err(failure) => unanswered = unanswered.or(Some(failure)),
        }
    }
    if !gone.is_empty() {
        return Ok(Some(format!(
            "its manifest for {} is missing",
            gone.join(", ")
        )));
    }
    match unanswered {
        Some(failure) => Err(failure),
        None => Ok(None),
    }
}
