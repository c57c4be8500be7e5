//! Reading what a change of version reaches beside the references, in the working tree or a commit.

use std::collections::BTreeSet;

use super::Checkout;
use super::fetcher::Fetcher;
use super::history::Past;
use super::scanner::Scanned;
use super::search;
use crate::config::{Component, Policy};
use crate::extract::versions::{Chart, Identity, ProjectUrls};
use crate::extract::{Files, Pin};
use crate::history::History;
use crate::plan::rewrite::{self, Followers, Request};
use crate::plan::{Mentions, Snapshot};
use crate::source::{Document, Store, TreePath};

/// One tree that has been scanned, with its past.
pub struct Versions<'a, T> {
    pub checkout: &'a Checkout,
    pub policy: &'a Policy,
    pub scanned: &'a Scanned,
    pub tree: &'a T,
    pub past: &'a Past,
}

impl<T: Store + Files> Versions<'_, T> {
    /// `pins` are the tree's references.
    pub fn mentions<'p>(&self, component: &Component, pins: &'p [Pin]) -> Mentions<'p> {
        // To each component, the others are strangers that may happen to have its numbers.
        let mut policy = self.policy.clone();
        policy.keep_components(|other| other.name == component.name);
        Mentions::new(pins, self.identity(pins, &policy), policy)
    }

    pub fn identity(&self, pins: &[Pin], policy: &Policy) -> Identity {
        let mut paths = self.checkout.hosted_paths();
        if paths.is_empty() {
            // Most projects name their images after their repository.
            paths.extend(
                policy
                    .images()
                    .map(|image| image.repository.path().to_owned()),
            );
        }
        let urls = ProjectUrls::new(paths, policy);
        Identity::new(urls, charts_in(self.scanned, self.tree), pins, policy)
    }

    /// The scanned files that hold `word`.
    pub fn holding(&self, word: &str) -> Vec<Document> {
        self.documents(&[word].into(), None)
    }

    /// The scanned files that hold any of `words`, or a place that moved in `history`.
    pub fn documents(&self, words: &BTreeSet<&str>, history: Option<&History>) -> Vec<Document> {
        let moving: BTreeSet<&TreePath> = history
            .iter()
            .flat_map(|history| history.moving_files())
            .collect();
        search::documents(self.tree, &self.scanned.paths, words, &moving)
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
        if request.preparation.is_none() && plan.bumps.is_empty() && plan.changes.is_empty() {
            return plan;
        }
        let components = self.policy.components();
        let followers: Vec<Followers> = components
            .iter()
            .map(|component| self.followers(component, request, &plan))
            .collect();
        let followed = fetcher
            .settle(snapshot, |snapshot| {
                rewrite::follow(&followers, request, &plan, snapshot)
            })
            .await;
        plan.extend(followed);

        let step = request
            .preparation
            .and_then(|release| release.chart_version.as_ref());
        for (component, Followers { mentions, .. }) in components.iter().zip(&followers) {
            let is_unbumped = |chart: &Chart| match self.past.of(component) {
                Some(history) => self.had_this_version(chart, history),
                None => !plan.changes.is_empty(),
            };
            let renumbered =
                rewrite::renumber(mentions, step, request, &plan, &is_unbumped, &|word| {
                    self.holding(word)
                });
            plan.extend(renumbered);
        }
        plan
    }

    /// The pins that may have to move with the images of `plan`.
    fn followers<'r>(
        &self,
        component: &Component,
        request: &Request<'r>,
        plan: &rewrite::Plan,
    ) -> Followers<'r> {
        let history = self.past.of(component);
        let bumps = plan.bumps.iter().filter(|bump| bump.concerns(component));
        let documents = self.documents(
            &bumps.map(|bump| bump.old.as_str()).collect(),
            history.filter(|_| request.preparation.is_some()),
        );
        let mentions = self.mentions(component, &request.inventory.pins);
        Followers::read(&documents, request, plan, component, mentions, history)
    }

    /// Whether `chart` had its version at the last release already.
    fn had_this_version(&self, chart: &Chart, history: &History) -> bool {
        let released = || {
            let bytes = self
                .checkout
                .git
                .as_ref()?
                .file_at(&history.releases.sampled.first()?.commit, &chart.file)?;
            Chart::read(&Document::new(&chart.file, &bytes)?, false)
        };
        released().is_some_and(|released| released.version == chart.version)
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
