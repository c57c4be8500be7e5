//! `release`: publish, then one commit for each branch that needs it.

mod branch;
pub mod proposal;
mod pull;

use super::branches::{AskRemote, Branch, Branches};
use super::error::{Cause, usage};
use super::release::branch::Delivery;
use super::release::proposal::{Proposal, head_of};
use super::rewrite::new_files;
use super::scan::{Cache, Extras};
use super::{Error, Project};
use crate::config::Style;
use crate::finding::Rule;
use crate::forge::{ForgeError, GitHub, Location};
use crate::git::{Git, GitTree, Objects};
use crate::image::ImageRef;
use crate::plan::rewrite::Request;
use crate::plan::tags::publish;
use crate::plan::{Fact, Failure, Snapshot, rewrite};
use crate::report::{Action, CommandName, EditRow, Report, TagRow, TagState};

/// What the work on every branch shares, once publishing is over.
pub struct Release<'a> {
    pub project: &'a Project,
    pub git: &'a Git,
    pub github: Option<GitHub>,
    pub branches: &'a Branches,
    /// Floating tags, as `repository:tag`, that this run failed to put right.
    unconfirmed: Vec<String>,
    cache: Cache,
}

impl Project {
    /// Publishes, then rewrites every release branch and the default branch onto `tagbuoy/<base>`.
    pub async fn release(&self) -> Result<Report, Error> {
        Ok(self.release_all().await?)
    }

    async fn release_all(&self) -> Result<Report, Cause> {
        self.require_own_images()?;
        let mut report = self.report(CommandName::Release);
        let git = self.require_git("`release`")?;
        let wants_github = self.options.pr && !self.options.dry_run;
        let location = wants_github
            .then(|| Location::find(git.remote_url(self.remote()).as_deref(), &crate::variable))
            .transpose()?;
        let mut branches = self.release_branches(git, &mut report)?;
        let github = self.verify_access(git, &branches, location).await?;
        if !self.await_release(&mut report).await? {
            return Ok(self.conclude(report));
        } else if !self.options.wait.is_zero() {
            branches = self.release_branches(git, &mut report)?;
        }
        // Whatever can fail as a whole happens before the first write.
        let objects = Objects::open(git)?;
        let trees = branches.trees(git, &objects)?;
        self.publish_images(
            |image| image.style == Style::Floating,
            &self.lines(&branches),
            &mut report,
        )
        .await;

        let mut snapshot = Snapshot::default();
        let unconfirmed = self.carry_over_publishing(&report, &mut snapshot);
        let release = Release {
            project: self,
            git,
            github,
            branches: &branches,
            unconfirmed,
            cache: Cache::default(),
        };
        for (branch, tree) in branches.list.iter().zip(&trees) {
            release
                .rewrite(branch, tree, &mut snapshot, &mut report)
                .await;
        }
        report
            .findings
            .retain(|finding| finding.rule != Rule::UnusedOverride);
        Ok(self.conclude(report))
    }

    pub(super) fn pushes(&self) -> bool {
        self.options.pr || self.options.push
    }

    /// The branches to work on, with their tips and those of their `tagbuoy/*` branches fetched.
    fn release_branches(&self, git: &Git, report: &mut Report) -> Result<Branches, Cause> {
        let mut branches = self.branches(git, AskRemote::Always)?;
        let pushes = self.pushes();
        if pushes && branches.remote.is_none() {
            return Err(usage(format!(
                "there is no remote `{}` to push to; add it, or pass --remote",
                self.remote()
            )));
        }
        for branch in branches
            .list
            .extract_if(.., |branch| pushes && !branch.is_on_remote)
        {
            report.notes.push(format!(
                "{} is not on the remote, so it was left out",
                branch.name
            ));
        }
        Self::require_lines(&branches, report)?;
        self.require_range(&branches)?;
        let head = |branch: &Branch| {
            branches
                .remote
                .as_ref()
                .filter(|_| pushes)?
                .branches
                .get(&head_of(&branch.name))
        };
        self.fetch_tips(
            git,
            branches
                .list
                .iter()
                .flat_map(|branch| [Some(&branch.commit), head(branch)])
                .flatten()
                .map(String::as_str),
        )?;
        Ok(branches)
    }

