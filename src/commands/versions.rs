//! Reading what a change of version reaches beside the references, in the working tree or a commit.

use std::collections::BTreeSet;

use super::Checkout;
use super::fetcher::Fetcher;
use super::scanner::{Scanned, Scanner};
use crate::config::Policy;
use crate::extract::{Files, Occurrence};

use crate::plan::Snapshot;
use crate::plan::rewrite::{self, Request};
use crate::plan::versions::{self, Chart, Homes, Identity, charts};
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
    pub fn identity(&self, occurrences: &[Occurrence]) -> Identity {
        let mut paths = self.checkout.hosted_paths();
        if paths.is_empty() {
            // Most projects name their images after their repository.
            paths.extend(
                self.policy
                    .images()
                    .map(|image| image.repository.path().to_owned()),
            );
        }
        let homes = Homes::new(paths, self.policy);

        let all = charts_in(self.scanned, self.tree);
        let mut other_charts: Vec<String> = all.iter().map(|chart| chart.name.clone()).collect();
        let own = charts::own(all, occurrences, &homes, self.policy);
        other_charts.retain(|name| own.iter().all(|chart| chart.name != *name));
        Identity {
            homes,
            charts: own,
            other_charts,
        }
    }

    /// The scanned files that hold any of `words`.
    pub fn holding(&self, words: &BTreeSet<&str>) -> Vec<Document> {
        let mut paths: Vec<&TreePath> = self.scanned.fingerprints.keys().collect();
        paths.sort();
        self.scanner.search(self.tree, &paths, words)
    }

    /// Adds to `plan` whatever has to move with its images.
    pub fn follow(&self, request: &Request, plan: &mut rewrite::Plan) {
        if plan.bumps.is_empty() && plan.changes.is_empty() {
            return;
        }
        let documents = self.holding(&plan.bumps.iter().map(|bump| bump.old.as_str()).collect());
        let mut followed = versions::Plan::default();
        // To each component, the others are strangers that may happen to have its numbers.
        for component in self.policy.components() {
            let mut policy = self.policy.clone();
            policy.keep_components(|other| other.name == component.name);
            let mut bumps = plan.bumps.clone();
            bumps.retain(|bump| bump.concerns(component));
            let identity = Versions {
                policy: &policy,
                ..*self
            }
            .identity(&request.inventory.occurrences);
            followed.merge(versions::plan(
                request,
                &bumps,
                &plan.changes,
                &documents,
                &identity,
                &policy,
            ));
        }
        plan.changes.extend(followed.changes);
        plan.changes.sort_by(|a, b| a.place.cmp(&b.place));
        plan.left.extend(followed.left);
        plan.left.sort_by(|a, b| a.place.cmp(&b.place));
        plan.notes.extend(followed.notes);
    }
}

/// Takes out of `plan` the pins of own charts that would come to name a version that is not pushed.
pub async fn leave_unpushed(
    request: &Request<'_>,
    plan: &mut rewrite::Plan,
    fetcher: &Fetcher,
    snapshot: &mut Snapshot,
) {
    let held = fetcher
        .settle(snapshot, |snapshot| {
            versions::unconfirmed(request, &plan.changes, snapshot)
        })
        .await;
    plan.changes
        .retain(|change| held.iter().all(|left| left.place != change.place));
    plan.left.extend(held);
    plan.left.sort_by(|a, b| a.place.cmp(&b.place));
}

pub fn charts_in(scanned: &Scanned, tree: &dyn Files) -> Vec<Chart> {
    let read = |folder: &TreePath| {
        let file = folder.join("Chart.yaml");
        let document = Document::new(&file, &tree.read(&file)?)?;
        Chart::read(&document, tree.exists(&folder.join("Chart.lock")))
    };
    scanned.linked.charts.iter().filter_map(read).collect()
}
