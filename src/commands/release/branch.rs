//! Getting one branch's edits onto `tagbuoy/<base>`.

use http::StatusCode;

use super::Release;
use super::proposal::{Commit, HeadState, Proposal, PullRequest, head_of, head_state};
use crate::commands::Event;
use crate::commands::branches::Branch;
use crate::commands::rewrite::NewFile;
use crate::finding::{Finding, Rule};
use crate::forge::ForgeError;
use crate::git::{GitError, GitTree};
use crate::report::{Action, BranchRow, Report};

pub struct Delivery<'a> {
    pub release: &'a Release<'a>,
    pub branch: &'a Branch,
    pub tree: &'a GitTree<'a>,
    pub files: &'a [NewFile],
    pub proposal: Proposal,
    /// No edit was left out: for want of an answer, through a refusal, or by `--image`.
    pub is_whole: bool,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error("someone else changed it during this run")]
    Raced,
}

impl Delivery<'_> {
    /// Returns what became of the head branch, if it came to that.
    pub async fn run(&self, report: &mut Report) -> Option<Action> {
        if let Err(trouble) = self.deliver(report).await {
            report.findings.push(
                self.finding(&trouble)
                    .on(Some(&self.branch.name))
                    .refusing(),
            );
        }
        report
            .branches
            .last()
            .filter(|row| row.base == self.branch.name)
            .map(|row| row.action)
    }

    async fn deliver(&self, report: &mut Report) -> Result<(), Trouble> {
        let Release {
            project,
            git,
            github,
            branches,
            ..
        } = self.release;
        let (base, head) = (&self.branch.name, self.head());
        if project.options.dry_run {
            if !self.files.is_empty() {
                self.note_branch(report, None, Action::Planned);
                self.note_pull(report, None, Action::Planned);
            }
            return Ok(());
        }
        let refs = branches
            .remote
            .as_ref()
            .filter(|_| project.pushes())
            .unwrap_or(&branches.local);
        let old = refs
            .branches
            .get(&head)
            .map(|id| git.read_commit(id))
            .transpose()?;
        let earlier = match github
            .as_ref()
            .filter(|_| old.is_some() || !self.files.is_empty())
        {
            Some(github) => github.pulls(base, &head).await?,
            None => Vec::new(),
        };
        let open = earlier.iter().find(|pull| pull.is_open);
        if self.files.is_empty() {
            return Ok(self.withdraw(open, old.as_ref(), report).await?);
        } else if let Some(pull) = self.proposal.declined(&earlier, self.is_whole) {
            report.notes.push(format!(
                "{} was closed, so its change to {base} is not proposed again",
                pull.url
            ));
            self.note_pull(report, Some(pull), Action::Skipped);
            return Ok(());
        }
        let (commit, action) = self.move_head(old.as_ref(), &earlier, report)?;
        self.note_branch(report, commit, action);
        Ok(self.propose(open, action, report).await?)
    }

    fn move_head(
        &self,
        old: Option<&Commit>,
        earlier: &[PullRequest],
        report: &mut Report,
    ) -> Result<(Option<String>, Action), Trouble> {
        let (git, base, head) = (self.release.git, &self.branch.commit, self.head());
        let files = self
            .files
            .iter()
            .filter_map(|file| Some((self.tree.entry(&file.path)?, &file.after[..])));
        let tree = git.write_tree(base, files)?;
        let is_merged = old.is_some_and(|old| {
            earlier
                .iter()
                .any(|pull| pull.is_merged && pull.head_commit == old.id)
                || git.is_ancestor(&old.id, base)
        });
        let old_id = old.map(|old| old.id.clone());
        let action = match head_state(old, base, &tree, is_merged) {
            HeadState::Current => return Ok((old_id, Action::Unchanged)),
            HeadState::Foreign => {
                let message = format!("someone has committed to {head}, so it was left as it is");
                let help = "tagbuoy takes it up again once it is merged or deleted";
                report.findings.push(
                    Finding::new(Rule::BranchModified, message)
                        .with_help(help)
                        .on(Some(&self.branch.name)),
                );
                return Ok((old_id, Action::Skipped));
            }
            HeadState::Replaceable if !self.is_whole && !is_merged => {
                report.notes.push(format!(
                    "{head} was left as it is: it may hold edits that this run left out"
                ));
                return Ok((old_id, Action::Skipped));
            }
            HeadState::Replaceable => Action::Updated,
            HeadState::Absent => Action::Created,
        };
        self.commit(&tree, old_id.as_deref(), action)
            .map(|(commit, action)| (Some(commit), action))
    }

    /// Puts the head on a new commit of `tree`, unless it has moved from `old`.
    fn commit(
        &self,
        tree: &str,
        old: Option<&str>,
        action: Action,
    ) -> Result<(String, Action), Trouble> {
        let (Release { project, git, .. }, base, head) =
            (self.release, &self.branch.commit, self.head());
        let sign_off = project
            .policy
            .file
            .pull_request
            .sign_off
            .then(|| git.identity());
        let commit = git.commit(
            tree,
            base,
            &self
                .proposal
                .commit_message(tree, base, sign_off.as_deref()),
        )?;
        let moved = match project.pushes() {
            true => git.push(project.remote(), &head, &commit, old),
            false => git.set_branch(&head, &commit, old),
        };
        let Err(error) = moved else {
            project.tell(Event::Step(&format!("{} {head}", action.word())));
            return Ok((commit, action));
        };
        match self.head_now().filter(|now| Some(now.id.as_str()) != old) {
            // Another run has just made the same change.
            Some(now) if head_state(Some(&now), base, tree, false) == HeadState::Current => {
                Ok((now.id, Action::Unchanged))
            }
            Some(_) => Err(Trouble::Raced),
            None => Err(error.into()),
        }
    }

    fn head_now(&self) -> Option<Commit> {
        let (Release { project, git, .. }, remote) = (self.release, self.release.project.remote());
        let refs = if project.pushes() {
            git.remote_refs(remote).ok()?
        } else {
            git.known_refs(remote).ok()?.0
        };
        let id = refs.branches.get(&self.head())?;
        git.fetch(remote, &[id])
            .and_then(|()| git.read_commit(id))
            .ok()
    }

    fn finding(&self, trouble: &Trouble) -> Finding {
        let said = trouble.to_string();
        let refusal = match trouble {
            Trouble::Forge(_) if said.contains("not permitted to create") => Some(
                "turn on \"Allow GitHub Actions to create and approve pull requests\" under Settings, Actions, General",
            ),
            Trouble::Forge(ForgeError::Refused {
                status: StatusCode::UNPROCESSABLE_ENTITY,
                ..
            }) => Some("check [pull-request] in the config"),
            Trouble::Forge(ForgeError::Refused { .. }) => {
                Some("the token needs `pull-requests: write`")
            }
            Trouble::Git(_) if said.contains("rejected") || said.contains("checked out") => {
                Some("settle that, and run the command again")
            }
            _ => None,
        };
        let rule = if refusal.is_some() {
            Rule::RefusedChange
        } else {
            Rule::Unverified
        };
        Finding::new(rule, format!("{} was not finished: {said}", self.head())).with_help(
            refusal.unwrap_or("run the command again; it carries on where this run stopped"),
        )
    }

    pub(super) fn head(&self) -> String {
        head_of(&self.branch.name)
    }

    fn note_branch(&self, report: &mut Report, commit: Option<String>, action: Action) {
        report.branches.push(BranchRow {
            base: self.branch.name.clone(),
            head: self.head(),
            commit,
            action,
        });
    }
}
