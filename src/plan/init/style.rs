//! How a project writes the tags of its own images.

use std::collections::{BTreeMap, BTreeSet};

use super::{Guess, Live, Released};
use crate::config::{Policy, Style};
use crate::image::{Exact, VersionTag, is_development};
use crate::source::TreePath;

/// By the files as they are, or, where they name no version, as they were last released.
pub fn style(live: &[Live], releases: &[Released], policy: &Policy) -> Option<Guess<Style>> {
    if let Some((style, words)) = commonest(live, policy) {
        return Some(Guess::new(style, format!("the files name {words}")));
    }
    let release = releases.first()?;
    let (style, words) = commonest(&release.live, policy)?;
    Some(Guess::new(
        style,
        format!("in {} the files named {words}", release.tag),
    ))
}

fn commonest(live: &[Live], policy: &Policy) -> Option<(Style, &'static str)> {
    let styles: Vec<Style> = live
        .iter()
        // `appVersion` is exact in every style.
        .filter(|live| policy.lists(&live.image.repository) && live.chart.is_none())
        .filter_map(style_of)
        .collect();
    let count = |style: Style| styles.iter().filter(|other| **other == style).count();
    let has_chart = live
        .iter()
        .any(|live| policy.lists(&live.image.repository) && Exact::parse(live.tag()).is_some());
    if styles.is_empty() && !has_chart {
        return None;
    }
    let choices = [
        (Style::Floating, "release lines"),
        (Style::Digest, "digests"),
        (Style::Patch, "exact releases"),
    ];
    choices.into_iter().max_by_key(|(style, _)| count(*style))
}

fn style_of(live: &Live) -> Option<Style> {
    if live.image.digest.is_some() {
        return Some(Style::Digest);
    }
    if Exact::parse(live.tag()).is_some() {
        return Some(Style::Patch);
    }
    let named = VersionTag::parse(live.tag())?;
    (named.patch.is_none() && named.suffix.is_empty()).then_some(Style::Floating)
}

/// The development tags that the last release left wherever they stand now.
pub fn kept_tags(
    live: &[Live],
    releases: &[Released],
    policy: &Policy,
) -> Option<Guess<Vec<String>>> {
    let release = releases.first()?;
    let is_own = |live: &&Live| policy.lists(&live.image.repository);
    let mut then: BTreeMap<&TreePath, BTreeSet<&str>> = BTreeMap::new();
    for live in release.live.iter().filter(is_own) {
        then.entry(&live.path).or_default().insert(live.tag());
    }
    // A project whose releases name no version anywhere has yet to choose.
    if !then
        .values()
        .flatten()
        .any(|tag| Exact::parse(tag).is_some())
    {
        return None;
    }
    let (mut kept, mut replaced) = (BTreeSet::new(), BTreeSet::new());
    for live in live
        .iter()
        .filter(is_own)
        .filter(|live| is_development(live.tag()))
    {
        match then.get(&live.path) {
            Some(tags) if tags.contains(live.tag()) => kept.insert(live.tag()),
            Some(_) => replaced.insert(live.tag()),
            None => continue,
        };
    }
    let tags: Vec<String> = kept
        .difference(&replaced)
        .map(|tag| (*tag).to_owned())
        .collect();
    if tags.is_empty() {
        return None;
    }
    Some(Guess::new(
        tags,
        format!("{} left them as they were", release.tag),
    ))
}
