//! What the registries have said so far.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use crate::finding::Failure;
use crate::image::{Digest, ImageRef, Manifest, Platform, Repository};

/// A question for a registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Want {
    Digest(ImageRef),
    Manifest(ImageRef),
    Platform(Blob),
    Blob(Blob),
    Tags(Repository),
    /// The first few pages: enough for a hint, never for a decision.
    SomeTags(Repository),
}

impl Want {
    pub fn repository(&self) -> &Repository {
        match self {
            Self::Digest(image) | Self::Manifest(image) => &image.repository,
            Self::Platform((repository, _))
            | Self::Blob((repository, _))
            | Self::Tags(repository)
            | Self::SomeTags(repository) => repository,
        }
    }
}

type Blob = (Repository, Digest);
type Tags = Arc<BTreeSet<String>>;

/// The answer to a [`Want`].
pub enum Fact {
    Digest(ImageRef, Result<Digest, Failure>),
    /// The digest, whose media type showed it to be a schema 1 manifest.
    Schema1(ImageRef, Digest),
    Manifest(ImageRef, Result<Manifest, Failure>),
    Blob(Blob, Result<(), Failure>),
    Platform(Blob, Result<Option<Platform>, Failure>),
    Tags(Repository, Result<Tags, Failure>),
    SomeTags(Repository, Result<Tags, Failure>),
}

type Answers<K, V> = HashMap<K, Result<V, Failure>>;

/// The registries' answers, which is all that a plan knows of them.
///
/// Asking for a fact that is not here yet gives `Unknown` and records a [`Want`]. The caller fetches
/// the wants and plans again, and keeps only a plan that wanted nothing. So a plan should ask for all
/// that it can before it stops at a failure, and must have no other effect.
#[derive(Default)]
pub struct Snapshot {
    digests: Answers<ImageRef, Digest>,
    schema_1: HashSet<Digest>,
    manifests: Answers<ImageRef, Manifest>,
    blobs: Answers<Blob, ()>,
    platforms: Answers<Blob, Option<Platform>>,
    tags: Answers<Repository, Tags>,
    some_tags: Answers<Repository, Tags>,
    wants: RefCell<BTreeSet<Want>>,
}

impl Snapshot {
    pub fn learn(&mut self, fact: Fact) {
        match fact {
            Fact::Digest(key, answer) => {
                self.digests.insert(key, answer);
            }
            Fact::Schema1(key, digest) => {
                self.schema_1.insert(digest.clone());
                self.digests.insert(key, Ok(digest));
            }
            Fact::Blob(key, answer) => {
                self.blobs.insert(key, answer);
            }
            Fact::Manifest(key, answer) => {
                self.manifests.insert(key, answer);
            }
            Fact::Platform(key, answer) => {
                self.platforms.insert(key, answer);
            }
            Fact::Tags(key, answer) => {
                self.tags.insert(key, answer);
            }
            Fact::SomeTags(key, answer) => {
                self.some_tags.insert(key, answer);
            }
        }
    }

    pub fn take_wants(&mut self) -> BTreeSet<Want> {
        self.wants.take()
    }

    /// Forgets what another publisher can change. Content that was fetched by digest stays true.
    pub fn forget_tags_of(&mut self, repository: &Repository) {
        self.digests
            .retain(|image, _| image.repository != *repository || image.tag.is_none());
        self.tags.remove(repository);
    }

    /// The digest that a runtime would pull for `image`.
    pub fn digest(&self, image: &ImageRef) -> Result<Digest, Failure> {
        self.ask(&self.digests, image.pulled(), Want::Digest)
    }

    pub fn is_schema_1(&self, digest: &Digest) -> bool {
        self.schema_1.contains(digest)
    }

    pub fn blob_exists(&self, repository: &Repository, digest: &Digest) -> Result<(), Failure> {
        let blob = (repository.clone(), digest.clone());
        self.ask(&self.blobs, blob, Want::Blob)
    }

    pub fn manifest(&self, repository: &Repository, digest: &Digest) -> Result<Manifest, Failure> {
        self.ask(
            &self.manifests,
            ImageRef::pinned(repository, digest),
            Want::Manifest,
        )
    }

    pub fn platform(
        &self,
        repository: &Repository,
        config: &Digest,
    ) -> Result<Option<Platform>, Failure> {
        let blob = (repository.clone(), config.clone());
        self.ask(&self.platforms, blob, Want::Platform)
    }

    pub fn tags(&self, repository: &Repository) -> Result<Tags, Failure> {
        self.ask(&self.tags, repository.clone(), Want::Tags)
    }

    pub fn some_tags(&self, repository: &Repository) -> Result<Tags, Failure> {
        match self.tags.get(repository) {
            Some(all) => all.clone(),
            None => self.ask(&self.some_tags, repository.clone(), Want::SomeTags),
        }
    }

    fn ask<K: Eq + Hash, V: Clone>(
        &self,
        answers: &Answers<K, V>,
        key: K,
        want: fn(K) -> Want,
    ) -> Result<V, Failure> {
        if let Some(answer) = answers.get(&key) {
            return answer.clone();
        }
        self.wants.borrow_mut().insert(want(key));
        Err(Failure::Unknown(String::new()))
    }
}
