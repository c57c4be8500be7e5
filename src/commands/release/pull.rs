//! Keeping a base's pull request in step with `tagbuoy/<base>`.

use super::earlier::EarlierProposal;
use super::proposal::{Coverage, Proposal, WITHDRAWN, head_branch, is_tagbuoy_commit};
use super::releaser::Releaser;
use crate::commands::branches::Branch;
use crate::forge::{Forge, ForgeError, NewPullRequest, PullRequest, PullState};
use crate::report::{Action, PullRequestRow};

pub struct PullUpdate<'a> {
    pub releaser: &'a Releaser<'a>,
    pub branch: &'a Branch,
    pub earlier: &'a EarlierProposal,
    pub proposal: &'a Proposal,
}

impl PullUpdate<'_> {
    /// Opens or updates the pull request. `pushed` is what this run did to its head branch.
    pub async fn propose(
        &self,
        pushed: Action,
        row: &mut Option<PullRequestRow>,
    ) -> Result<(), ForgeError> {
        let Some(forge) = self.releaser.forge else {
            return Ok(());
        };
        let open = self.earlier.open_pull();
        if pushed == Action::Skipped {
            *row = self.releaser.pull_row(self.branch, open, Action::Skipped);
            return Ok(());
        }
        let (pull, mut action) = match open {
            Some(pull) if pushed == Action::Unchanged => (pull.clone(), Action::Unchanged),
            // Another run may have written the body between our look at it and our push.
            Some(pull) => (
                self.open_now(forge).await?.unwrap_or(pull.clone()),
                Action::Updated,
            ),
            None => self.open(forge).await?,
        };
        if action != Action::Created && !self.proposal.is_in_body_of(&pull) {
            forge
                .update(&pull, self.proposal.title_for(&pull), &self.proposal.body)
                .await?;
            action = Action::Updated;
        }
        *row = self.releaser.pull_row(self.branch, Some(&pull), action);

        let labels = &self.releaser.context.policy.pull_request.labels;
        let has = |label: &String| {
            pull.labels
                .iter()
                .any(|own| own.eq_ignore_ascii_case(label))
        };
        if !labels.iter().all(has) {
            forge.label(&pull, labels).await?;
        }
        Ok(())
    }

    async fn open(&self, forge: &Forge) -> Result<(PullRequest, Action), ForgeError> {
        let new = NewPullRequest {
            base: &self.branch.name,
            head: &head_branch(&self.branch.name),
            title: &self.proposal.title,
            body: &self.proposal.body,
            is_draft: self.releaser.context.policy.pull_request.draft,
        };
        match forge.open(&new).await {
            Ok(pull) => Ok((pull, Action::Created)),
            // Another run may have opened it meanwhile.
            Err(error @ ForgeError::Invalid(_)) => {
                Ok((self.open_now(forge).await?.ok_or(error)?, Action::Unchanged))
            }
            Err(error) => Err(error),
        }
    }

    async fn open_now(&self, forge: &Forge) -> Result<Option<PullRequest>, ForgeError> {
        let base = &self.branch.name;
        let mut pulls = forge.pulls(base, &head_branch(base)).await?.into_iter();
        Ok(pulls.find(|pull| pull.state == PullState::Open))
    }

    /// Closes a pull request that the base no longer needs.
    pub async fn withdraw(&self, row: &mut Option<PullRequestRow>) -> Result<(), ForgeError> {
        let (Some(forge), Some(pull)) = (self.releaser.forge, self.earlier.open_pull()) else {
            return Ok(());
        };
        // Keep the pull request open if a person, or a run with a newer release, has committed since.
        let is_as_seen = self
            .earlier
            .head
            .as_ref()
            .is_some_and(|head| is_tagbuoy_commit(head) && head.id == pull.head_commit);
        let mut action = Action::Skipped;
        if is_as_seen && self.proposal.coverage == Coverage::Whole {
            forge.close(pull, WITHDRAWN).await?;
            action = Action::Closed;
        }
        *row = self.releaser.pull_row(self.branch, Some(pull), action);
        Ok(())
    }
}
