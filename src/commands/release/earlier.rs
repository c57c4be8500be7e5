//! What earlier runs left for a base branch, and which of their edits to keep.

use std::collections::HashMap;

use super::proposal::{head_of, is_ours};
use super::releaser::{Base, DeliveryError, Releaser};
use crate::commands::branches::Branch;
use crate::commands::scanner::Fingerprint;
use crate::extract::{Files, Occurrence};
use crate::forge::{PullRequest, PullState};
use crate::git::{Commit, CommitTree};
use crate::plan::Snapshot;
use crate::plan::rewrite::{Change, carry, merged_edits};
use crate::source::{Document, TreePath, decode};

pub struct Earlier {
    /// The tip of `tagbuoy/<base>`.
    pub head: Option<Commit>,
    /// All of its commits have reached the base.
    pub is_merged: bool,
    pub pulls: Vec<PullRequest>,
}

impl Earlier {
    /// `None` if there is no such branch, and none `is_needed`.
    pub async fn find(
        releaser: &Releaser<'_>,
        base: &Branch,
        is_needed: bool,
    ) -> Result<Option<Self>, DeliveryError> {
        let Releaser { git, branches, .. } = releaser;
        let name = head_of(&base.name);
        let refs = match &branches.remote {
            Some(remote) if releaser.options.pushes() => remote,
            _ => &branches.local,
        };
        let head = match refs.branches.get(&name) {
            Some(id) => Some(git.read_commit(id)?),
            None if is_needed => None,
            None => return Ok(None),
        };
        let pulls = match releaser.forge {
            Some(forge) => forge.pulls(&base.name, &name).await?,
            None => Vec::new(),
        };
        let mut earlier = Self {
            head,
            is_merged: false,
            pulls,
        };
        if let Some(head) = &earlier.head {
            earlier.is_merged =
                earlier.head_ended_as(PullState::Merged) || git.is_ancestor(&head.id, &base.commit);
        }
        Ok(Some(earlier))
    }

    pub fn open_pull(&self) -> Option<&PullRequest> {
        self.pulls.iter().find(|pull| pull.state == PullState::Open)
    }

    fn head_ended_as(&self, state: PullState) -> bool {
        let Some(head) = &self.head else { return false };
        self.pulls
            .iter()
            .any(|pull| pull.state == state && pull.head_commit == head.id)
    }

    /// The head, while it is a commit of ours that is still on offer.
    fn pending_head(&self) -> Option<&Commit> {
        let is_declined = self.open_pull().is_none() && self.head_ended_as(PullState::Closed);
        if self.is_merged || is_declined {
            return None;
        }
        self.head.as_ref().filter(|head| is_ours(head))
    }
}

/// The earlier edits that this run has no say on, as changes to the base's tip.
#[derive(Default)]
pub struct Carried {
    pub changes: Vec<Change>,
    /// Of the files that they are in.
    pub fingerprints: HashMap<TreePath, Fingerprint>,
    /// The earlier commit holds these and nothing else.
    pub is_all: bool,
}

pub async fn carried(
    releaser: &Releaser<'_>,
    base: &Base<'_>,
    earlier: &Earlier,
    snapshot: &mut Snapshot,
) -> Result<Carried, DeliveryError> {
    let Releaser {
        context,
        git,
        objects,
        ..
    } = releaser;
    let Some(Commit { id, parents, .. }) = earlier.pending_head() else {
        return Ok(Carried::default());
    };
    let Some(parent) = parents.first() else {
        return Ok(Carried::default());
    };
    git.fetch(context.checkout.remote(), &[parent])?;
    let before = CommitTree::open(git, objects, parent)?;
    let after = CommitTree::open(git, objects, id)?;

    let mut files = before.changed_in(&after);
    files.retain(|file| base.tree.exists(file));
    let mut proposed = Vec::new();
    for file in &files {
        proposed.extend(changes_to(file, &before, &after, base.tree).unwrap_or_default());
    }

    // This run's config may exclude those files.
    let rescanned = releaser.scanner.files(base.tree, &files);
    let occurrences: Vec<&Occurrence> = base
        .inventory
        .occurrences
        .iter()
        .chain(&rescanned.occurrences)
        .collect();
    let of_others = |snapshot: &Snapshot| {
        carry::of_other_images(&proposed, &occurrences, context.policy, snapshot)
    };
    let changes = context.fetcher.settle(snapshot, of_others).await;
    let is_all =
        !changes.is_empty() && merged_edits(changes.iter()) == merged_edits(proposed.iter());
    Ok(Carried {
        changes,
        fingerprints: rescanned.fingerprints,
        is_all,
    })
}

fn changes_to(
    file: &TreePath,
    before: &CommitTree,
    after: &CommitTree,
    now: &CommitTree,
) -> Option<Vec<Change>> {
    let text = |tree: &CommitTree| decode(&tree.read(file)?);
    let now = Document::new(file, &now.read(file)?)?;
    Some(carry::earlier_changes(&text(before)?, &text(after)?, &now))
}
