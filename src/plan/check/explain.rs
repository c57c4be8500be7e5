//! Why a reference is missing, and what to write in its place.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashSet};

use crate::image::{ImageRef, Release, Repository, VersionTag};
use crate::plan::Failure;
use crate::plan::catalog::Catalog;

/// Hints cost requests, so only so many repositories and `-dev` siblings get them.
const MAX_LOOKUPS: usize = 20;
const NEAREST: usize = 3;

pub struct Explainer<'a> {
    catalog: &'a Catalog<'a>,
    listed: RefCell<HashSet<Repository>>,
    siblings: RefCell<HashSet<ImageRef>>,
}

fn is_within_budget<T: std::hash::Hash + Eq + Clone>(
    spent: &RefCell<HashSet<T>>,
    item: &T,
) -> bool {
    let mut spent = spent.borrow_mut();
    spent.contains(item) || (spent.len() < MAX_LOOKUPS && spent.insert(item.clone()))
}

impl<'a> Explainer<'a> {
    pub fn new(catalog: &'a Catalog<'a>) -> Self {
        Self {
            catalog,
            listed: RefCell::default(),
            siblings: RefCell::default(),
        }
    }

    pub fn hints(&self, image: &ImageRef) -> Vec<String> {
        if image.digest.is_some() {
            return vec!["the digest decides, and the registry has no manifest with it".into()];
        }
        let Catalog {
            policy, snapshot, ..
        } = self.catalog;
        let (repository, tag) = (&image.repository, image.selector());
        let is_own = policy.own(repository).is_some();
        let mut hints = Vec::new();
        if image.implies_latest() {
            hints.push("no tag is written, so `latest` is implied".to_owned());
        }
        let sibling = format!("{repository}-dev")
            .parse()
            .ok()
            .map(|repository| ImageRef {
                repository,
                ..image.clone()
            });
        if let Some(sibling) = sibling.filter(|sibling| {
            is_own && is_within_budget(&self.siblings, sibling) && snapshot.digest(sibling).is_ok()
        }) {
            hints.push(format!(
                "this tag was pushed to `{}` alone",
                sibling.repository
            ));
        }
        let tags = match is_own {
            true => Some(snapshot.tags(repository)),
            false => {
                is_within_budget(&self.listed, repository).then(|| snapshot.some_tags(repository))
            }
        };
        match tags {
            Some(Err(Failure::Missing)) => {
                hints.push("the registry has no such repository; check its name".into())
            }
            Some(Ok(tags)) => hints.extend(
                self.floating_hint(image)
                    .filter(|_| is_own)
                    .or_else(|| similar(tag, &tags)),
            ),
            _ => {}
        }
        if hints.is_empty() {
            hints.push("push this tag, or name one that exists".into());
        }
        hints
    }

    fn floating_hint(&self, image: &ImageRef) -> Option<String> {
        let (base, variant) = self.catalog.policy.split_variant(image.selector());
        let version = VersionTag::parse(base)
            .filter(|version| version.patch.is_none() && version.suffix.is_empty())?;
        let Release { tag, floating, .. } = self
            .catalog
            .newest(&image.repository, version.line, variant)
            .ok()??;
        let exists = self
            .catalog
            .snapshot
            .tags(&image.repository)
            .ok()?
            .contains(floating.as_str());
        (!exists).then(|| format!("`tagbuoy publish` would create `{floating}`, equal to `{tag}`"))
    }
}

fn similar(tag: &str, tags: &BTreeSet<String>) -> Option<String> {
    let other_spelling = tag
        .strip_prefix('v')
        .map_or(format!("v{tag}"), str::to_owned);
    if tags.contains(&other_spelling) {
        return Some(format!("the registry has `{other_spelling}`"));
    }
    let wanted = VersionTag::parse(tag);
    let rank = |other: &str| {
        let version = VersionTag::parse(other);
        let same_suffix = version
            .is_some_and(|version| version.suffix == wanted.map_or("", |wanted| wanted.suffix));
        let is_typo = wanted.is_none()
            && other.len().abs_diff(tag.len()) <= 2
            && strsim::levenshtein(tag, other) <= 2;
        let newest_first = Reverse(version.map(|version| (version.line, version.patch)));
        (
            !is_typo,
            !same_suffix,
            wanted.zip(version).map_or((u32::MAX, 0, 0), distance),
            newest_first,
        )
    };
    let candidates = tags
        .iter()
        .filter(|other| *other != tag && !other.starts_with("sha256-"));
    let mut ranked: BinaryHeap<_> = candidates
        .map(|other| Reverse((rank(other), other)))
        .collect();
    let nearest = std::iter::from_fn(|| ranked.pop()).take(NEAREST);
    let nearest: Vec<String> = nearest
        .map(|Reverse((_, other))| format!("`{}`", other.replace('`', "'")))
        .collect();
    (!nearest.is_empty()).then(|| format!("nearest tags: {}", nearest.join(", ")))
}

/// By major, minor and patch; a smaller number counts only where the larger ones agree.
fn distance((a, b): (VersionTag, VersionTag)) -> (u32, u32, u32) {
    match (
        a.line.major.abs_diff(b.line.major),
        a.line.minor.abs_diff(b.line.minor),
    ) {
        (0, 0) => (
            0,
            0,
            a.patch.map_or(0, |patch| {
                b.patch.map_or(u32::MAX, |other| other.abs_diff(patch))
            }),
        ),
        (0, minor) => (0, minor, 0),
        (major, _) => (major, 0, 0),
    }
}
