//! Whether the release that `--expect` names has arrived.

use crate::config::{OwnImage, Policy};
use crate::finding::Finding;
use crate::image::{Digest, ImageRef, Release, Variant};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Snapshot};

pub struct Expected {
    release: Release,
    variant: Option<Variant>,
}

impl Expected {
    /// `None` unless `tag` is a release of some component.
    pub fn parse(tag: &str, policy: &Policy) -> Option<Self> {
        policy.components().iter().find_map(|component| {
            let variant = component.split_variant(tag).variant;
            let release = Release::parse(tag, variant.as_ref())?;
            Some(Self { release, variant })
        })
    }

    /// A finding for each own image that does not have it yet.
    pub fn lacking(&self, policy: &Policy, snapshot: &Snapshot) -> Vec<Finding> {
        let catalog = Catalog::new(snapshot);
        let mut findings = Vec::new();
        for image in policy.images() {
            let Err(failure) = self.look_up(image, &catalog) else {
                continue;
            };
            let mut finding =
                failure.finding(&ImageRef::tagged(image.repository, &self.release.tag));
            if failure == Failure::Missing {
                finding = finding.with_help(
                    "nothing was published; look at its build, or give it longer with `--wait`",
                );
            }
            findings.push(finding.refusing());
        }
        findings
    }

    /// The tag list decides what is published, so it must show the release too.
    fn look_up(&self, image: OwnImage, catalog: &Catalog) -> Result<Digest, Failure> {
        let releases = catalog.releases(image.repository, self.variant.as_ref())?;
        let listed = releases
            .iter()
            .rfind(|release| release.version == self.release.version)
            .ok_or(Failure::Missing)?;
        catalog
            .snapshot
            .digest(&ImageRef::tagged(image.repository, &listed.tag))
    }
}
