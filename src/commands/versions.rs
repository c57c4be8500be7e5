//! Reading what a change of version reaches beside the references, in the working tree or a commit.

use std::collections::BTreeSet;

use super::Checkout;
use super::fetcher::Fetcher;
use super::scanner::{Scanned, Scanner};
use crate::config::Policy;
use crate::extract::versions::{Chart, Identity, ProjectUrls};
use crate::extract::{Files, Pin};
use crate::plan::Snapshot;
use crate::plan::rewrite::{self, Followers, Request};
use crate::source::{Document, Store, TreePath};

/// One tree that has been scanned.
pub struct Versions<'a, T> {
    pub checkout: &'a Checkout,
    pub policy: &'a Policy,
    pub scanner: &'a Scanner,
    pub scanned: &'a Scanned,
    pub tree: &'a T,
}

impl<T: Store + Files> Versions<'_, T> {
    pub fn identity(&self, pins: &[Pin]) -> Identity {
        let mut paths = self.checkout.hosted_paths();
        if paths.is_empty() {
            // Most projects name their images after their repository.
            paths.extend(
                self.policy
                    .images()
                    .map(|image| image.repository.path().to_owned()),
            );
        }
        let urls = ProjectUrls::new(paths, self.policy);
        Identity::new(urls, charts_in(self.scanned, self.tree), pins, self.policy)
    }

    /// The scanned files that hold any of `words`.
    pub fn holding(&self, words: &BTreeSet<&str>) -> Vec<Document> {
        let mut paths: Vec<&TreePath> = self.scanned.fingerprints.keys().collect();
        paths.sort();
        self.scanner.search(self.tree, &paths, words)
    }

    /// For each component, the pins that may have to move with the images of `plan`.
    pub fn followers<'r>(&self, request: &Request<'r>, plan: &rewrite::Plan) -> Vec<Followers<'r>> {
        if plan.bumps.is_empty() && plan.changes.is_empty() {
            return Vec::new();
        }
        let documents = self.holding(&plan.bumps.iter().map(|bump| bump.old.as_str()).collect());
        let mut followers = Vec::new();
        // To each component, the others are strangers that may happen to have its numbers.
        for component in self.policy.components() {
            let mut policy = self.policy.clone();
            policy.keep_components(|other| other.name == component.name);
            let identity = Versions {
                policy: &policy,
                ..*self
            }
            .identity(&request.inventory.pins);
            followers.push(Followers::read(
                &documents, request, plan, component, identity, &policy,
            ));
        }
        followers
    }

    /// Every edit that `request` comes to: those of the references, and all that follows them.
    pub async fn plan(
        &self,
        request: &Request<'_>,
        fetcher: &Fetcher,
        snapshot: &mut Snapshot,
    ) -> rewrite::Plan {
        let mut plan = fetcher
            .settle(snapshot, |snapshot| {
                rewrite::plan(request, self.policy, snapshot)
            })
            .await;
        let followers = self.followers(request, &plan);
        let followed = fetcher
            .settle(snapshot, |snapshot| {
                rewrite::follow(&followers, request, &plan, snapshot)
            })
            .await;
        plan.extend(followed);
        plan
    }
}

pub fn charts_in(scanned: &Scanned, tree: &dyn Files) -> Vec<Chart> {
    let read = |folder: &TreePath| {
        let file = folder.join("Chart.yaml");
        let document = Document::new(&file, &tree.read(&file)?)?;
        Chart::read(&document, tree.exists(&folder.join("Chart.lock")))
    };
    scanned.linked.charts.iter().filter_map(read).collect()
}
