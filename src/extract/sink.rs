//! Collecting the candidates of one file.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::candidate::Candidate;
use super::classify::Category;
use super::lex::{shape, variables};
use crate::image::{ImageRef, Layout, Repository};
use crate::source::{Spot, Traced};
use crate::yaml::Node;

/// Where the readers of one file put what they find.
///
/// Several readers may read the same text, so order matters: the closest reading goes first
/// and *claims* the text that it has dealt with, whether as a reference or as a look-alike.
/// Broad searches follow, and use [`add_unclaimed`](Self::add_unclaimed).
pub struct Sink<'a> {
    /// The project's own images, which count wherever they are named.
    pub own: &'a [Repository],
    pub category: Category,
    candidates: Vec<Candidate>,
    /// From start to end; no stretch overlaps another.
    claimed: BTreeMap<usize, usize>,
    /// The images that this file builds.
    pub built: Vec<ImageRef>,
    /// True for a rendered chart, where one values key rightly feeds many lines.
    pub is_for_rendered: bool,
    limit_reached: Option<String>,
}

impl<'a> Sink<'a> {
    pub fn new(own: &'a [Repository], category: Category) -> Self {
        Self {
            own,
            category,
            candidates: Vec::new(),
            claimed: BTreeMap::new(),
            built: Vec::new(),
            is_for_rendered: false,
            limit_reached: None,
        }
    }

    /// For a chart's output, which is put together from many files.
    pub fn for_rendered(own: &'a [Repository]) -> Self {
        Self {
            is_for_rendered: true,
            ..Self::new(own, Category::Deploy)
        }
    }

    /// Adds `candidate` and claims its text.
    pub fn add(&mut self, candidate: Candidate) {
        self.claim(&candidate.spelling);
        self.candidates.push(candidate);
    }

    pub fn extend(&mut self, candidates: impl IntoIterator<Item = Candidate>) {
        for candidate in candidates {
            self.add(candidate);
        }
    }

    /// Adds what a broad search found, unless a closer reading already dealt with all of it. Two
    /// references may share a variable.
    pub fn add_unclaimed(&mut self, candidate: Candidate) {
        if self.is_for_rendered || !candidate.spelling.spots().all(|spot| self.is_claimed(spot)) {
            self.add(candidate);
        }
    }

    /// Runs `scan`, and keeps only those of its candidates that have a tag or a digest.
    pub fn without_bare_names(&mut self, scan: impl FnOnce(&mut Self)) {
        let before = self.candidates.len();
        scan(self);
        let mut added = self.candidates.split_off(before);
        added.retain(|candidate| !Layout::of(candidate.spelling.as_str()).is_bare());
        self.candidates.append(&mut added);
    }

    pub fn is_claimed(&self, spot: &Spot) -> bool {
        let nearest = self.claimed.range(..spot.end).next_back();
        nearest.is_some_and(|(_, end)| *end > spot.start)
    }

    /// Keeps broad searches out of `text`.
    pub fn claim(&mut self, text: &Traced) {
        for spot in text.spots() {
            self.claim_spot(spot);
        }
    }

    pub fn claim_node(&mut self, node: Node) {
        let Some(spot) = node.spot() else { return };
        self.claim_spot(&spot);
        // In a fence or a block scalar each line is a piece of its own, and `spot` is only the first.
        if spot.range().len() < node.span().len() && !node.is_alias() {
            self.claim(&node.traced().unwrap_or_default());
            let values = node.pairs().flat_map(|(key, value)| [key, value]);
            for child in node.items().chain(values) {
                self.claim_node(child);
            }
        }
    }

    fn claim_spot(&mut self, spot: &Spot) {
        let mut new = spot.range();
        while let Some((&start, &end)) = self.claimed.range(..new.end).next_back()
            && end > new.start
        {
            self.claimed.remove(&start);
            new = new.start.min(start)..new.end.max(end);
        }
        self.claimed.insert(new.start, new.end);
    }

    /// Records that this file builds `name`. That text is then no pull.
    pub fn note_built(&mut self, name: Traced) {
        self.claim(&name);
        let name = variables::with_defaults(name);
        let text = name.as_str();
        // A variable may decide the tag, and then only the name is known.
        let known = text.parse::<ImageRef>().ok().or_else(|| {
            let bare = &text[Layout::of(text).name];
            bare.parse().ok().filter(|_| shape::is_private_build(bare))
        });
        self.built.extend(known.map(|image| image.pulled()));
    }

    /// Records that some of the file was not read. `cause` names the limit; the first one stays.
    pub fn note_limit(&mut self, cause: impl Display) {
        self.limit_reached.get_or_insert_with(|| cause.to_string());
    }

    pub fn limit_reached(&self) -> Option<&str> {
        self.limit_reached.as_deref()
    }

    /// Whether `reference` names one of the project's own images.
    pub fn is_own(&self, reference: &str) -> bool {
        if self.own.is_empty() {
            return false;
        }
        let name = &reference[Layout::of(reference).name];
        name.parse().is_ok_and(|name| self.own.contains(&name))
    }

    pub fn into_candidates(self) -> Vec<Candidate> {
        self.candidates
    }
}
