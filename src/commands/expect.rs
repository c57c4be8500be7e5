//! `check --expect`: searching the whole tree for what a release has left behind.

use std::collections::BTreeSet;

use super::Context;
use super::git_tags::{GitTags, Unlearned};
use super::history::Present;
use super::scanner::Scanned;
use super::versions::Versions;
use crate::extract::versions::Sought;
use crate::finding::{Finding, Rule};
use crate::image::Exact;
use crate::plan::Snapshot;
use crate::plan::check::gate;
use crate::plan::tags::expect::Expected;

/// Tells the references of the working tree their past, and returns the findings on every other version in it.
pub async fn search(
    context: Context<'_>,
    release: &Expected,
    tags: &GitTags,
    scanned: &mut Scanned,
    snapshot: &mut Snapshot,
) -> Vec<Finding> {
    let (checkout, goal) = (context.checkout, &release.goal);
    let mut policy = context
        .policy
        .on_line(Some(goal.version.line()))
        .into_owned();
    policy.keep_components(|component| release.covers(component));
    let present = Present {
        checkout,
        policy: &policy,
        tags,
        store: &checkout.worktree,
        paths: &scanned.paths,
        commit: None,
    };
    let past = present.before(&goal.version, &mut scanned.pins);
    let versions = Versions {
        checkout,
        policy: &policy,
        scanned,
        tree: &checkout.worktree,
        past: &past,
    };

    let mut findings = Vec::from_iter(past.gap.as_ref().map(unverified));
    for component in policy.components() {
        let history = past.of(component);
        let previous: Vec<Exact> = match history {
            Some(history) => history
                .releases
                .previous(&goal.version)
                .into_iter()
                .chain(history.releases.last())
                .cloned()
                .collect(),
            None => Vec::from_iter(
                context
                    .fetcher
                    .settle(snapshot, |snapshot| {
                        gate::last_pushed(release, &policy, snapshot)
                    })
                    .await,
            ),
        };
        let words: BTreeSet<&str> = previous.iter().map(Exact::as_str).collect();
        let sought: Vec<Sought> = words
            .iter()
            .map(|old| Sought {
                old,
                new: &goal.version,
            })
            .collect();
        let mentions = versions.mentions(component, &scanned.pins);
        for document in versions.documents(&words, history) {
            let pins = mentions.read(&document, &sought, history, true);
            findings.extend(
                pins.iter()
                    .filter_map(|(pin, verdict)| gate::of_mention(pin, *verdict, goal, &previous)),
            );
        }
        if let Some(history) = history {
            findings.extend(gate::of_chores(&history.chores, |word| {
                versions.holding(word)
            }));
        }
    }
    findings
}

fn unverified(gap: &Unlearned) -> Finding {
    Finding::new(Rule::Unverified, gap.to_string()).with_help(Unlearned::REMEDY)
}
