//! A reference as one place in the project names it.

use super::Role;
use crate::image::{ImageRef, NameError};
use crate::source::{Mark, Place, Spot, Traced};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    Image(ImageRef),
    /// Something outside the text decides it, for this reason.
    Unresolved(&'static str),
    Invalid(NameError),
}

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

/// An unquoted tag that YAML reads as a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    pub written: String,
    /// `None` where the reader refuses a number, as kustomize does.
    pub read_back: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The whole reference, put together from wherever its parts are written.
    pub spelling: Traced,
    pub resolution: Resolution,
    pub place: Place,
    pub role: Role,
    pub mark: Option<Mark>,
    pub pull_policy: PullPolicy,
    /// The parts lie under separate keys, so a tag cannot be appended to the name.
    pub is_split: bool,
    /// A kustomization selects this by name, so renaming it would undo that override.
    pub is_selected: bool,
    /// Where the name is written; it identifies the reference when a chart or overlay replaces it.
    pub subject: Option<Spot>,
    pub rare: Option<Box<Rare>>,
}

/// What few occurrences have, kept apart so that large scans stay small.
#[derive(Clone, Debug, Default)]
pub struct Rare {
    pub number: Option<Number>,
    /// The inside of an empty `digest: ""`.
    pub spare_digest: Option<Spot>,
    /// A digest beside the tag that the chart is not using now, and that must not be left behind.
    pub idle_digest: Option<Traced>,
    /// The `appVersion` that supplies the tag.
    pub app_version: Option<Place>,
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
        self.rare.as_ref()?.number.as_ref()
    }

    pub fn spare_digest(&self) -> Option<&Spot> {
        self.rare.as_ref()?.spare_digest.as_ref()
    }

    pub fn idle_digest(&self) -> Option<&Traced> {
        self.rare.as_ref()?.idle_digest.as_ref()
    }

    pub fn app_version(&self) -> Option<&Place> {
        self.rare.as_ref()?.app_version.as_ref()
    }

    /// A reference that only a renderer's output shows, reported at `place` in its source.
    pub fn rendered_at(self, place: &Place) -> Self {
        Self {
            spelling: self.text().into(),
            place: place.clone(),
            subject: None,
            rare: None,
            ..self
        }
    }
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
