//! A reference as one place in the project names it.

use std::cmp::Ordering;

use super::Role;
use crate::image::{ImageRef, NameError};
use crate::source::{Mark, Place, Spot, Traced};

/// What the text of an occurrence amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    Image(ImageRef),
    /// Something outside the text decides it, for this reason.
    Unresolved(&'static str),
    /// It is surely meant as a reference, and is malformed.
    Invalid(NameError),
}

/// Whether a node that already has the tag asks the registry again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PullPolicy {
    /// `Always`, or not known.
    #[default]
    Other,
    /// `IfNotPresent`, written.
    Cached,
    /// A Kubernetes container with no policy, which caches any tag but `latest`.
    Defaulted,
    Never,
}

impl PullPolicy {
    pub(super) fn written(policy: &str) -> Self {
        match policy {
            "IfNotPresent" => Self::Cached,
            "Never" => Self::Never,
            _ => Self::Other,
        }
    }
}

/// What a reference must lead to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Artifact {
    #[default]
    Image,
    Chart,
    Any,
}

/// Why the project's own files show that no registry need have an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    Built,
    /// It is pulled if it exists, and built if not.
    Buildable,
    Replaced,
}

/// What else is made from the variable that holds a tag. A later one allows fewer edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OtherUse {
    /// A name or a label, which cannot hold a digest.
    Name,
    /// It needs an exact release too.
    Url,
    /// Another project's image, which was not resolved and so cannot be verified.
    Image,
}

/// An unquoted tag that YAML reads as a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    pub written: String,
    /// `None` where the reader refuses a number, as kustomize does.
    pub read_back: Option<String>,
}

/// One use of an image in the project.
///
/// `place` is only where it is reported. Its parts may be written on other lines and in other
/// files, and be shared with other occurrences, so an edit goes through `spelling`, and can change
/// more occurrences than this one.
#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The whole reference, put together from wherever its parts are written.
    pub spelling: Traced,
    pub resolution: Resolution,
    pub place: Place,
    /// That of the file which holds it.
    pub role: Role,
    /// What a marker comment on any of its lines says.
    pub mark: Option<Mark>,
    pub pull_policy: PullPolicy,
    /// The parts lie under separate keys, so a tag cannot be appended to the name.
    pub is_split: bool,
    /// A kustomization selects this by name, so renaming it would undo that override.
    pub is_selected: bool,
    pub local: Option<Local>,
    pub artifact: Artifact,
    /// Where the name is written. A chart or an overlay that replaces this finds it by that.
    pub subject: Option<Spot>,
    pub details: Option<Box<Details>>,
}

/// What few occurrences have, kept apart so that large scans stay small.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub number: Option<Number>,
    /// The inside of an empty `digest: ""`.
    pub spare_digest: Option<Spot>,
    /// A digest beside the tag that the chart is not using now, and that must not be left behind.
    pub idle_digest: Option<Traced>,
    /// The `appVersion` that supplies the tag.
    pub app_version: Option<Place>,
    /// Known for own images alone.
    pub other_use: Option<OtherUse>,
    /// It is one of several releases that its file offers, each under its version.
    pub is_in_catalogue: bool,
    /// It lies outside the files that are read, and one of those deploys it.
    pub is_inherited: bool,
}

impl Occurrence {
    pub fn text(&self) -> &str {
        self.spelling.as_str()
    }

    pub fn image(&self) -> Option<&ImageRef> {
        match &self.resolution {
            Resolution::Image(image) => Some(image),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<&Number> {
        self.details.as_ref()?.number.as_ref()
    }

    pub fn spare_digest(&self) -> Option<&Spot> {
        self.details.as_ref()?.spare_digest.as_ref()
    }

    pub fn idle_digest(&self) -> Option<&Traced> {
        self.details.as_ref()?.idle_digest.as_ref()
    }

    pub fn app_version(&self) -> Option<&Place> {
        self.details.as_ref()?.app_version.as_ref()
    }

    pub fn other_use(&self) -> Option<OtherUse> {
        self.details.as_ref()?.other_use
    }

    /// Whether its tag must name an exact release, as `appVersion` and a part of a URL must.
    pub fn needs_release(&self) -> bool {
        self.app_version().is_some() || self.other_use() >= Some(OtherUse::Url)
    }

    pub fn is_in_catalogue(&self) -> bool {
        self.details
            .as_ref()
            .is_some_and(|details| details.is_in_catalogue)
    }

    pub fn is_inherited(&self) -> bool {
        self.details
            .as_ref()
            .is_some_and(|details| details.is_inherited)
    }

    /// A reference that only a renderer's output shows, reported at `place` in its source.
    pub fn rendered_at(self, place: &Place) -> Self {
        Self {
            spelling: self.text().into(),
            place: place.clone(),
            subject: None,
            details: None,
            ..self
        }
    }
}

/// Orders by place, and keeps one of those that say the same in the same place.
pub fn sort_and_merge(occurrences: &mut Vec<Occurrence>) {
    occurrences.sort_by(by_place_and_text);
    occurrences.dedup_by(|later, kept| by_place_and_text(later, kept).is_eq());
}

fn by_place_and_text(a: &Occurrence, b: &Occurrence) -> Ordering {
    Ord::cmp(&a.place.path, &b.place.path)
        .then(a.place.line.cmp(&b.place.line))
        .then(a.place.column.cmp(&b.place.column))
        .then_with(|| a.text().cmp(b.text()))
}
