//! Keeping one branch's pull request in step with `tagbuoy/<base>`.

use http::StatusCode;

use super::branch::Delivery;
use super::proposal::{Commit, PullRequest};
use crate::forge::{ForgeError, GitHub};
use crate::report::{Action, PullRequestRow, Report};

impl Delivery<'_> {
    /// Opens or updates the pull request, after the head branch was `pushed`.
    pub(super) async fn propose(
        &self,
        open: Option<&PullRequest>,
        pushed: Action,
        report: &mut Report,
    ) -> Result<(), ForgeError> {
        let Some(github) = self
            .release
            .github
            .as_ref()
            .filter(|_| pushed != Action::Skipped)
        else {
            self.note_pull(report, open, Action::Skipped);
            return Ok(());
        };
        let (pull, mut action) = match open {
            Some(pull) => (
                pull.clone(),
                if pushed == Action::Unchanged {
                    pushed
                } else {
                    Action::Updated
                },
            ),
            None => self.open(github).await?,
        };
        if action != Action::Created && !self.proposal.is_shown_by(&pull) {
            github.update(&pull, &self.proposal).await?;
            action = Action::Updated;
        }
        self.note_pull(report, Some(&pull), action);
        let labels = &self.release.project.policy.file.pull_request.labels;
        if labels.iter().any(|label| {
            !pull
                .labels
                .iter()
                .any(|has| has.eq_ignore_ascii_case(label))
        }) {
            github.label(&pull, labels).await?;
        }
        Ok(())
    }

    async fn open(&self, github: &GitHub) -> Result<(PullRequest, Action), ForgeError> {
        let (base, head) = (&self.branch.name, self.head());
        match github
            .open(
                base,
                &head,
                &self.proposal,
                self.release.project.policy.file.pull_request.draft,
            )
            .await
        {
            // Another run may have opened it meanwhile.
            Err(
                error @ ForgeError::Refused {
                    status: StatusCode::UNPROCESSABLE_ENTITY,
                    ..
                },
            ) => {
                let theirs = github
                    .pulls(base, &head)
                    .await?
                    .into_iter()
                    .find(|pull| pull.is_open);
                Ok((theirs.ok_or(error)?, Action::Unchanged))
            }
            opened => Ok((opened?, Action::Created)),
        }
    }

    /// Closes a pull request that the base no longer needs. `head` is its branch as this run first saw it.
    pub(super) async fn withdraw(
        &self,
        open: Option<&PullRequest>,
        head: Option<&Commit>,
        report: &mut Report,
    ) -> Result<(), ForgeError> {
        let (Some(github), Some(pull)) = (&self.release.github, open) else {
            return Ok(());
        };
        // A commit that came since is a person's, or that of a run that knows of a newer release.
        let is_unneeded =
            self.is_whole && head.is_some_and(|head| head.is_ours() && head.id == pull.head_commit);
        if is_unneeded {
            github.close(pull).await?;
        }
        self.note_pull(
            report,
            Some(pull),
            if is_unneeded {
                Action::Closed
            } else {
                Action::Skipped
            },
        );
        Ok(())
    }

    pub(super) fn note_pull(
        &self,
        report: &mut Report,
        pull: Option<&PullRequest>,
        action: Action,
    ) {
        let url = pull.map(|pull| pull.url.clone());
        let row = PullRequestRow {
            base: self.branch.name.clone(),
            head: self.head(),
            url,
            action,
        };
        report
            .pull_requests
            .extend(self.release.project.options.pr.then_some(row));
    }
}
