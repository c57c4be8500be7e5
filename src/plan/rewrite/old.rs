//! Which version a release takes the place of.

use std::collections::BTreeSet;

use serde::Serialize;

use super::bump::{Bump, Confidence};
use crate::config::Policy;
use crate::extract::Pin;
use crate::extract::versions::Chart;
use crate::image::{Exact, is_development, without_v};
use crate::judge;
use crate::plan::Goal;
use crate::words::WORDS;

/// The versions that a project names before a release.
#[derive(Default)]
pub struct CurrentVersions {
    /// From the live own images of deploy files. With none there, from own charts, and then from docs.
    pub exact: BTreeSet<Exact>,
    /// Without their `v`.
    pub development: BTreeSet<String>,
}

/// The version that a release takes the place of.
#[derive(Clone, Debug, Serialize)]
pub struct OldVersion {
    pub version: String,
    /// How it was found.
    pub source: &'static str,
}

impl OldVersion {
    /// It is spelled as the new version is.
    pub fn of(bump: &Bump, source: &'static str) -> Self {
        let prefix = if bump.new.has_v { "v" } else { "" };
        Self {
            version: format!("{prefix}{}", bump.old),
            source,
        }
    }
}

/// The files name several releases, and git does not say which is the last.
pub struct AmbiguousVersion(pub Vec<Exact>);

impl CurrentVersions {
    pub fn of(pins: &[Pin], charts: &[Chart], policy: &Policy) -> Self {
        let (mut deployed, mut documented) = (Vec::new(), Vec::new());
        for (found, verdict) in pins.iter().zip(judge::all(pins, policy)) {
            if verdict.is_live()
                && let Some(image) = found.image()
                && let Some(own) = policy.own_or_promoted(&image.repository)
                && let Some(tag) = &image.tag
                && !own.component.keeps_tag(tag.as_str())
            {
                let base = own.component.split_variant(tag.as_str()).base;
                if found.file.is_doc() {
                    documented.push(base)
                } else {
                    deployed.push(base)
                }
            }
        }
        let live_charts = charts
            .iter()
            .filter(|chart| judge::deploy_file(&chart.file, policy).is_live());
        let of_charts: Vec<&str> = live_charts
            .map(|chart| chart.app_version.as_str())
            .collect();

        let mut named = Self::default();
        for tags in [deployed, of_charts, documented] {
            if named.exact.is_empty() {
                let exact = tags.iter().filter_map(|tag| {
                    policy
                        .components()
                        .iter()
                        .find_map(|component| component.scheme.exact(tag))
                });
                // Zeros are a placeholder that a pipeline fills in.
                named
                    .exact
                    .extend(exact.filter(|version| version.as_str() != "0.0.0"));
            }
            for tag in tags {
                let is_kept = policy
                    .components()
                    .iter()
                    .any(|component| component.keeps_tag(tag));
                if is_development(tag) && !WORDS.everyday_tag.has(tag) && !is_kept {
                    named.development.insert(without_v(tag).to_owned());
                }
            }
        }
        named
    }

    /// What gives way to `goal`, the surest first. `tagged` are the versions of the git tags.
    pub fn bumps(
        &self,
        goal: &Goal,
        tagged: &BTreeSet<Exact>,
    ) -> Result<Vec<Bump>, AmbiguousVersion> {
        let named: Vec<&Exact> = self.exact.range(..&goal.version).collect();
        let last_tagged = tagged.range(..&goal.version).next_back();
        let last_stable = tagged
            .range(..&goal.version)
            .rfind(|version| version.is_stable());

        let mut bumps = Vec::new();
        let mut add = |old: &str, confidence: Confidence| {
            if bumps.iter().all(|bump: &Bump| bump.old != old) {
                bumps.push(Bump::new(old, goal, confidence));
            }
        };
        if let Some(greatest) = named.last() {
            let releases = named.iter().filter(|version| version.is_stable()).count();
            let is_settled =
                tagged.contains(*greatest) || last_tagged.is_some_and(|last| named.contains(&last));
            // Files that the releases have left behind on another line do not say what the old version is.
            let is_stale = last_stable.is_some_and(|last| greatest.line() < last.line());
            if releases > 1 && !is_settled && !is_stale {
                return Err(AmbiguousVersion(named.into_iter().cloned().collect()));
            }
            // Where others have moved on already, this one is a straggler.
            let is_begun = self.exact.contains(&goal.version);
            if !is_stale {
                add(
                    greatest.as_str(),
                    if is_begun {
                        Confidence::Likely
                    } else {
                        Confidence::Certain
                    },
                );
            }
        }
        for version in last_tagged.into_iter().chain(last_stable) {
            add(version.as_str(), Confidence::Likely);
        }
        bumps.extend(self.development_bumps(goal));
        Ok(bumps)
    }

    /// The surest of `bumps`, which this and `tagged` gave.
    pub fn old_version(&self, bumps: &[Bump], tagged: &BTreeSet<Exact>) -> Option<OldVersion> {
        let bump = bumps.iter().find(|bump| !bump.is_of_development())?;
        let has_it = |versions: &BTreeSet<Exact>| {
            versions.iter().any(|version| version.as_str() == bump.old)
        };
        let source = match (has_it(&self.exact), has_it(tagged)) {
            (true, true) => "the files and a git tag name it",
            (true, false) => "the files name it",
            (false, _) => "it is the last git tag",
        };
        Some(OldVersion::of(bump, source))
    }

    pub fn development_bumps(&self, goal: &Goal) -> impl Iterator<Item = Bump> {
        self.development
            .iter()
            .map(|tag| Bump::new(tag, goal, Confidence::Certain))
    }
}
