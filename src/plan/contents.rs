//! What is inside an image: its platforms, and whether all of it is there.

use std::collections::BTreeSet;

use super::{Failure, Snapshot};
use crate::config::KnownHost;
use crate::extract::ReferenceKind;
use crate::image::{Child, Content, Digest, ImageRef, Manifest, Platform, Repository, Shape};

const MAX_INDEX_DEPTH: usize = 3;
const MAX_NESTED_INDEXES: usize = 16;

/// What is asked of an image beyond its existence.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    /// It must be what it is pulled as, with all of its parts.
    pub deep: bool,
    pub platforms: Vec<Platform>,
}

impl Requirements {
    pub fn is_empty(&self) -> bool {
        !self.deep && self.platforms.is_empty()
    }

    /// `may_be_gone` is true on a host that lets an index's manifests be deleted.
    fn needs(&self, child: &Child, may_be_gone: bool) -> bool {
        let is_wanted = |platform: &Platform| {
            self.platforms
                .iter()
                .any(|wanted| platform.satisfies(wanted))
        };
        self.deep
            || (may_be_gone && !child.is_attachment)
            || child.platform.as_ref().is_some_and(is_wanted)
    }
}

/// The manifests and blobs of one repository.
pub struct Contents<'a> {
    snapshot: &'a Snapshot,
    repository: &'a Repository,
}

impl<'a> Contents<'a> {
    pub fn of(snapshot: &'a Snapshot, repository: &'a Repository) -> Self {
        Self {
            snapshot,
            repository,
        }
    }

    fn manifest(&self, digest: &Digest) -> Result<Manifest, Failure> {
        self.snapshot.manifest(self.repository, digest)
    }

    /// As the reports show them.
    pub fn platforms(&self, digest: &Digest) -> Result<Vec<Platform>, Failure> {
        let builds = self.platforms_with_builds(digest)?;
        let platforms: BTreeSet<Platform> = builds.iter().map(Platform::without_build).collect();
        Ok(Vec::from_iter(platforms))
    }

    pub fn platforms_with_builds(&self, digest: &Digest) -> Result<Vec<Platform>, Failure> {
        if let Some(config) = self.manifest(digest)?.config {
            return match self.snapshot.platform(self.repository, &config) {
                Err(Failure::Missing) => Ok(Vec::new()),
                answer => Ok(Vec::from_iter(answer?)),
            };
        }
        let children = self.children(digest, MAX_INDEX_DEPTH)?;
        let platforms = children.into_iter().filter_map(|child| child.platform);
        Ok(Vec::from_iter(BTreeSet::from_iter(platforms)))
    }

