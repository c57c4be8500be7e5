//! `release`: publish, then one commit for each branch that needs it.

use super::branches::{AskRemote, Branch, Branches};
use super::error::{Cause, usage};
use super::release_branch::Delivery;
use super::rewrite::new_files;
use super::scan::{Cache, Extras};
use super::{Error, Project};
use crate::config::Style;
use crate::forge::{ForgeError, GitHub, Location};
use crate::image::ImageRef;
use crate::plan::proposal::head_of;
use crate::plan::rewrite::{self, Request};
use crate::plan::{Fact, Snapshot, publish};
use crate::report::{CommandName, Report, Rule, TagRow, TagState};
use crate::workspace::{Git, GitTree, Objects};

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
        let trees: Vec<GitTree> = branches
            .list
            .iter()
            .map(|branch| GitTree::open(git, &objects, &branch.commit))
            .collect::<Result<_, _>>()?;
        self.publish_images(|image| image.style == Style::Floating, &self.lines(&branches), &mut report).await;

        let (mut snapshot, cache) = (Snapshot::default(), Cache::default());
        let unconfirmed = assume_published(&report.tags, self.options.dry_run, &mut snapshot);
        let is_protected = |file: &str| {
            let is_workflow = file.starts_with(".github/workflows/") && !self.policy.file.pull_request.workflows;
            is_workflow.then_some("GITHUB_TOKEN may not push workflows; see `workflows` under [pull-request]")
        };
        for (branch, tree) in branches.list.iter().zip(&trees) {
            let given = &self.options.lines;
            let Some(lines) = self
                .settle(&mut snapshot, |snapshot| publish::lines_within(&branch.line, given, &self.policy, snapshot))
                .await
            else {
                continue;
            };
            let earlier = report.findings.len();
            let scanned = self.scan_branch(
                branch,
                tree,
                &[String::new()],
                Extras { fingerprints: true, ..Extras::default() },
                &cache,
                &mut report,
            );
            let request = Request {
                tree: &scanned.tree,
                is_selected: &|_| true,
                is_protected: &is_protected,
                unconfirmed: &unconfirmed,
            };
            let mut plan = self.settle(&mut snapshot, |snapshot| rewrite::plan(&request, &self.policy, snapshot)).await;
            let files = new_files(&mut plan, &scanned, tree, &mut report);
            let is_whole = !report.findings[earlier..].iter().any(|finding| finding.refuses || finding.is_incomplete());
            let line = lines.last().copied().filter(|_| lines.len() == 1);
            let delivery = Delivery {
                project: self,
                git,
                github: github.as_ref(),
                branches: &branches,
                branch,
                tree,
                files: &files,
                edits: &plan.rows,
                line,
                is_whole,
            };
            let is_delivered = delivery.run(&mut report).await;
            report
                .edits
                .extend(plan.rows.into_iter().map(|row| crate::report::EditRow { applied: is_delivered, ..row }));
        }
        report.findings.retain(|finding| finding.rule != Rule::UnusedOverride);
        Ok(self.conclude(report))
    }

    /// The branches to work on, with their tips and those of their `tagbuoy/*` branches fetched.
    fn release_branches(&self, git: &Git, report: &mut Report) -> Result<Branches, Cause> {
        let mut branches = self.branches(git, AskRemote::Always)?;
        let pushes = self.options.pr || self.options.push;
        if pushes && branches.remote.is_none() {
            return Err(usage(format!("there is no remote `{}` to push to; add it, or pass --remote", self.remote())));
        }
        for branch in branches.list.extract_if(.., |branch| pushes && !branch.is_on_remote) {
            report.notes.push(format!("{} is not on the remote, so it was left out", branch.name));
        }
        Self::require_lines(&branches, report)?;
        self.require_range(&branches)?;
        let head = |branch: &Branch| branches.remote.as_ref().filter(|_| pushes)?.branches.get(&head_of(&branch.name));
        self.fetch_tips(
            git,
            branches.list.iter().flat_map(|branch| [Some(&branch.commit), head(branch)]).flatten().map(String::as_str),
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
        let Some(first) =
            branches.list.first().filter(|_| !self.options.dry_run && (self.options.pr || self.options.push))
        else {
            return Ok(None);
        };
        let head = head_of(&first.name);
        let github = location.map(|location| GitHub::new(location, self.options.timeout)).transpose()?;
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
            usage(format!("cannot push to `{}`: {error}; git needs credentials with `contents: write`", self.remote()))
        };
        git.try_push(self.remote(), &head, &first.commit).map_err(refusal)?;
        Ok(github)
    }
}

/// Lets a dry run see the tags that it would write, and returns those that are not right.
fn assume_published(rows: &[TagRow], dry_run: bool, snapshot: &mut Snapshot) -> Vec<String> {
    let mut unconfirmed = Vec::new();
    for row in rows.iter().filter(|row| !row.applied && !matches!(row.state, TagState::Current | TagState::Unreleased))
    {
        match (row.tag.parse(), &row.to) {
            (Ok(tag), Some(to)) if dry_run && row.planned => {
                snapshot.learn(Fact::Digest(ImageRef::tagged(&row.repository, &tag), Ok(to.clone())))
            }
            _ => unconfirmed.push(format!("{}:{}", row.repository, row.tag)),
        }
    }
    unconfirmed
}
