//! Why a reference is missing, and what to write in its place.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashSet};
use std::hash::Hash;

use crate::config::{OwnImage, Policy, SplitTag};
use crate::image::{Channel, ImageRef, Line, Repository, TagKind, VersionTag};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, successor};

/// Hints cost requests, so only so many repositories and `-dev` siblings get them.
const MAX_LOOKUPS: usize = 20;
const NEAREST_TAGS: usize = 3;

/// Whether `item` may be looked up for a hint. `asked` holds those of its kind that have been.
fn is_in_budget<T: Hash + Eq + Clone>(item: &T, asked: &mut HashSet<T>) -> bool {
    if asked.len() < MAX_LOOKUPS {
        asked.insert(item.clone());
    }
    asked.contains(item)
}

pub struct Explainer<'a> {
    policy: &'a Policy,
    catalog: &'a Catalog<'a>,
    tag_lists: HashSet<Repository>,
    siblings: HashSet<ImageRef>,
}

impl<'a> Explainer<'a> {
    pub fn new(policy: &'a Policy, catalog: &'a Catalog<'a>) -> Self {
        Self {
            policy,
            catalog,
            tag_lists: HashSet::new(),
            siblings: HashSet::new(),
        }
    }

    /// Lines of help for an image that does not exist.
    pub fn hints(&mut self, image: &ImageRef, aim: Option<Line>) -> Vec<String> {
        // A vendor's move explains it better, and these would cost requests.
        if successor::vendor_move(image, self.policy).is_some() {
            return Vec::new();
        }
        if image.digest.is_some() {
            return vec!["the digest decides, and the registry has no manifest with it".into()];
        }
        let own = self.policy.own(&image.repository);
        let mut hints = Vec::new();
        if image.implies_latest() {
            hints.push("no tag is written, so `latest` is implied".to_owned());
        }
        if own.is_some() {
            hints.extend(self.sibling_hint(image));
        }
        hints.extend(self.tag_list_hint(image, own, aim));
        if hints.is_empty() {
            hints.push("push this tag, or name one that exists".into());
        }
        hints
    }

    fn sibling_hint(&mut self, image: &ImageRef) -> Option<String> {
        let repository = format!("{}-dev", image.repository).parse().ok()?;
        let sibling = image.renamed(repository);
        if !is_in_budget(&sibling, &mut self.siblings) {
            return None;
        }
        self.catalog.snapshot.digest(&sibling).ok()?;
        Some(format!(
            "this tag was pushed to `{}` alone",
            sibling.repository
        ))
    }

    fn tag_list_hint(
        &mut self,
        image: &ImageRef,
        own: Option<OwnImage>,
        aim: Option<Line>,
    ) -> Option<String> {
        let snapshot = self.catalog.snapshot;
        let tags = if own.is_some() {
            snapshot.tags(&image.repository)
        } else if is_in_budget(&image.repository, &mut self.tag_lists) {
            snapshot.some_tags(&image.repository)
        } else {
            return None;
        };
        match tags {
            Ok(tags) => own
                .and_then(|own| self.floating_hint(image, own, aim, &tags))
                .or_else(|| similar(image.selector(), &tags)),
            Err(Failure::Missing) => {
                Some("the registry has no such repository; check its name".into())
            }
            Err(_) => None,
        }
    }

    fn floating_hint(
        &self,
        image: &ImageRef,
        own: OwnImage,
        aim: Option<Line>,
        tags: &BTreeSet<String>,
    ) -> Option<String> {
        let SplitTag { base, variant } = own.component.split_variant(image.selector());
        let version = own.component.scheme.read_loosely(base)?;
        if version.patch.is_some() || !version.suffix.is_empty() || !own.keeps(TagKind::Minor) {
            return None;
        }
        let channel = Channel::minor(aim.unwrap_or(version.line), variant);
        let release = self.catalog.newest(own, &channel).ok()??;
        let floating = self.catalog.tag(own, &channel, Some(&release))?;
        if tags.contains(floating.as_str()) {
            return None;
        }
        Some(format!(
            "`tagbuoy publish` would create `{floating}`, equal to `{release}`"
        ))
    }
}

fn similar(tag: &str, tags: &BTreeSet<String>) -> Option<String> {
    let other_spelling = tag
        .strip_prefix('v')
        .map_or(format!("v{tag}"), str::to_owned);
    if tags.contains(&other_spelling) {
        return Some(format!("the registry has `{other_spelling}`"));
    }
    let mut ranked: BinaryHeap<_> = tags
        .iter()
        .filter(|other| *other != tag && !other.starts_with("sha256-"))
        .map(|other| Reverse((Distance::between(tag, other), other)))
        .collect();
    let mut nearest = Vec::new();
    while nearest.len() < NEAREST_TAGS
        && let Some(Reverse((_, other))) = ranked.pop()
    {
        nearest.push(format!("`{}`", other.replace('`', "'")));
    }
    if nearest.is_empty() {
        return None;
    }
    Some(format!("nearest tags: {}", nearest.join(", ")))
}

/// How unlike two tags are. The fields count in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    is_no_typo: bool,
    has_other_suffix: bool,
    gap: Gap,
    age: Reverse<Option<(Line, Option<u32>)>>,
}

/// The largest number in which two versions differ, and by how much.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Patch(u32),
    Minor(u32),
    Major(u32),
    NoVersion,
}

impl Distance {
    fn between(tag: &str, other: &str) -> Self {
        let wanted = VersionTag::parse(tag);
        let version = VersionTag::parse(other);
        let is_typo = wanted.is_none()
            && other.len().abs_diff(tag.len()) <= 2
            && strsim::levenshtein(tag, other) <= 2;
        let suffix = wanted.map_or("", |wanted| wanted.suffix);
        Self {
            is_no_typo: !is_typo,
            has_other_suffix: version.is_none_or(|version| version.suffix != suffix),
            gap: wanted
                .zip(version)
                .map_or(Gap::NoVersion, |(a, b)| gap(a, b)),
            age: Reverse(version.map(|version| (version.line, version.patch))),
        }
    }
}

fn gap(wanted: VersionTag, other: VersionTag) -> Gap {
    if wanted.line.major != other.line.major {
        return Gap::Major(wanted.line.major.abs_diff(other.line.major));
    }
    if wanted.line.minor != other.line.minor {
        return Gap::Minor(wanted.line.minor.abs_diff(other.line.minor));
    }
    Gap::Patch(match (wanted.patch, other.patch) {
        (None, _) => 0,
        (Some(_), None) => u32::MAX,
        (Some(a), Some(b)) => a.abs_diff(b),
    })
}
