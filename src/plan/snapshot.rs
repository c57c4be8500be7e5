//! What the registries have said so far.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use crate::finding::Failure;
use crate::image::{Digest, ImageRef, Manifest, Platform, Repository, Resolved, Shape};

/// A question for a registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Want {
    Digest(ImageRef),
    /// Whether it is served with no login.
    Anonymous(ImageRef),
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
            Self::Digest(image) | Self::Anonymous(image) | Self::Manifest(image) => {
                &image.repository
            }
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
    /// The digest, with what else the answer showed.
    Resolved(ImageRef, Resolved),
    Anonymous(Repository, Result<(), Failure>),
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
    shapes: HashMap<Digest, Shape>,
    /// For each repository that was read with a login, an image that it has.
    read_with_login: HashMap<Repository, ImageRef>,
    anonymous: Answers<Repository, ()>,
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
            Fact::Resolved(key, resolved) => {
                if resolved.used_login {
                    let known = self.read_with_login.entry(key.repository.clone());
                    known.or_insert(key.clone());
                }
                self.shapes.insert(resolved.digest.clone(), resolved.shape);
                self.digests.insert(key, Ok(resolved.digest));
            }
            Fact::Anonymous(key, answer) => {
                self.anonymous.insert(key, answer);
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

    pub fn forget_tag_lists(&mut self) {
        self.tags.clear();
    }

    /// The digest that a runtime would pull for `image`.
    pub fn digest(&self, image: &ImageRef) -> Result<Digest, Failure> {
        self.ask(&self.digests, image.pulled(), Want::Digest)
    }

    /// Of a digest that a reference resolved to.
    pub fn shape(&self, digest: &Digest) -> Shape {
        self.shapes
            .get(digest)
            .copied()
            .unwrap_or(Shape::MaybeIndex)
    }

    /// Succeeds if what has been read from `repository` can be read with no login too.
    pub fn serves_strangers(&self, repository: &Repository) -> Result<(), Failure> {
        match self.read_with_login.get(repository) {
            Some(image) => self.ask(&self.anonymous, repository.clone(), |_| {
                Want::Anonymous(image.clone())
            }),
            None => Ok(()),
        }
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
        want: impl FnOnce(K) -> Want,
    ) -> Result<V, Failure> {
        if let Some(answer) = answers.get(&key) {
            return answer.clone();
        }
        self.wants.borrow_mut().insert(want(key));
        Err(Failure::Unknown(String::new()))
    }
}
