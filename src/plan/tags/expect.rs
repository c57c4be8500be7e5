//! Whether the release that `--expect` names has arrived.

use crate::config::{OwnImage, Policy};
use crate::image::{Digest, ImageRef, Variant};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Goal, Snapshot};

pub struct Expected {
    pub goal: Goal,
    pub variant: Option<Variant>,
}

/// An image that the expected release has not reached.
pub struct Lacking {
    pub image: ImageRef,
    pub failure: Failure,
}

impl Expected {
    /// `None` unless `tag` is a version of some component.
    pub fn parse(tag: &str, policy: &Policy) -> Option<Self> {
        policy.components().iter().find_map(|component| {
            let split = component.split_variant(tag);
            Some(Self {
                goal: Goal::parse(split.base)?,
                variant: split.variant,
            })
        })
    }

    pub fn lacking(&self, policy: &Policy, snapshot: &Snapshot) -> Vec<Lacking> {
        let catalog = Catalog::new(snapshot);
        let mut lacking = Vec::new();
        for own in policy.images() {
            if let Err(failure) = self.look_up(own, &catalog) {
                let image = ImageRef {
                    repository: own.repository.clone(),
                    tag: self.spelled(self.goal.has_v).parse().ok(),
                    digest: None,
                };
                lacking.push(Lacking { image, failure });
            }
        }
        lacking
    }

    /// The tag list decides what is published, so it must show the release too.
    pub fn look_up(&self, image: OwnImage, catalog: &Catalog) -> Result<Digest, Failure> {
        let tags = catalog.snapshot.tags(image.repository)?;
        let spellings = [self.goal.has_v, !self.goal.has_v].map(|has_v| self.spelled(has_v));
        let listed = spellings.iter().find(|tag| tags.contains(*tag));
        let tag = listed
            .and_then(|tag| tag.parse().ok())
            .ok_or(Failure::Missing)?;
        catalog
            .snapshot
            .digest(&ImageRef::tagged(image.repository, &tag))
    }

    fn spelled(&self, has_v: bool) -> String {
        let goal = Goal {
            has_v,
            ..self.goal.clone()
        };
        format!("{goal}{}", Variant::suffix(self.variant.as_ref()))
    }
}
