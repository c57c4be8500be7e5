//! What a tree pulls.

use std::sync::Arc;

use super::Snapshot;
use super::catalog::Catalog;
use super::revision::Revision;
use crate::config::{Component, OwnImage, Policy};
use crate::extract::Pin;
use crate::image::{Channel, Exact, Line};
use crate::judge::{self, Verdict};

/// The references of the working tree or of one branch.
#[derive(Debug)]
pub struct Inventory {
    /// `None` for the working tree.
    pub branch: Option<Arc<str>>,
    pub revision: Revision,
    /// Sorted by place.
    pub pins: Vec<Pin>,
}

impl Inventory {
    /// The verdict on each pin. The config's paths may name a line: `line`, or else the tree's own.
    pub fn verdicts(&self, policy: &Policy, line: Option<Line>) -> Vec<Verdict> {
        let line = line.or_else(|| self.revision.release_line(policy));
        judge::all(&self.pins, &policy.on_line(line))
    }

    /// The release of `component` that this tree is to name next: its line's newest, or the one after
    /// that if an image names it already.
    pub fn next_release(
        &self,
        component: &Component,
        policy: &Policy,
        snapshot: &Snapshot,
    ) -> Option<Exact> {
        let (catalog, branch) = (Catalog::new(snapshot), self.revision.line(component).ok()?);
        let newest = |own: OwnImage| {
            let channel = Channel::minor(catalog.line_on(own, branch).ok()??, None);
            component
                .scheme
                .exact(catalog.newest(own, &channel).ok()??.tag.as_str())
        };
        let is_named = |own: &OwnImage| {
            let mut images = self.pins.iter().filter_map(Pin::image);
            images.any(|image| {
                policy
                    .promoted(&image.repository)
                    .unwrap_or(&image.repository)
                    == own.repository
            })
        };
        let own = policy
            .images()
            .filter(|own| own.component.name == component.name);
        let newest = own.filter(is_named).filter_map(newest).max()?;
        let mut named = self.pins.iter().filter(|pin| {
            pin.image()
                .is_some_and(|image| policy.is_ours(&image.repository))
        });
        if !named.any(|pin| {
            pin.tag().and_then(|tag| component.version_of(tag)).as_ref() == Some(&newest)
        }) {
            return Some(newest);
        }
        Exact::parse(&format!(
            "{}.{}",
            newest.line(),
            newest.version.patch.checked_add(1)?
        ))
    }
}
