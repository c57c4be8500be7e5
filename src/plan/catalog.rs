//! The releases that a registry's tag list holds, and which of them each channel should be on.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{BranchLine, Failure, Snapshot};
use crate::config::{Component, OwnImage};
use crate::finding::{Finding, Rule};
use crate::image::{Channel, Digest, ImageRef, Line, Release, Repository, Variant};

/// A floating tag nearly always equals one of the newest releases, so the rest are asked for later.
const LIKELY_RELEASES: usize = 3;

type Releases = Result<Rc<[Release]>, Failure>;

/// A [`Snapshot`]'s tag lists, read as releases. It lives for one round of planning.
pub struct Catalog<'a> {
    pub snapshot: &'a Snapshot,
    releases: RefCell<HashMap<(Repository, Option<Variant>), Releases>>,
    newest_lines: RefCell<HashMap<Repository, Result<Option<Line>, Failure>>>,
}

impl<'a> Catalog<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            releases: RefCell::default(),
            newest_lines: RefCell::default(),
        }
    }

    /// Every release, the withdrawn ones too, oldest first.
    pub fn releases(&self, repository: &Repository, variant: Option<&Variant>) -> Releases {
        let mut known = self.releases.borrow_mut();
        let entry = known.entry((repository.clone(), variant.cloned()));
        entry
            .or_insert_with(|| self.read_releases(repository, variant))
            .clone()
    }

    fn read_releases(&self, repository: &Repository, variant: Option<&Variant>) -> Releases {
        let tags = self.snapshot.tags(repository)?;
        let mut releases: Vec<Release> = tags
            .iter()
            .filter_map(|tag| Release::parse(tag, variant))
            .collect();
        // Of `1.2.3` and `v1.2.3`, the later wins: the one whose floating tag exists, or else the one with `v`.
        releases.sort_by_cached_key(|release| {
            let floating = Channel::minor(release.line(), variant.cloned()).tag(Some(release));
            let floats_already = floating.is_some_and(|tag| tags.contains(tag.as_str()));
            (release.version, floats_already, release.tag.clone())
        });
        Ok(releases.into())
    }

    /// The release that `channel` should be on: the greatest that is not withdrawn and, under
    /// lockstep, that all images have.
    pub fn newest(&self, image: OwnImage, channel: &Channel) -> Result<Option<Release>, Failure> {
        let variant = channel.variant.as_ref();
        let peers = self.peers_releases(image.component, variant);
        let releases = self.releases(image.repository, variant)?;
        let peers = peers?;
        let newest = releases.iter().rfind(|release| {
            channel.admits(release.version)
                && !image.component.is_withdrawn(release)
                && peers.iter().all(|peer| has_version_of(peer, release))
        });
        Ok(newest.cloned())
    }

    fn peers_releases(
        &self,
        component: &Component,
        variant: Option<&Variant>,
    ) -> Result<Vec<Rc<[Release]>>, Failure> {
        // Every list is asked for before any failure is looked at, so that one round fetches them all.
        let answers: Vec<Releases> = component
            .lockstep_peers()
            .iter()
            .map(|peer| self.releases(peer, variant))
            .collect();
        let mut peers = Vec::new();
        for answer in answers {
            let releases = answer.map_err(|failure| {
                let why = match &failure {
                    Failure::Unknown(why) => why,
                    _ => "one image is missing or private",
                };
                Failure::Unknown(format!("lockstep needs every own image's tags, and {why}"))
            })?;
            // An image that is not built in this variant at all holds nobody back.
            if variant.is_none() || !releases.is_empty() {
                peers.push(releases);
            }
        }
        Ok(peers)
    }

    /// The supported lines that have a release in any variant.
    pub fn lines(&self, image: OwnImage) -> Result<BTreeSet<Line>, Failure> {
        let mut lines = BTreeSet::new();
        for variant in image.component.variants() {
            let releases = self.releases(image.repository, variant)?;
            let seen: BTreeSet<Line> = releases.iter().map(Release::line).collect();
            for line in seen {
                let channel = Channel::minor(line, variant.cloned());
                if image.component.supports(line) && self.newest(image, &channel)?.is_some() {
                    lines.insert(line);
                }
            }
        }
        Ok(lines)
    }

    /// The line that `image` has on a branch. On the default branch it has none until its first release.
    pub fn line_on(&self, image: OwnImage, branch: BranchLine) -> Result<Option<Line>, Failure> {
        if let BranchLine::Release(line) = branch {
            return Ok(Some(line));
        }
        let mut known = self.newest_lines.borrow_mut();
        let entry = known.entry(image.repository.clone());
        entry
            .or_insert_with(|| Ok(self.lines(image)?.last().copied()))
            .clone()
    }

    /// The channel's newest release that has `digest`, one that is not withdrawn if there is any.
    pub fn release_with(
        &self,
        image: OwnImage,
        channel: &Channel,
        digest: &Digest,
    ) -> Result<Option<Release>, Failure> {
        let all = self.releases(image.repository, channel.variant.as_ref())?;
        let mut releases: Vec<&Release> = all
            .iter()
            .rev()
            .filter(|release| channel.admits(release.version))
            .collect();
        releases.sort_by_key(|release| image.component.is_withdrawn(release));

        let (likely, rest) = releases.split_at(releases.len().min(LIKELY_RELEASES));
        for batch in [likely, rest] {
            let answers: Vec<_> = batch
                .iter()
                .map(|release| {
                    self.snapshot
                        .digest(&ImageRef::tagged(image.repository, &release.tag))
                })
                .collect();
            for (release, answer) in batch.iter().zip(answers) {
                match answer {
                    Ok(found) if found == *digest => return Ok(Some((*release).clone())),
                    Ok(_) | Err(Failure::Missing) => {}
                    Err(failure) => return Err(failure),
                }
            }
        }
        Ok(None)
    }
}

fn has_version_of(releases: &[Release], wanted: &Release) -> bool {
    releases
        .binary_search_by_key(&wanted.version, |release| release.version)
        .is_ok()
}

/// The warning that `channel`, or with none every supported line, has no release.
pub fn unreleased(repository: &Repository, channel: Option<&Channel>) -> Finding {
    let which = channel.map_or("a supported line".to_owned(), Channel::to_string);
    Finding::new(
        Rule::UnreleasedLine,
        format!("`{repository}` has no release of {which} yet"),
    )
    .about(repository)
    .with_help("nothing moves to this line until a stable patch tag is pushed")
}
