//! The releases that a registry's tag list holds, and which of them each channel should be on.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::{BranchLine, Failure, Snapshot};
use crate::config::{Component, OwnImage, Policy};
use crate::finding::{Finding, Rule};
use crate::image::{
    Channel, Digest, Exact, ImageRef, Line, Release, Repository, Scheme, Tag, TagKind, Track,
    Variant, Version,
};

/// A floating tag nearly always equals one of the newest releases, so the rest are asked for later.
const SEARCH_BATCHES: [usize; 3] = [3, 30, usize::MAX];

/// A project may skip a few majors, and a clone's tags may be out of date.
const MAX_MAJOR_STEP: u32 = 10;

type Releases = Result<Rc<[Release]>, Failure>;

/// One repository's releases by their suffix, each list oldest first.
type Shelf = BTreeMap<Option<Variant>, Rc<[Release]>>;

/// A [`Snapshot`]'s tag lists, read as releases. It lives for one round of planning.
pub struct Catalog<'a> {
    pub snapshot: &'a Snapshot,
    shelves: RefCell<HashMap<Repository, Result<Rc<Shelf>, Failure>>>,
    lines: RefCell<HashMap<Repository, Result<BTreeSet<Line>, Failure>>>,
}

impl<'a> Catalog<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            shelves: RefCell::default(),
            lines: RefCell::default(),
        }
    }

    /// Every release, the withdrawn ones too, oldest first.
    pub fn releases(&self, image: OwnImage, variant: Option<&Variant>) -> Releases {
        Ok(self
            .shelf(image)?
            .get(&variant.cloned())
            .cloned()
            .unwrap_or_default())
    }

    /// The plain image, and then each of the config's variants that has a release.
    pub fn variants(&self, image: OwnImage) -> Result<Vec<Option<Variant>>, Failure> {
        let shelf = self.shelf(image)?;
        let built = shelf
            .keys()
            .flatten()
            .filter(|variant| image.component.has_variant(variant.as_str()));
        Ok(std::iter::once(None)
            .chain(built.cloned().map(Some))
            .collect())
    }

    fn shelf(&self, image: OwnImage) -> Result<Rc<Shelf>, Failure> {
        let mut known = self.shelves.borrow_mut();
        let read = || {
            Ok(Rc::new(shelve(
                &*self.snapshot.tags(image.repository)?,
                &image.component.scheme,
            )))
        };
        known
            .entry(image.repository.clone())
            .or_insert_with(read)
            .clone()
    }

    /// The greatest major that can be the project's current one.
    ///
    /// A registry may keep a stray such as `2021.12.14` beside `0.6.14`. Git's tags say where the
    /// real numbers are, if they are the image's at all, and from there majors go up in small steps.
    fn ceiling(&self, image: OwnImage) -> Result<u32, Failure> {
        let releases = self.releases(image, None)?;
        let tagged = &image.component.tagged;
        let is_theirs = tagged.iter().any(|tag| has_version(&releases, tag.version));
        let (Some(last), true) = (tagged.last(), is_theirs) else {
            return Ok(u32::MAX);
        };
        let mut ceiling = last.line().major;
        for release in releases.iter() {
            if release.line().major <= ceiling.saturating_add(MAX_MAJOR_STEP) {
                ceiling = ceiling.max(release.line().major);
            }
        }
        Ok(ceiling)
    }

    /// The greatest plain release that is no stray, withdrawn or not.
    pub fn greatest(&self, image: OwnImage) -> Result<Option<Release>, Failure> {
        let ceiling = self.ceiling(image)?;
        let releases = self.releases(image, None)?;
        Ok(releases
            .iter()
            .rfind(|release| release.line().major <= ceiling)
            .cloned())
    }

    /// Whether `image`, which a file names at `tag`, had none of the last two releases before `goal`.
    pub fn is_discontinued(
        &self,
        image: OwnImage,
        tag: &str,
        goal: &Exact,
        policy: &Policy,
    ) -> bool {
        // Most references are on the last release, and cost no tag list.
        let mut tagged = image
            .component
            .tagged
            .range(..goal)
            .filter(|tagged| tagged.is_stable());
        let named = image
            .component
            .scheme
            .read_loosely(tag)
            .and_then(|named| named.version());
        if named.is_none_or(|named| {
            named >= goal.version
                || tagged
                    .clone()
                    .next_back()
                    .is_some_and(|last| last.version == named)
        }) {
            return false;
        }
        let versions = |image| {
            self.releases(image, None)
                .unwrap_or_default()
                .iter()
                .map(|release| release.version)
                .collect::<Vec<_>>()
        };
        let Some(last) = versions(image)
            .into_iter()
            .rfind(|version| *version <= goal.version)
        else {
            return false;
        };
        let peers = policy
            .images()
            .filter(|peer| peer.component.name == image.component.name);
        let released = peers
            .flat_map(versions)
            .chain(tagged.by_ref().map(|tagged| tagged.version));
        let missed: BTreeSet<Version> = released
            .filter(|version| last < *version && *version < goal.version)
            .collect();
        missed.len() > 1
    }

    /// The tag of `channel`, spelled as `like` is. `None` if it has none, or that is a release's own.
    pub fn tag(&self, image: OwnImage, channel: &Channel, like: Option<&Release>) -> Option<Tag> {
        let scheme = &image.component.scheme;
        let has_v = like.is_none_or(Release::has_v);
        let suffix = Variant::suffix(channel.variant.as_ref());
        let text = match &channel.track {
            Track::Minor(line) => {
                let spelled = like.map(Release::line).filter(|spelled| spelled == line);
                scheme.minor_tag(spelled.unwrap_or(*line), has_v)? + suffix
            }
            Track::Major(_) => scheme.major_tag(like?.line(), has_v)? + suffix,
            Track::Alias(name) => format!("{name}{suffix}"),
            Track::Latest => self.latest_tag(image, suffix),
        };
        if scheme.names_one_version(&text) {
            return None;
        }
        text.parse().ok()
    }

    /// `alpine`, or `latest-alpine` if that is the one that exists.
    fn latest_tag(&self, image: OwnImage, suffix: &str) -> String {
        let (bare, long) = (
            suffix.get(1..).unwrap_or_default(),
            format!("latest{suffix}"),
        );
        let exists = |tag: &str| {
            self.snapshot
                .tags(image.repository)
                .is_ok_and(|tags| tags.contains(tag))
        };
        // A variant such as `-3.12` or `-stable` must not take another channel's tag.
        let is_free = image
            .component
            .channel(bare)
            .is_some_and(|channel| channel.track == Track::Latest && channel.variant.is_some());
        if is_free && (exists(bare) || !exists(&long)) {
            bare.to_owned()
        } else {
            long
        }
    }

    /// The release that `channel` should be on: the greatest that is not withdrawn and, under
    /// lockstep, that all images have.
    pub fn newest(&self, image: OwnImage, channel: &Channel) -> Result<Option<Release>, Failure> {
        let variant = channel.variant.as_ref();
        let peers = self.peers_releases(image, variant);
        let releases = self.releases(image, variant)?;
        let peers = peers?;
        let ceiling = match channel.track {
            Track::Minor(_) | Track::Major(_) => u32::MAX,
            Track::Alias(_) | Track::Latest => self.ceiling(image)?,
        };
        let newest = releases.iter().rfind(|release| {
            image.component.admits(&channel.track, release.version)
                && release.line().major <= ceiling
                && !image.component.is_withdrawn(release)
                && peers.iter().all(|peer| has_version(peer, release.version))
        });
        Ok(newest.cloned())
    }

    fn peers_releases(
        &self,
        image: OwnImage,
        variant: Option<&Variant>,
    ) -> Result<Vec<Rc<[Release]>>, Failure> {
        // Every list is asked for before any failure is looked at, so that one round fetches them all.
        let answers: Vec<Releases> = image
            .component
            .lockstep_peers()
            .into_iter()
            .map(|repository| {
                self.releases(
                    OwnImage {
                        repository,
                        ..image
                    },
                    variant,
                )
            })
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
        let mut known = self.lines.borrow_mut();
        known
            .entry(image.repository.clone())
            .or_insert_with(|| self.find_lines(image))
            .clone()
    }

    fn find_lines(&self, image: OwnImage) -> Result<BTreeSet<Line>, Failure> {
        let mut lines = BTreeSet::new();
        for variant in self.variants(image)? {
            let releases = self.releases(image, variant.as_ref())?;
            let seen: BTreeSet<Line> = releases.iter().map(Release::line).collect();
            for line in seen {
                let channel = Channel::minor(line, variant.clone());
                if image.component.supports(line) && self.newest(image, &channel)?.is_some() {
                    lines.insert(line);
                }
            }
        }
        Ok(lines)
    }

    /// The line that `image` has on a branch. Unless the branch's name gives all of it, it has none
    /// until its first release.
    pub fn line_on(&self, image: OwnImage, branch: BranchLine) -> Result<Option<Line>, Failure> {
        if let BranchLine::Release(line) = branch {
            return Ok(Some(line));
        }
        let (mut lines, ceiling) = (self.lines(image)?, self.ceiling(image)?);
        lines.retain(|line| line.major <= ceiling);
        // A variant that is ahead must not leave the plain image with a line that it lacks.
        let has_plain = |line: &&Line| {
            matches!(
                self.newest(image, &Channel::minor(**line, None)),
                Ok(Some(_))
            )
        };
        let newest = lines.iter().rfind(has_plain).or(lines.last()).copied();
        let BranchLine::Minor(minor) = branch else {
            return Ok(newest);
        };
        let released = lines.into_iter().rfind(|line| line.minor == minor);
        Ok(released.or(newest.map(|newest| Line::new(newest.major, minor))))
    }

    /// The withdrawn release that has `digest`, unless a good one that the channel admits has it too.
    pub fn withdrawn_with(
        &self,
        image: OwnImage,
        channel: &Channel,
        digest: &Digest,
    ) -> Result<Option<Release>, Failure> {
        let releases = self.releases(image, channel.variant.as_ref())?;
        let withdrawn = releases
            .iter()
            .filter(|release| image.component.is_withdrawn(release));
        let digests: Vec<_> = withdrawn
            .map(|release| {
                self.snapshot
                    .digest(&ImageRef::tagged(image.repository, &release.tag))
            })
            .collect();
        if !digests.contains(&Ok(digest.clone())) {
            let unanswered = digests
                .into_iter()
                .filter_map(Result::err)
                .find(|why| *why != Failure::Missing);
            return unanswered.map_or(Ok(None), Err);
        }
        let equal = self.release_with(image, channel, digest)?;
        Ok(equal.filter(|release| image.component.is_withdrawn(release)))
    }

    /// The newest release that has `digest`: one that the channel admits and is not withdrawn, if
    /// there is any. A minor tag is compared with its own line alone.
    pub fn release_with(
        &self,
        image: OwnImage,
        channel: &Channel,
        digest: &Digest,
    ) -> Result<Option<Release>, Failure> {
        let all = self.releases(image, channel.variant.as_ref())?;
        let is_admitted =
            |release: &Release| image.component.admits(&channel.track, release.version);
        let mut releases: Vec<&Release> = all.iter().rev().collect();
        if channel.kind() == TagKind::Minor {
            releases.retain(|release| is_admitted(release));
        }
        releases
            .sort_by_key(|release| (!is_admitted(release), image.component.is_withdrawn(release)));
        let mut rest = &releases[..];
        for size in SEARCH_BATCHES {
            let (batch, later) = rest.split_at(rest.len().min(size));
            let ask = |release: &&Release| {
                self.snapshot
                    .digest(&ImageRef::tagged(image.repository, &release.tag))
            };
            let answers: Vec<_> = batch.iter().map(ask).collect();
            for (release, answer) in batch.iter().zip(answers) {
                match answer {
                    Ok(found) if found == *digest => return Ok(Some((*release).clone())),
                    Ok(_) | Err(Failure::Missing) => {}
                    Err(failure) => return Err(failure),
                }
            }
            rest = later;
        }
        Ok(None)
    }
}