    /// Finds out that the token, the repository or the right to push is missing, before any write.
    async fn verify_access(
        &self,
        git: &Git,
        branches: &Branches,
        location: Option<Location>,
    ) -> Result<Option<GitHub>, Cause> {
        let Some(first) = branches
            .list
            .first()
            .filter(|_| !self.options.dry_run && self.pushes())
        else {
            return Ok(None);
        };
        let head = head_of(&first.name);
        let github = location
            .map(|location| GitHub::new(location, self.options.timeout))
            .transpose()?;
        if let Some(github) = &github {
            github.pulls(&first.name, &head).await.map_err(|error| match error {
                ForgeError::Refused { .. } => usage(format!(
                    "cannot read the pull requests of {}: {error}; check GITHUB_TOKEN and GITHUB_REPOSITORY",
                    github.repository()
                )),
                other => other.into(),
            })?;
        }
        let refusal = |error| {
            usage(format!(
                "cannot push to `{}`: {error}; git needs credentials with `contents: write`",
                self.remote()
            ))
        };
        git.try_push(self.remote(), &head, &first.commit)
            .map_err(refusal)?;
        Ok(github)
    }

    /// Tells `snapshot` what publishing could not read or would have written. Returns the tags that are not right.
    fn carry_over_publishing(&self, report: &Report, snapshot: &mut Snapshot) -> Vec<String> {
        let troubled = report
            .findings
            .iter()
            .filter(|finding| finding.holds_back());
        let mut unconfirmed: Vec<String> = troubled
            .filter_map(|finding| finding.image.clone())
            .collect();
        for repository in self
            .own()
            .into_iter()
            .filter(|repository| unconfirmed.contains(&repository.to_string()))
        {
            // Should the list answer now, it would vouch for floating tags that nobody has looked at.
            snapshot.learn(Fact::Tags(
                repository,
                Err(Failure::Unknown(
                    "its tags could not be listed for publishing".into(),
                )),
            ));
        }
        let is_right = |row: &TagRow| {
            row.applied || matches!(row.state, TagState::Current | TagState::Unreleased)
        };
        for row in report.tags.iter().filter(|row| !is_right(row)) {
            let Ok(tag) = row
                .tag
                .parse()
                .map(|tag| ImageRef::tagged(&row.repository, &tag))
            else {
                continue;
            };
            match row
                .to
                .clone()
                .filter(|_| self.options.dry_run && row.planned)
            {
                Some(to) => snapshot.learn(Fact::Digest(tag, Ok(to))),
                // Its own finding has said why, and whether that is a refusal.
                None if row.state == TagState::Absent => snapshot.learn(Fact::Digest(
                    tag,
                    Err(Failure::Unknown("publishing it failed".into())),
                )),
                None => unconfirmed.push(tag.to_string()),
            }
        }
        unconfirmed
    }
}

impl Release<'_> {
    async fn rewrite(
        &self,
        branch: &Branch,
        tree: &GitTree<'_>,
        snapshot: &mut Snapshot,
        report: &mut Report,
    ) {
        let (project, policy) = (self.project, &self.project.policy);
        let lines = |snapshot: &Snapshot| {
            publish::lines_within(&branch.line, &project.options.lines, policy, snapshot)
        };
        let Some(lines) = project.settle(snapshot, lines).await else {
            return;
        };
        let earlier = report.findings.len();
        let extras = Extras {
            fingerprints: true,
            ..Extras::default()
        };
        let scanned =
            project.scan_branch(branch, tree, &[String::new()], extras, &self.cache, report);
        let is_protected = |file: &str| {
            let is_workflow =
                file.starts_with(".github/workflows/") && !policy.file.pull_request.workflows;
            is_workflow.then_some(
                "GITHUB_TOKEN may not push workflows; see `workflows` under [pull-request]",
            )
        };
        let request = Request {
            tree: &scanned.tree,
            is_selected: &|_| true,
            is_protected: &is_protected,
            unconfirmed: &self.unconfirmed,
        };
        let mut plan = project
            .settle(snapshot, |snapshot| {
                rewrite::plan(&request, policy, snapshot)
            })
            .await;
        let files = new_files(&mut plan, &scanned, tree, report);
        let is_held_back = report.findings[earlier..]
            .iter()
            .any(|finding| finding.holds_back());
        let line = lines.last().copied().filter(|_| lines.len() == 1);
        let proposal = Proposal::new(&branch.name, line, &plan.rows, &policy.file.pull_request);
        let is_whole = !is_held_back && policy.left_out.is_empty();
        let delivery = Delivery {
            release: self,
            branch,
            tree,
            files: &files,
            proposal,
            is_whole,
        };
        match delivery.run(report).await {
            // An earlier run made these edits, and reported them.
            Some(Action::Unchanged) => {}
            moved => {
                let applied = matches!(moved, Some(Action::Created | Action::Updated));
                report
                    .edits
                    .extend(plan.rows.into_iter().map(|row| EditRow { applied, ..row }));
            }
        }
    }
}
