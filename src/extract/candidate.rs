//! What readers hand in, and how it becomes a pin.

use super::classify::FileKind;
use super::lex::variables;
use super::pin::{
    Details, Number, Pin, PullPolicy, ReferenceKind, Renaming, Resolution, Supply, Use,
};
use crate::image::{Constraint, ImageRef, Layout, chart_version};
use crate::source::{Document, Form, Mark, Spot, Traced, TreePath};
use crate::yaml::number_read_back;

pub const RANGE: &str = "a range of versions picks the newest that fits";
pub const EMPTY_TAG: &str = "the tag is empty, and what a template makes of that is not known";
pub const TAG_FROM_ELSEWHERE: &str = "a template or an operator supplies the tag";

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
    /// Helm has printed a mistake into it, so nothing will be filled in later.
    Misprinted,
}

/// Text that a reader takes for a reference, with what the context says about it.
///
/// A reader need not validate it. [`finish`](Self::finish) parses it, and finds its place and its
/// marker comments, in one way for every syntax.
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
    /// What pulls it, if several share that line, as the services that merge one anchor do.
    pub used_by: Option<Spot>,
    /// See [`Pin::subject`]. The first piece of the spelling, unless it is set.
    pub subject: Option<Spot>,
    /// See [`Details::spare_digest`].
    pub spare_digest: Option<Spot>,
    pub pull_policy: PullPolicy,
    /// See [`Pin::is_split`].
    pub is_split: bool,
    pub renaming: Renaming,
    /// The tool that reads it fails on a tag that YAML takes for a number.
    pub refuses_numbers: bool,
    pub supply: Option<Supply>,
    pub kind: ReferenceKind,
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

    /// The reference that the parts spell together.
    pub fn joined(name: &Traced, tag: Option<&Traced>, digest: Option<&Traced>) -> Self {
        let mut spelling = name.clone();
        if let Some(tag) = tag {
            let is_digest = tag.as_str().starts_with('@');
            spelling = spelling.joined(if is_digest { "" } else { ":" }, tag);
        }
        if let Some(digest) = digest {
            let has_algorithm = digest.as_str().contains(':');
            spelling = spelling.joined(if has_algorithm { "@" } else { "@sha256:" }, digest);
        }
        Self {
            is_split: true,
            subject: name.spots().last().cloned(),
            ..Self::certain(&spelling)
        }
    }

    /// A tag that is set for an image whose name is not.
    pub fn lone_tag(tag: &Traced) -> Self {
        Self {
            is_split: true,
            unresolved: Some("other values supply the repository"),
            ..Self::possible(tag)
        }
    }

    /// A chart or an artifact at `version`, which may be a range.
    pub fn versioned(name: &Traced, version: &Traced, artifact: ReferenceKind) -> Self {
        let text = version.as_str();
        // In a registry, whatever Helm can read as one version is the tag itself, even `1.2`.
        let is_range = chart_version(text).is_none()
            && (artifact == ReferenceKind::Chart || Constraint::parse(text).is_some());
        let mut candidate = if text.starts_with("sha256:") {
            Self::joined(name, None, Some(version))
        } else if text.starts_with(['$', '{']) || (text.starts_with('<') && text.ends_with('>')) {
            Self {
                unresolved: Some("a variable or template decides its version"),
                ..Self::possible(name)
            }
        } else if is_range {
            Self {
                unresolved: Some(RANGE),
                ..Self::possible(name)
            }
        } else if let Some((release, build)) = text.split_once('+') {
            // No tag may hold a `+`, so Helm stores it as `_`.
            let tag = version.part(release).joined("_", &version.part(build));
            Self::joined(name, Some(&tag.with_form(Form::Fixed)), None)
        } else {
            Self::joined(name, Some(version), None)
        };
        candidate.kind = artifact;
        candidate.confidence = Confidence::Possible;
        candidate
    }

    /// `None` for a look-alike, and for text that no file has a part in.
    pub fn finish(
        self,
        kind_of: &dyn Fn(&TreePath) -> FileKind,
        documents: DocumentLookup,
    ) -> Option<Pin> {
        let resolution = self.resolution()?;
        let site = self.reported_site(documents)?;
        let document = documents(&site.path)?;
        let file = kind_of(&site.path);
        let user = self.used_by.as_ref().or(self.used_at.as_ref());
        let used = user.and_then(|spot| {
            Some(Use {
                line: documents(&spot.path)?.line_of(spot.start),
                number: 0,
                file: spot.path.clone(),
            })
        });
        let mut pin = Pin {
            mark: self.mark(&site, documents),
            details: self.details(is_key(document, &site, file)),
            pull_policy: self.pull_policy,
            is_split: self.is_split,
            renaming: self.renaming.max(self.renaming_in(document)),
            supply: self.supply,
            kind: self.kind,
            subject: self.subject.or_else(|| self.spelling.first_spot().cloned()),
            ..Pin::new(
                self.spelling.compact(),
                resolution,
                document.place(site.range()),
                file,
            )
        };
        if let Some(used) = used
            && (used.line != pin.place.line || used.file != pin.place.path)
        {
            pin.details_mut().uses.insert(used);
        }
        Some(pin)
    }

    fn resolution(&self) -> Option<Resolution> {
        let text = self.spelling.as_str();
        let is_pulled = self.confidence != Confidence::Possible;
        if text.is_empty() {
            return None;
        }
        // It would parse as the tag of an image called `sha256`.
        if text.starts_with("sha256:") {
            return (is_pulled || self.unresolved.is_some())
                .then_some(Resolution::Unresolved("a digest alone names no repository"));
        }
        if variables::is_present(text) && self.confidence != Confidence::Misprinted {
            return Some(Resolution::Unresolved("a variable or template decides it"));
        }
        if let Some(reason) = self.unresolved {
            return Some(Resolution::Unresolved(reason));
        }
        match text.parse::<ImageRef>() {
            Ok(image) => Some(Resolution::Image(image)),
            Err(error) => is_pulled.then_some(Resolution::Invalid(error)),
        }
    }

    /// A variable before the name that is empty today is there to hold a registry.
    fn renaming_in(&self, document: &Document) -> Renaming {
        let start = self
            .spelling
            .first_spot()
            .filter(|spot| spot.path == document.path);
        match start.and_then(|spot| document.text.as_str().get(..spot.start)) {
            Some(before) if before.ends_with('}') => Renaming::WithinHost,
            _ => Renaming::Free,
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

    fn details(&self, is_key: bool) -> Option<Box<Details>> {
        let number = self.number();
        if number.is_none() && self.spare_digest.is_none() && !is_key {
            return None;
        }
        Some(Box::new(Details {
            number,
            is_key,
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

/// Whether a `:` or `=` follows `site` as it follows a map's key. In a doc, a sentence may end with a colon.
fn is_key(document: &Document, site: &Spot, file: FileKind) -> bool {
    let Some((before, after)) = document.text.as_str().split_at_checked(site.end) else {
        return false;
    };
    let is_quoted = after.starts_with(['"', '\'']);
    let after = after.trim_start_matches(['"', '\'', ' ']);
    let opens_line = || {
        before
            .get(..site.start)
            .is_some_and(|above| above.trim_end_matches(' ').ends_with('\n'))
    };
    (after.starts_with(':') || (is_quoted && after.starts_with('=')))
        && (!file.is_doc() || is_quoted || opens_line())
}