fn shelve(tags: &BTreeSet<String>, scheme: &Scheme) -> Shelf {
    let mut by_variant: BTreeMap<Option<Variant>, Vec<Release>> = BTreeMap::new();
    for text in tags {
        if let Some(read) = scheme.read(text)
            && !read.branch_named
            && let Some(version) = read.version()
            && let Ok(tag) = text.parse()
        {
            let variant: Option<Variant> = read.suffix.parse().ok();
            if Variant::suffix(variant.as_ref()) == read.suffix {
                by_variant
                    .entry(variant)
                    .or_default()
                    .push(Release { version, tag });
            }
        }
    }
    for (variant, releases) in &mut by_variant {
        // Of `1.2.3` and `v1.2.3`, the later wins: the one whose floating tag exists, or else the one with `v`.
        releases.sort_by_cached_key(|release| {
            let floating = scheme.minor_tag(release.line(), release.has_v());
            let floats_already = floating
                .is_some_and(|tag| tags.contains(&(tag + Variant::suffix(variant.as_ref()))));
            (release.version, floats_already, release.tag.clone())
        });
    }
    by_variant
        .into_iter()
        .map(|(variant, releases)| (variant, releases.into()))
        .collect()
}

/// `releases` are sorted.
pub fn has_version(releases: &[Release], version: Version) -> bool {
    releases
        .binary_search_by_key(&version, |release| release.version)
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

/// Whether a move goes from an ordinary version to a year that no git tag has. Which of the two
/// came later cannot be told from the numbers.
pub fn is_unvouched_leap(from: Version, to: Version, component: &Component) -> bool {
    let is_vouched = component
        .tagged
        .last()
        .is_some_and(|last| last.version.is_dated());
    to.is_dated() && !from.is_dated() && !is_vouched
}
