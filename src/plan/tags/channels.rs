//! Which floating tags an image has in a run.

use std::collections::BTreeSet;

use super::FloatingTag;
use super::lines::{ChosenLines, Lines};
use crate::config::OwnImage;
use crate::image::{Channel, Line, Release, Tag, TagKind, Track};
use crate::plan::Failure;
use crate::plan::catalog::Catalog;

/// Sorted by channel. Of the tags that `image` does not keep, there are the minor ones, and with no
/// config the others that exist.
pub fn slots(
    image: OwnImage,
    chosen: &ChosenLines,
    lines: &Lines,
    catalog: &Catalog,
) -> Result<Vec<FloatingTag>, Failure> {
    let mut slots = Vec::new();
    if image.component.has_minor_tags() {
        for line in chosen.keys() {
            slots.extend(of_line(*line, image, catalog)?);
        }
    }
    let listed = catalog.snapshot.tags(image.repository)?;
    let majors: BTreeSet<u32> = chosen.keys().map(|line| line.major).collect();
    // An alias comes first, since one called `1` takes the place of that major's tag.
    let aliases = image.component.aliases().cloned().map(Track::Alias);
    let mut taken = BTreeSet::new();
    for track in aliases
        .chain(majors.into_iter().map(Track::Major))
        .chain([Track::Latest])
    {
        for slot in of_track(&track, image, catalog)? {
            // Before 1.0 any minor may break, so `0` would promise nothing.
            let is_kept = image.keeps(slot.channel.kind()) && track != Track::Major(0);
            let is_observed = image.component.is_unconfigured && listed.contains(slot.tag.as_str());
            // The target never depends on the run, so a run for an old line cannot drag a tag back.
            let is_in_run = chosen.contains_key(&slot.line)
                || (lines.is_open_ended() && image.component.supports(slot.line));
            if taken.insert(slot.tag.clone()) && (is_kept || is_observed) && is_in_run {
                slots.push(slot);
            }
        }
    }
    if lines.is_open_ended() {
        let mut others = existing(image, catalog)?;
        others.retain(|other| slots.iter().all(|slot| slot.tag != other.tag));
        slots.append(&mut others);
    }
    let is_alias = |tag: &Tag| image.component.aliases().any(|name| name == tag);
    slots.retain(|slot| slot.channel.kind() == TagKind::Alias || !is_alias(&slot.tag));
    slots.sort_by(|a, b| a.channel.cmp(&b.channel));
    Ok(slots)
}

/// The minor and major tags that `image` keeps and already has, on any supported line. A backport
/// moves them although their line has no branch.
fn existing(image: OwnImage, catalog: &Catalog) -> Result<Vec<FloatingTag>, Failure> {
    let (lines, listed) = (
        catalog.lines(image)?,
        catalog.snapshot.tags(image.repository)?,
    );
    let majors: BTreeSet<u32> = lines
        .iter()
        .map(|line| line.major)
        .filter(|major| *major > 0)
        .collect();
    let mut slots = Vec::new();
    for track in lines
        .into_iter()
        .map(Track::Minor)
        .chain(majors.into_iter().map(Track::Major))
    {
        for slot in of_track(&track, image, catalog)? {
            if image.keeps(slot.channel.kind())
                && listed.contains(slot.tag.as_str())
                && image.component.supports(slot.line)
            {
                slots.push(FloatingTag {
                    is_incidental: true,
                    ..slot
                });
            }
        }
    }
    Ok(slots)
}

fn of_line(line: Line, image: OwnImage, catalog: &Catalog) -> Result<Vec<FloatingTag>, Failure> {
    let mut slots = of_track(&Track::Minor(line), image, catalog)?;
    if slots.is_empty() {
        let channel = Channel::minor(line, None);
        if let Some(tag) = catalog.tag(image, &channel, catalog.releases(image, None)?.last()) {
            slots.push(FloatingTag::new(image, channel, tag, line));
        }
    }
    Ok(slots)
}

/// A variant need not be built for every image and line, so only those with a release count.
pub fn of_track(
    track: &Track,
    image: OwnImage,
    catalog: &Catalog,
) -> Result<Vec<FloatingTag>, Failure> {
    let mut slots = Vec::new();
    for variant in catalog.variants(image)? {
        let channel = Channel {
            track: track.clone(),
            variant,
        };
        if let Some(target) = catalog.newest(image, &channel)?
            && let Some(tag) = catalog.tag(image, &channel, Some(&target))
        {
            let mut slot = FloatingTag::new(image, channel, tag, target.line());
            slot.target = Some(target);
            let twin = other_spelling(&slot, image, catalog);
            slots.extend([Some(slot), twin].into_iter().flatten());
        }
    }
    Ok(slots)
}

/// Where releases are pushed both with and without `v`, a second floating tag that exists is kept too.
fn other_spelling(slot: &FloatingTag, image: OwnImage, catalog: &Catalog) -> Option<FloatingTag> {
    let target = slot.target.as_ref()?;
    let releases = catalog
        .releases(image, slot.channel.variant.as_ref())
        .ok()?;
    let is_admitted = |other: &Release| image.component.admits(&slot.channel.track, other.version);
    let other = releases
        .iter()
        .rfind(|other| other.has_v() != target.has_v() && is_admitted(other))?;
    let tag = catalog.tag(image, &slot.channel, Some(other))?;
    let twin = if other.version == target.version {
        other
    } else {
        target
    };
    let exists = catalog
        .snapshot
        .tags(image.repository)
        .ok()?
        .contains(tag.as_str());
    (exists && tag != slot.tag).then(|| FloatingTag {
        tag,
        target: Some(twin.clone()),
        ..slot.clone()
    })
}
