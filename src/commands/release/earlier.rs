//! What earlier runs left for a base branch, and which of their edits to keep.

use std::collections::HashMap;

use super::proposal::{head_branch, is_generated, is_tagbuoy_commit};
use super::releaser::{BaseBranch, DeliveryError, Releaser};
use crate::commands::branches::Branch;
use crate::commands::scanner::Fingerprint;
use crate::extract::{Files, Pin};
use crate::forge::{PullRequest, PullState};
use crate::git::{Commit, CommitTree};
use crate::plan::Snapshot;
use crate::plan::rewrite::{Change, carry, merged_edits};
use crate::source::{Document, TreePath, decode};

pub struct EarlierProposal {
    /// The tip of `tagbuoy/<base>`.
    pub head: Option<Commit>,
    /// True if every commit of `head` has reached the base branch.
    pub is_merged: bool,
    pub pulls: Vec<PullRequest>,
}

impl EarlierProposal {
    /// Reads `tagbuoy/<base>` and its pull requests. Returns `None` if that branch is absent and not needed.
    pub async fn find(
        releaser: &Releaser<'_>,
        base: &Branch,
        is_needed: bool,
    ) -> Result<Option<Self>, DeliveryError> {
        let Releaser { git, branches, .. } = releaser;
        let name = head_branch(&base.name);
        let refs = match &branches.remote {
            Some(remote) if releaser.context.options.pushes() => remote,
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

    /// The head commit, if tagbuoy made it and it is neither merged nor declined.
    fn pending_head(&self) -> Option<&Commit> {
        let is_declined = self.open_pull().is_none() && self.head_ended_as(PullState::Closed);
        if self.is_merged || is_declined {
            return None;
        }
        self.head.as_ref().filter(|head| is_tagbuoy_commit(head))
    }
}

/// An earlier run's edits to images that this run does not own, as changes to the base's tip.
#[derive(Default)]
pub struct KeptEdits {
    pub changes: Vec<Change>,
    /// The fingerprints of the files that `changes` edit.
    pub fingerprints: HashMap<TreePath, Fingerprint>,
    /// True if the earlier commit holds these changes and nothing else.
    pub is_whole_commit: bool,
}

pub async fn carried(
    releaser: &Releaser<'_>,
    base: &BaseBranch<'_>,
    earlier: &EarlierProposal,
    snapshot: &mut Snapshot,
) -> Result<KeptEdits, DeliveryError> {
    let Releaser {
        context,
        git,
        objects,
        ..
    } = releaser;
    let Some(head @ Commit { id, parents, .. }) = earlier.pending_head() else {
        return Ok(KeptEdits::default());
    };
    let Some(parent) = parents.first() else {
        return Ok(KeptEdits::default());
    };
    git.fetch(context.checkout.remote(), &[parent])?;
    let before = CommitTree::open(git, objects, parent)?;
    let after = CommitTree::open(git, objects, id)?;

    let mut files = before.changed_in(&after);
    // A generator adds and moves lines, so its files cannot be read back as edits.
    files.retain(|file| base.tree.exists(file) && !is_generated(head, file));
    let mut proposed = Vec::new();
    for file in &files {
        proposed.extend(changes_to(file, &before, &after, base.tree).unwrap_or_default());
    }

    // This run's config may exclude those files.
    let rescanned = releaser.scanner.files(base.tree, &files);
    let pins: Vec<&Pin> = base.inventory.pins.iter().chain(&rescanned.pins).collect();
    let of_others =
        |snapshot: &Snapshot| carry::of_other_images(&proposed, &pins, context.policy, snapshot);
    let changes = context.fetcher.settle(snapshot, of_others).await;
    let is_whole_commit =
        !changes.is_empty() && merged_edits(changes.iter()) == merged_edits(proposed.iter());
    Ok(KeptEdits {
        changes,
        fingerprints: rescanned.fingerprints,
        is_whole_commit,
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
