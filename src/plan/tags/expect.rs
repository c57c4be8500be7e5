//! The release that a flag names, and whether it has arrived.

use crate::config::{Component, OwnImage, Policy};
use crate::image::{Digest, ImageRef, Variant};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Goal, Snapshot};

#[derive(Clone, Debug)]
pub struct Expected {
    pub goal: Goal,
    pub variant: Option<Variant>,
    /// The names of the components that it is a release of.
    components: Vec<String>,
}

pub enum Unexpected {
    NoVersion,
    /// It is no component's git tag, and several could have such a version.
    Ambiguous,
}

/// An image that the expected release has not reached.
pub struct Lacking {
    pub image: ImageRef,
    pub failure: Failure,
}

impl Expected {
    /// `text` is a git tag, or else the version of the only component.
    pub fn parse(text: &str, policy: &Policy) -> Result<Self, Unexpected> {
        let announced =
            |component: &Component| Self::of(&component.tag_of_git_tag(text)?, component);
        let mut readings = policy.components().iter().filter_map(announced);
        if let Some(mut first) = readings.next() {
            first
                .components
                .extend(readings.flat_map(|other| other.components));
            return Ok(first);
        }
        let plain = |component: &Component| Self::of(&component.scheme.spell(text), component);
        let mut readings = policy.components().iter().filter_map(plain);
        match (readings.next(), readings.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err(Unexpected::Ambiguous),
            (None, _) => Err(Unexpected::NoVersion),
        }
    }

    fn of(tag: &str, component: &Component) -> Option<Self> {
        let split = component.split_variant(tag);
        Some(Self {
            goal: Goal::parse(split.base, &component.scheme)?,
            variant: split.variant,
            components: vec![component.name.clone()],
        })
    }

    pub fn covers(&self, component: &Component) -> bool {
        self.components.contains(&component.name)
    }

    pub fn lacking(&self, policy: &Policy, snapshot: &Snapshot) -> Vec<Lacking> {
        let catalog = Catalog::new(snapshot);
        let variant = self.variant.as_ref();
        let mut lacking = Vec::new();
        for own in policy.images().filter(|own| self.covers(own.component)) {
            if let Err(failure) = self.look_up(own, variant, &catalog) {
                let image = ImageRef {
                    repository: own.repository.clone(),
                    tag: self.spelled(self.goal.has_v, variant).parse().ok(),
                    digest: None,
                };
                lacking.push(Lacking { image, failure });
            }
        }
        lacking
    }

    /// The tag list decides what is published, so it must show the release too.
    pub fn look_up(
        &self,
        image: OwnImage,
        variant: Option<&Variant>,
        catalog: &Catalog,
    ) -> Result<Digest, Failure> {
        catalog
            .snapshot
            .digest(&self.listed(image, variant, catalog)?)
    }

    /// The release as the tag list spells it.
    pub fn listed(
        &self,
        image: OwnImage,
        variant: Option<&Variant>,
        catalog: &Catalog,
    ) -> Result<ImageRef, Failure> {
        let tags = catalog.snapshot.tags(image.repository)?;
        let spellings =
            [self.goal.has_v, !self.goal.has_v].map(|has_v| self.spelled(has_v, variant));
        let listed = spellings.iter().find(|tag| tags.contains(*tag));
        let tag = listed
            .and_then(|tag| tag.parse().ok())
            .ok_or(Failure::Missing)?;
        Ok(ImageRef::tagged(image.repository, &tag))
    }

    pub fn is_withdrawn(&self, policy: &Policy) -> bool {
        let tag = self.spelled(self.goal.has_v, self.variant.as_ref());
        let mut components = policy.components().iter();
        components.any(|component| self.covers(component) && component.names_withdrawn(&tag))
    }

    fn spelled(&self, has_v: bool, variant: Option<&Variant>) -> String {
        let goal = Goal {
            has_v,
            ..self.goal.clone()
        };
        format!("{goal}{}", Variant::suffix(variant))
    }
}
