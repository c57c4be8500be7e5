//! What extractors hand in, and how it is judged and placed.

use std::collections::{BTreeMap, HashSet};

use super::heuristics::placeholder;
use super::occurrence::Rare;
use super::syntax::variables;
use super::{Number, Occurrence, PullPolicy, Resolution, Role};
use crate::image::{ImageRef, Layout, Repository};
use crate::source::{Document, Form, Spot, Traced};
use crate::yaml::{Node, number_read_back};

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub spelling: Traced,
    /// The context says that this is pulled, so a malformed one is a fault and not a look-alike.
    pub is_certain: bool,
    pub unresolved: Option<&'static str>,
    /// Where to report it, if not where its tag is written.
    pub site: Option<Spot>,
    /// The line that uses it, if that is elsewhere: a comment there covers it too.
    pub user: Option<Spot>,
    pub subject: Option<Spot>,
    pub spare_digest: Option<Spot>,
    pub pull_policy: PullPolicy,
    pub is_split: bool,
    pub refuses_numbers: bool,
}

impl Candidate {
    /// Text that counts only if it turns out to be a reference.
    pub fn possible(spelling: &Traced) -> Self {
        Self {
            spelling: variables::with_defaults(&spelling.trimmed()),
            ..Self::default()
        }
    }

    pub fn certain(spelling: &Traced) -> Self {
        Self {
            is_certain: true,
            ..Self::possible(spelling)
        }
    }

    /// `None` for a look-alike.
    pub fn finish<'a>(
        self,
        role: Role,
        own: &[Repository],
        documents: &dyn Fn(&str) -> Option<&'a Document>,
    ) -> Option<Occurrence> {
        let resolution = self.judge(role, own)?;
        let site = self
            .site
            .clone()
            .or_else(|| self.natural_site(documents))
            .or(self.user.clone())?;
        let spots = self.spelling.spots().chain([&site]).chain(&self.user);
        let mark = spots
            .filter_map(|spot| documents(&spot.path)?.mark_at(spot.start))
            .max();
        let number = self.number();
        let is_rare = number.is_some() || self.spare_digest.is_some();
        Some(Occurrence {
            place: documents(&site.path)?.place(site.start..site.end),
            subject: self
                .subject
                .or_else(|| self.spelling.spots().next().cloned()),
            rare: is_rare.then(|| {
                Box::new(Rare {
                    number,
                    spare_digest: self.spare_digest,
                    ..Rare::default()
                })
            }),
            spelling: self.spelling.compact(),
            pull_policy: self.pull_policy,
            is_split: self.is_split,
            is_selected: false,
            resolution,
            role,
            mark,
        })
    }

    fn judge(&self, role: Role, own: &[Repository]) -> Option<Resolution> {
        let text = self.spelling.as_str();
        // A digest alone would parse as the tag of an image called `sha256`.
        if text.is_empty() || text.starts_with("sha256:") {
            return None;
        }
        if variables::is_present(text) {
            return Some(Resolution::Unresolved("a variable or template decides it"));
        }
        if placeholder::is_anywhere(text) {
            return None;
        }
        let parsed = text.parse::<ImageRef>();
        let is_made_up =
            |image: &ImageRef| placeholder::is_in_docs(image, own.contains(&image.repository));
        match (parsed, self.unresolved) {
            (Ok(image), None) if role == Role::Doc && is_made_up(&image) => None,
            (_, Some(reason)) => Some(Resolution::Unresolved(reason)),
            (Ok(image), None) => Some(Resolution::Image(image)),
            (Err(error), None) => {
                (self.is_certain && role != Role::Doc).then_some(Resolution::Invalid(error))
            }
        }
    }

    /// The tag's line, starting at the name if that is written on the same line.
    fn natural_site<'a>(&self, documents: &dyn Fn(&str) -> Option<&'a Document>) -> Option<Spot> {
        let first = self.spelling.spots().next()?;
        let layout = Layout::of(self.spelling.as_str());
        let in_tag = layout
            .tag
            .or(layout.digest)
            .and_then(|range| self.spelling.origins(range).next());
        let tag = in_tag.as_ref().map_or(first, |(spot, _)| spot);
        let document = documents(&tag.path)?;
        let line = document.line_of(tag.start);
        let on_line = || {
            self.spelling
                .spots()
                .filter(|spot| spot.path == tag.path && document.line_of(spot.start) == line)
        };
        let start = on_line().map(|spot| spot.start).min()?;
        Some(Spot {
            path: tag.path.clone(),
            start,
            end: on_line().map(|spot| spot.end).max()?,
        })
    }

    fn number(&self) -> Option<Number> {
        let tag = Layout::of(self.spelling.as_str()).tag?;
        let tag = self.spelling.slice(tag);
        let plain = tag.pieces().filter(|(_, _, form)| *form == Form::Plain);
        plain.into_iter().find_map(|(written, _, _)| {
            let read_back = Some(number_read_back(written)?).filter(|_| !self.refuses_numbers);
            Some(Number {
                written: written.to_owned(),
                read_back,
            })
        })
    }
}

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

/// Orders by place, and keeps one of those that say the same in the same place.
pub fn sort_and_merge(occurrences: &mut Vec<Occurrence>) {
    fn key(found: &Occurrence) -> (&str, usize, usize, &str) {
        (
            &found.place.path,
            found.place.line,
            found.place.column,
            found.text(),
        )
    }
    occurrences.sort_by(|a, b| key(a).cmp(&key(b)));
    occurrences.dedup_by(|later, kept| key(later) == key(kept));
}
