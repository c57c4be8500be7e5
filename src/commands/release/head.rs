//! Commits a base branch's edits to `tagbuoy/<base>`.

use super::earlier::EarlierProposal;
use super::proposal::{Coverage, Proposal, head_branch, is_current, is_tagbuoy_commit};
use super::releaser::{BaseBranch, DeliveryError, Releaser, branch_row};
use crate::commands::Event;
use crate::finding::{Finding, Rule};
use crate::git::Commit;
use crate::report::{Action, BranchRow, Diagnostics};

pub struct HeadUpdate<'a> {
    pub releaser: &'a Releaser<'a>,
    pub base: &'a BaseBranch<'a>,
    pub earlier: &'a EarlierProposal,
    pub proposal: &'a Proposal,
}

impl HeadUpdate<'_> {
    pub fn apply(
        &self,
        tree: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<BranchRow, DeliveryError> {
        let base = self.base.branch;
        let Some(old) = &self.earlier.head else {
            return self.commit(tree, None);
        };

        let name = head_branch(&base.name);
        let action = if is_current(old, &base.commit, tree) {
            Action::Unchanged
        } else if self.earlier.is_merged {
            return self.commit(tree, Some(&old.id));
        } else if !is_tagbuoy_commit(old) {
            let message = format!("someone has committed to {name}, so it was left as it is");
            let finding = Finding::new(Rule::BranchModified, message)
                .with_help("tagbuoy takes it up again once it is merged or deleted");
            diagnostics.add(finding.on(Some(&base.name)));
            Action::Skipped
        } else if self.proposal.coverage == Coverage::Partial {
            diagnostics.note(format!(
                "{name} was left as it is: it may hold edits that this run left out"
            ));
            Action::Skipped
        } else {
            return self.commit(tree, Some(&old.id));
        };
        Ok(branch_row(base, Some(old.id.clone()), action))
    }

    /// Commits `tree`, and moves `tagbuoy/<base>` there unless someone has moved it from `old`.
    fn commit(&self, tree: &str, old: Option<&str>) -> Result<BranchRow, DeliveryError> {
        let Releaser { context, git, .. } = self.releaser;
        let base = self.base.branch;
        let name = head_branch(&base.name);
        let sign_off = context.policy.pull_request.sign_off.then(|| git.identity());
        let message = self
            .proposal
            .commit_message(tree, &base.commit, sign_off.as_deref());
        let commit = git.commit(tree, &base.commit, &message)?;

        let moved = if context.options.pushes() {
            git.push(context.checkout.remote(), &name, &commit, old)
        } else {
            git.set_branch(&name, &commit, old)
        };
        let Err(error) = moved else {
            let action = if old.is_some() {
                Action::Updated
            } else {
                Action::Created
            };
            context
                .options
                .events
                .send(Event::Step(&format!("{} {name}", action.as_str())));
            return Ok(branch_row(base, Some(commit), action));
        };
        match self.head_now(&name) {
            // Another run has just made the same change.
            Some(now) if is_current(&now, &base.commit, tree) => {
                Ok(branch_row(base, Some(now.id), Action::Unchanged))
            }
            Some(now) if Some(now.id.as_str()) != old => Err(DeliveryError::LostRace),
            _ => Err(error.into()),
        }
    }

    fn head_now(&self, name: &str) -> Option<Commit> {
        let Releaser { context, git, .. } = self.releaser;
        let remote = context.checkout.remote();
        let refs = if context.options.pushes() {
            git.remote_refs(remote).ok()?
        } else {
            git.known_refs(remote).ok()?.local
        };
        let id = refs.branches.get(name)?;
        git.fetch(remote, &[id]).ok()?;
        git.read_commit(id).ok()
    }
}
