//! Collecting the candidates of one file.

use std::collections::{BTreeMap, HashSet};

use super::candidate::Candidate;
use super::occurrence::sort_and_merge;
use super::syntax::variables;
use super::{Occurrence, Role};
use crate::image::{ImageRef, Layout, Repository};
use crate::source::{Document, Spot, Traced};
use crate::yaml::Node;

/// Collects the candidates of one file.
pub struct Sink<'a> {
    pub own: &'a [Repository],
    pub role: Role,
    pub candidates: Vec<Candidate>,
    /// Stretches that an extractor has dealt with, as start to end; none overlaps another.
    claimed: BTreeMap<usize, usize>,
    /// Names that this file builds, and so does not pull.
    built: HashSet<ImageRef>,
    /// In a rendered chart, one values key rightly feeds many lines.
    allows_repeats: bool,
}

impl<'a> Sink<'a> {
    pub fn new(own: &'a [Repository], role: Role) -> Self {
        Self {
            own,
            role,
            candidates: Vec::new(),
            claimed: BTreeMap::new(),
            built: HashSet::new(),
            allows_repeats: false,
        }
    }

    pub fn for_rendered(own: &'a [Repository]) -> Self {
        Self {
            allows_repeats: true,
            ..Self::new(own, Role::Deploy)
        }
    }

    pub fn add(&mut self, candidate: Candidate) {
        self.claim(&candidate.spelling);
        self.candidates.push(candidate);
    }

    /// Adds what a broad search found, unless a closer reading already dealt with it.
    pub fn add_unclaimed(&mut self, candidate: Candidate) {
        if self.allows_repeats || !candidate.spelling.spots().any(|spot| self.is_claimed(spot)) {
            self.add(candidate);
        }
    }

    pub fn is_claimed(&self, spot: &Spot) -> bool {
        self.claimed
            .range(..spot.end)
            .next_back()
            .is_some_and(|(_, end)| *end > spot.start)
    }

    pub fn claim(&mut self, text: &Traced) {
        self.claim_spots(text.spots());
    }

    pub fn claim_node(&mut self, node: Node) {
        self.claim_spots(node.spot().iter());
    }

    fn claim_spots<'s>(&mut self, spots: impl Iterator<Item = &'s Spot>) {
        for spot in spots {
            let (mut start, mut end) = (spot.start, spot.end);
            while let Some((&from, &to)) = self
                .claimed
                .range(..end)
                .next_back()
                .filter(|(_, to)| **to > start)
            {
                self.claimed.remove(&from);
                (start, end) = (start.min(from), end.max(to));
            }
            self.claimed.insert(start, end);
        }
    }

    pub fn note_built(&mut self, name: &Traced) {
        self.claim(name);
        self.built.extend(
            variables::with_defaults(name)
                .as_str()
                .parse::<ImageRef>()
                .map(|image| image.pulled()),
        );
    }

    pub fn is_own(&self, text: &str) -> bool {
        !self.own.is_empty()
            && text[Layout::of(text).name]
                .parse()
                .is_ok_and(|name| self.own.contains(&name))
    }

    pub fn finish<'d>(self, documents: &dyn Fn(&str) -> Option<&'d Document>) -> Vec<Occurrence> {
        let Self {
            own,
            role,
            candidates,
            built,
            ..
        } = self;
        let finished = candidates
            .into_iter()
            .filter_map(|candidate| candidate.finish(role, own, documents));
        // A doc may show how the very image that it deploys is built.
        let is_local = |image: &ImageRef| {
            !built.is_empty()
                && built.contains(&image.pulled())
                && !(role == Role::Doc && own.contains(&image.repository) && is_versioned(image))
        };
        let mut occurrences: Vec<Occurrence> = finished
            .filter(|found| !found.image().is_some_and(is_local))
            .collect();
        sort_and_merge(&mut occurrences);
        occurrences.shrink_to_fit();
        occurrences
    }
}

fn is_versioned(image: &ImageRef) -> bool {
    image
        .tag
        .as_ref()
        .is_some_and(|tag| crate::image::VersionTag::parse(tag.as_str()).is_some())
}
