//! Getting one branch's edits onto `tagbuoy/<base>` and into its pull request.

use super::branches::{Branch, Branches};
use super::rewrite::NewFile;
use super::{Event, Project};
use crate::forge::{ForgeError, GitHub};
use crate::image::Line;
use crate::plan::proposal::{Commit, HeadState, Proposal, PullRequest, head_of, head_state};
use crate::report::{Action, BranchRow, EditRow, Finding, PullRequestRow, Report, Rule};
use crate::workspace::{Git, GitError, GitTree};

pub struct Delivery<'a> {
    pub project: &'a Project,
    pub git: &'a Git,
    pub github: Option<&'a GitHub>,
    pub branches: &'a Branches,
    pub branch: &'a Branch,
    pub tree: &'a GitTree<'a>,
    pub files: &'a [NewFile],
    pub edits: &'a [EditRow],
    pub line: Option<Line>,
    /// No edit was left out for want of an answer or through a refusal.
    pub is_whole: bool,
}

#[derive(Debug, thiserror::Error)]
enum Trouble {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
}

impl Delivery<'_> {
    /// Returns whether the head branch now holds the edits.
    pub async fn run(&self, report: &mut Report) -> bool {
        if let Err(trouble) = self.deliver(report).await {
            report.findings.push(self.finding(&trouble).on(Some(&self.branch.name)).refusing());
        }
        let holds_edits = |row: &BranchRow| matches!(row.action, Action::Created | Action::Updated | Action::Unchanged);
        report.branches.last().is_some_and(|row| row.base == self.branch.name && holds_edits(row))
    }

    async fn deliver(&self, report: &mut Report) -> Result<(), Trouble> {
        let (base, head) = (&self.branch.name, self.head());
        if self.project.options.dry_run {
            if !self.files.is_empty() {
                self.note_branch(report, None, Action::Planned);
                self.note_pull(report, None, Action::Planned);
            }
            return Ok(());
        }
        let refs = self.branches.remote.as_ref().filter(|_| self.pushes()).unwrap_or(&self.branches.local);
        let old = refs.branches.get(&head).map(|id| self.git.read_commit(id)).transpose()?;
        let earlier = match self.github.filter(|_| old.is_some() || !self.files.is_empty()) {
            Some(github) => github.pulls(base, &head).await?,
            None => Vec::new(),
        };
        let open = earlier.iter().find(|pull| pull.is_open);
        if self.files.is_empty() {
            if let (Some(github), Some(pull), true) =
                (self.github, open, self.is_whole && old.is_some_and(|old| old.is_ours()))
            {
                github.close(pull).await?;
                self.note_pull(report, Some(pull), Action::Closed);
            }
            return Ok(());
        }
        let proposal = Proposal::new(base, self.line, self.edits, &self.project.policy.file.pull_request);
        if let Some(pull) = proposal.declined(&earlier) {
            report.notes.push(format!("{} was closed, so the same change to {base} is not proposed again", pull.url));
            self.note_pull(report, Some(pull), Action::Skipped);
            return Ok(());
        }
        let (commit, action) = self.move_head(old.as_ref(), &proposal, &earlier, report)?;
        self.note_branch(report, commit, action);
        match self.github {
            Some(_) if action == Action::Skipped => self.note_pull(report, open, Action::Skipped),
            Some(github) => self.propose(github, open, &proposal, action, report).await?,
            None => {}
        }
        Ok(())
    }

    fn move_head(
        &self,
        old: Option<&Commit>,
        proposal: &Proposal,
        earlier: &[PullRequest],
        report: &mut Report,
    ) -> Result<(Option<String>, Action), GitError> {
        let (git, base, head) = (self.git, &self.branch.commit, self.head());
        let tree = git.write_tree(
            base,
            self.files.iter().map(|file| (&*file.path, self.tree.mode(&file.path), &file.after[..])),
        )?;
        let is_merged = old.is_some_and(|old| {
            earlier.iter().any(|pull| pull.is_merged && pull.head_commit == old.id) || git.is_ancestor(&old.id, base)
        });
        let old_id = old.map(|old| old.id.clone());
        let action = match head_state(old, base, &tree, is_merged) {
            HeadState::Current => return Ok((old_id, Action::Unchanged)),
            HeadState::Foreign => {
                let finding = Finding::new(
                    Rule::BranchModified,
                    format!("someone has committed to {head}, so it was left as it is"),
                );
                report
                    .findings
                    .push(finding.with_help("merge it, or delete it to get a fresh one").on(Some(&self.branch.name)));
                return Ok((old_id, Action::Skipped));
            }
            // A partial plan would take good edits off a branch that has them.
            HeadState::Replaceable if !self.is_whole && !is_merged => return Ok((old_id, Action::Skipped)),
            HeadState::Replaceable => Action::Updated,
            HeadState::Absent => Action::Created,
        };
        let sign_off = self.project.policy.file.pull_request.sign_off.then(|| git.identity());
        let commit = git.commit(&tree, base, &proposal.commit_message(&tree, base, sign_off.as_deref()))?;
        let remote = self.project.remote();
        let moved = if self.pushes() {
            git.push(remote, &head, &commit, old_id.as_deref())
        } else {
            git.set_branch(&head, &commit, old_id.as_deref())
        };
        if let Err(error) = moved {
            return self.raced(&tree).map(|theirs| (Some(theirs), Action::Unchanged)).ok_or(error);
        }
        self.project.tell(Event::Step(&format!("{} {head}", action.word())));
        Ok((Some(commit), action))
    }

    /// The head's commit, if another run has just made the same change.
    fn raced(&self, tree: &str) -> Option<String> {
        let remote = self.project.remote();
        let refs = if self.pushes() { self.git.remote_refs(remote).ok()? } else { self.git.known_refs(remote).ok()?.0 };
        let id = refs.branches.get(&self.head())?;
        self.git.fetch(remote, &[id]).ok()?;
        (head_state(Some(&self.git.read_commit(id).ok()?), &self.branch.commit, tree, false) == HeadState::Current)
            .then(|| id.clone())
    }

    async fn propose(
        &self,
        github: &GitHub,
        open: Option<&PullRequest>,
        proposal: &Proposal,
        pushed: Action,
        report: &mut Report,
    ) -> Result<(), ForgeError> {
        let (base, head, config) = (&self.branch.name, self.head(), &self.project.policy.file.pull_request);
        let (pull, mut action) = match open {
            Some(pull) => (pull.clone(), if pushed == Action::Unchanged { pushed } else { Action::Updated }),
            None => match github.open(base, &head, proposal, config.draft).await {
                Ok(pull) => (pull, Action::Created),
                // Another run has opened it meanwhile.
                Err(error @ ForgeError::Refused { status: http::StatusCode::UNPROCESSABLE_ENTITY, .. }) => (
                    github.pulls(base, &head).await?.into_iter().find(|pull| pull.is_open).ok_or(error)?,
                    Action::Unchanged,
                ),
                Err(error) => return Err(error),
            },
        };
        if action != Action::Created && (pull.title != proposal.title || pull.body.trim() != proposal.body.trim()) {
            github.update(&pull, proposal).await?;
            action = Action::Updated;
        }
        self.note_pull(report, Some(&pull), action);
        if config.labels.iter().any(|label| !pull.labels.iter().any(|has| has.eq_ignore_ascii_case(label))) {
            github.label(&pull, &config.labels).await?;
        }
        Ok(())
    }

    fn finding(&self, trouble: &Trouble) -> Finding {
        let said = trouble.to_string();
        let (rule, help) = match trouble {
            _ if said.contains("not permitted to create") => (
                Rule::RefusedChange,
                "turn on \"Allow GitHub Actions to create and approve pull requests\" under Settings, Actions, General",
            ),
            Trouble::Forge(ForgeError::Refused { .. }) => {
                (Rule::RefusedChange, "the token needs `pull-requests: write`")
            }
            Trouble::Git(_) if said.contains("rejected") || said.contains("checked out") => {
                (Rule::RefusedChange, "settle that, and run the command again")
            }
            _ => (Rule::Unverified, "run the command again; it carries on where this run stopped"),
        };
        Finding::new(rule, format!("{} was not finished: {said}", self.head())).with_help(help)
    }

    fn head(&self) -> String {
        head_of(&self.branch.name)
    }

    fn pushes(&self) -> bool {
        self.project.options.pr || self.project.options.push
    }

    fn note_branch(&self, report: &mut Report, commit: Option<String>, action: Action) {
        report.branches.push(BranchRow { base: self.branch.name.clone(), head: self.head(), commit, action });
    }

    fn note_pull(&self, report: &mut Report, pull: Option<&PullRequest>, action: Action) {
        let row = PullRequestRow {
            base: self.branch.name.clone(),
            head: self.head(),
            url: pull.map(|pull| pull.url.clone()),
            action,
        };
        report.pull_requests.extend(self.project.options.pr.then_some(row));
    }
}