    /// The entries of an index and of the indexes in it.
    fn children(&self, digest: &Digest, depth: usize) -> Result<Vec<Child>, Failure> {
        let mut all = self.manifest(digest)?.children;
        let nested: Vec<&Child> = all.iter().filter(|child| child.is_index).collect();
        if nested.len() > MAX_NESTED_INDEXES || (depth == 0 && !nested.is_empty()) {
            return Err(Failure::Unknown(format!(
                "its indexes nest past the limit of {MAX_INDEX_DEPTH} levels of {MAX_NESTED_INDEXES}"
            )));
        }
        let answers: Vec<_> = nested
            .iter()
            .map(|child| self.children(&child.digest, depth - 1))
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

    /// Why it is not what it is pulled as, if its manifest shows that.
    pub fn wrong_type(
        &self,
        digest: &Digest,
        wanted: ReferenceKind,
    ) -> Result<Option<String>, Failure> {
        let what = match wanted {
            ReferenceKind::Artifact => None,
            ReferenceKind::Image => match self.manifest(digest)?.content {
                Content::Unstated if self.holds_only_artifacts(digest)? => {
                    Some("an index that holds no image")
                }
                content => content.if_no_image(),
            },
            ReferenceKind::Chart => match self.manifest(digest)?.content {
                Content::Chart | Content::Unstated => None,
                _ => Some("not a Helm chart"),
            },
        };
        Ok(what.map(|what| format!("it is {what}")))
    }

    /// Whether an index has entries, and all are known to be something else than images.
    fn holds_only_artifacts(&self, digest: &Digest) -> Result<bool, Failure> {
        let children = self.children(digest, MAX_INDEX_DEPTH)?;
        for child in children
            .iter()
            .filter(|child| !child.is_index && !child.is_attachment)
        {
            match self.manifest(&child.digest) {
                Ok(manifest) if manifest.content.if_no_image().is_some() => {}
                Ok(_) | Err(Failure::Missing) => return Ok(false),
                Err(failure) => return Err(failure),
            }
        }
        Ok(children.iter().any(|child| !child.is_index))
    }

    /// Why it cannot be pulled, in words; `None` if it can.
    ///
    /// With no requirements, only an index costs further requests, and only where its manifests can be deleted.
    pub fn defect(
        &self,
        digest: &Digest,
        wanted: ReferenceKind,
        requirements: &Requirements,
    ) -> Result<Option<String>, Failure> {
        let shape = self.snapshot.shape(digest);
        if shape == Shape::Schema1 {
            return Ok(Content::Schema1
                .if_no_image()
                .map(|what| format!("it is {what}")));
        }
        if (wanted == ReferenceKind::Chart || requirements.deep)
            && let Some(defect) = self.wrong_type(digest, wanted)?
        {
            return Ok(Some(defect));
        }
        let may_be_gone =
            shape != Shape::Single && !KnownHost::of(self.repository.host()).keeps_children;
        if requirements.is_empty() && !may_be_gone {
            return Ok(None);
        }
        if wanted == ReferenceKind::Image && !requirements.platforms.is_empty() {
            let present = self.platforms_with_builds(digest)?;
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

        let children = self.children(digest, MAX_INDEX_DEPTH)?;
        if children.is_empty() {
            return match self.manifest(digest)?.config {
                Some(_) if !requirements.deep => Ok(None),
                Some(_) => Ok(self
                    .missing_blob(digest)?
                    .map(|blob| format!("its {blob} is missing"))),
                None => Ok(
                    (wanted != ReferenceKind::Artifact).then(|| "its index is empty".to_owned())
                ),
            };
        }
        let needed = children
            .iter()
            .filter(|child| requirements.needs(child, may_be_gone));
        let defects =
            all_found(needed.map(|child| self.defect_of(child, wanted, requirements.deep)))?;
        Ok((!defects.is_empty()).then(|| defects.join("; ")))
    }

    fn defect_of(
        &self,
        child: &Child,
        wanted: ReferenceKind,
        is_deep: bool,
    ) -> Result<Option<String>, Failure> {
        let name = child
            .platform
            .as_ref()
            .map_or(child.digest.as_str(), Platform::as_str);
        let gone = || Ok(Some(format!("its manifest for {name} is missing")));
        // No runtime opens an attachment, so it need only be there.
        if !is_deep || child.is_index || child.is_attachment {
            return match self
                .snapshot
                .digest(&ImageRef::pinned(self.repository, &child.digest))
            {
                Err(Failure::Missing) => gone(),
                answer => answer.map(|_| None),
            };
        }
        let manifest = match self.manifest(&child.digest) {
            Err(Failure::Missing) => return gone(),
            answer => answer?,
        };
        let claimed = child
            .platform
            .as_ref()
            .filter(|_| wanted == ReferenceKind::Image);
        if claimed.is_some()
            && let Some(what) = manifest.content.if_no_image()
        {
            return Ok(Some(format!("its entry for {name} is {what}")));
        }
        let actual = claimed
            .and(manifest.config)
            .map(|config| self.snapshot.platform(self.repository, &config));
        if let Some(blob) = self.missing_blob(&child.digest)? {
            return Ok(Some(format!("its {blob} for {name} is missing")));
        }
        Ok(match (claimed, actual.transpose()?.flatten()) {
            (Some(claimed), Some(actual)) if !actual.without_build().has_system_of(claimed) => {
                Some(format!("its entry for {name} holds an image for {actual}"))
            }
            _ => None,
        })
    }

    /// The first config or layer of a single manifest that the registry lacks.
    fn missing_blob(&self, digest: &Digest) -> Result<Option<String>, Failure> {
        let manifest = self.manifest(digest)?;
        let config = manifest.config.iter().map(|blob| ("config", blob));
        let blobs = config.chain(manifest.layers.iter().map(|blob| ("layer", blob)));
        let answers =
            blobs.map(
                |(kind, blob)| match self.snapshot.blob_exists(self.repository, blob) {
                    Err(Failure::Missing) => Ok(Some(format!("{kind} {}", blob.short()))),
                    answer => answer.map(|()| None),
                },
            );
        Ok(all_found(answers)?.into_iter().next())
    }
}

/// Asks every question. A defect stands even if another question went unanswered.
fn all_found(
    answers: impl Iterator<Item = Result<Option<String>, Failure>>,
) -> Result<Vec<String>, Failure> {
    let answers: Vec<_> = answers.collect();
    let found: Vec<String> = answers.iter().flatten().flatten().cloned().collect();
    match answers.into_iter().find_map(Result::err) {
        Some(failure) if found.is_empty() => Err(failure),
        _ => Ok(found),
    }
}
