//! What extractors hand in, and how it is judged and placed.

use super::helm;
use super::heuristics::placeholder;
use super::occurrence::Details;
use super::syntax::variables;
use super::{Artifact, Local, Number, Occurrence, PullPolicy, Resolution, Role};
use crate::image::{ImageRef, Layout, Repository};
use crate::source::{Document, Form, Mark, Spot, Traced, TreePath};
use crate::yaml::number_read_back;

/// Gives the document of each file that a candidate has a piece in.
pub type DocumentLookup<'a, 'd> = &'a dyn Fn(&TreePath) -> Option<&'d Document>;

/// How sure the context makes us that some text is pulled as an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Confidence {
    /// If it is malformed, it was a look-alike.
    #[default]
    Possible,
    /// If it is malformed, that is a fault to report.
    Certain,
    /// It is a workload's container, so it cannot even be a pattern.
    Container,
    /// Helm has printed it, so nothing will be filled in later.
    Rendered,
}

/// Text that an extractor takes for a reference, with what the context says about it.
///
/// An extractor need not validate it. [`finish`](Self::finish) parses it, drops placeholders and
/// look-alikes, and finds its place and its marker comments, in one way for every syntax.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub spelling: Traced,
    pub confidence: Confidence,
    /// Why the text is not all of the reference, even if it parses as one.
    pub unresolved: Option<&'static str>,
    /// Where to report it, if not where its tag is written.
    pub site: Option<Spot>,
    /// The line that uses it, if that is elsewhere: a comment there covers it too.
    pub used_at: Option<Spot>,
    /// See [`Occurrence::subject`]. The first piece of the spelling, unless it is set.
    pub subject: Option<Spot>,
    /// See [`Details::spare_digest`].
    pub spare_digest: Option<Spot>,
    pub pull_policy: PullPolicy,
    /// See [`Occurrence::is_split`].
    pub is_split: bool,
    /// The tool that reads it fails on a tag that YAML takes for a number.
    pub refuses_numbers: bool,
    pub local: Option<Local>,
    pub artifact: Artifact,
}

impl Candidate {
    /// Text that counts only if it turns out to be a reference.
    pub fn possible(spelling: &Traced) -> Self {
        Self {
            spelling: variables::with_defaults(spelling.trimmed()),
            ..Self::default()
        }
    }

    /// Text that the context says is pulled.
    pub fn certain(spelling: &Traced) -> Self {
        Self {
            confidence: Confidence::Certain,
            ..Self::possible(spelling)
        }
    }

    /// `None` for a look-alike, and for text that no file has a part in.
    pub fn finish(
        self,
        role: Role,
        own: &[Repository],
        documents: DocumentLookup,
    ) -> Option<Occurrence> {
        let resolution = self.resolution(role, own)?;
        let site = self.reported_site(documents)?;
        let place = documents(&site.path)?.place(site.range());
        let mark = self.mark(&site, documents);
        let details = self.details();
        let subject = self.subject.or_else(|| self.spelling.first_spot().cloned());
        Some(Occurrence {
            spelling: self.spelling.compact(),
            resolution,
            place,
            role,
            mark,
            pull_policy: self.pull_policy,
            is_split: self.is_split,
            is_selected: false,
            local: self.local,
            artifact: self.artifact,
            subject,
            details,
        })
    }

    fn resolution(&self, role: Role, own: &[Repository]) -> Option<Resolution> {
        let text = self.spelling.as_str();
        // A digest alone would parse as the tag of an image called `sha256`.
        if text.is_empty() || text.starts_with("sha256:") {
            return None;
        }
        if self.confidence == Confidence::Rendered && helm::is_misprint(text) {
            return text.parse::<ImageRef>().err().map(Resolution::Invalid);
        }
        if self.confidence == Confidence::Container
            && role != Role::Doc
            && placeholder::is_slip(text)
        {
            return text.parse::<ImageRef>().err().map(Resolution::Invalid);
        }
        if variables::is_present(text) {
            return Some(Resolution::Unresolved("a variable or template decides it"));
        }
        if placeholder::is_anywhere(text) {
            return None;
        }
        if let Some(reason) = self.unresolved {
            return Some(Resolution::Unresolved(reason));
        }
        match text.parse::<ImageRef>() {
            Ok(image) if role == Role::Doc && placeholder::is_in_docs(&image, own) => None,
            Ok(image) => Some(Resolution::Image(image)),
            Err(_) if role == Role::Doc || self.confidence == Confidence::Possible => None,
            Err(error) => Some(Resolution::Invalid(error)),
        }
    }

    fn reported_site(&self, documents: DocumentLookup) -> Option<Spot> {
        self.site
            .clone()
            .or_else(|| self.tag_line(documents))
            .or_else(|| self.used_at.clone())
    }

    /// All of the spelling that is written on the tag's line.
    fn tag_line(&self, documents: DocumentLookup) -> Option<Spot> {
        let mut site = self.version_spot()?;
        let document = documents(&site.path)?;
        let line = document.line_of(site.start);
        let mut on_line = self
            .spelling
            .spots()
            .filter(|spot| spot.path == site.path && document.line_of(spot.start) == line);
        let mut range = on_line.next()?.range();
        for spot in on_line {
            range = range.start.min(spot.start)..range.end.max(spot.end);
        }
        site.start = range.start;
        site.end = range.end;
        Some(site)
    }

    /// Where the tag is written, or else the digest, or else the start of the name.
    fn version_spot(&self) -> Option<Spot> {
        let layout = Layout::of(self.spelling.as_str());
        if let Some(version) = layout.tag.or(layout.digest)
            && let Some((spot, _)) = self.spelling.origins(version).next()
        {
            return Some(spot);
        }
        self.spelling.first_spot().cloned()
    }

    /// A comment on any line that has a part in the reference covers all of it.
    fn mark(&self, site: &Spot, documents: DocumentLookup) -> Option<Mark> {
        let spots = self.spelling.spots().chain([site]).chain(&self.used_at);
        spots
            .filter_map(|spot| documents(&spot.path)?.mark_at(spot.start))
            .max()
    }

    fn details(&self) -> Option<Box<Details>> {
        let number = self.number();
        if number.is_none() && self.spare_digest.is_none() {
            return None;
        }
        Some(Box::new(Details {
            number,
            spare_digest: self.spare_digest.clone(),
            ..Details::default()
        }))
    }

    fn number(&self) -> Option<Number> {
        let tag = Layout::of(self.spelling.as_str()).tag?;
        let tag = self.spelling.slice(tag);
        let plain = tag.pieces().filter(|(.., form)| *form == Form::Plain);
        let numbers = plain.filter_map(|(written, ..)| Some((written, number_read_back(written)?)));
        // Of several, one that reads back changed matters most.
        let (written, read_back) =
            numbers.min_by_key(|(written, read_back)| written == read_back)?;
        Some(Number {
            written: written.to_owned(),
            read_back: (!self.refuses_numbers).then_some(read_back),
        })
    }
}
