//! How a project writes the tags of its own images.

use super::{Guess, Live, Released};
use crate::config::{Policy, Style};
use crate::image::{Exact, VersionTag};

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
