//! What extractors hand in, and how it is judged and placed.

use super::heuristics::placeholder;
use super::occurrence::Rare;
use super::syntax::variables;
use super::{Number, Occurrence, PullPolicy, Resolution, Role};
use crate::image::{ImageRef, Layout, Repository};
use crate::source::{Document, Form, Spot, Traced};
use crate::yaml::number_read_back;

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
