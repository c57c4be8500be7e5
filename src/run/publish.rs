//! `publish`: write, confirm, and look again until the floating tags are right.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::branches::{AskRemote, Branches};
use super::error::{Cause, usage};
use super::{Error, Event, Project};
use crate::config::OwnImage;
use crate::image::{ImageRef, Release, Repository};
use crate::plan::init::{MAX_UNRANGED_BRANCHES, SUGGESTED_LINES};
use crate::plan::publish::{self, Plan, Request, Write};
use crate::plan::{BranchLine, Failure, Lines, Snapshot};
use crate::registry::PutError;
use crate::report::{CommandName, Finding, Report, Rule, TagRow};

/// Rounds of writing for one image, after which another publisher is taken to be fighting us.
const MAX_ROUNDS: usize = 6;
const MAX_POLL: Duration = Duration::from_secs(15);

impl Project {
    /// Creates and advances the own images' floating tags.
    pub async fn publish(&self) -> Result<Report, Error> {
        self.require_own_images()?;
        let mut report = self.report(CommandName::Publish);
        let branches = self.branches_for_lines(&mut report)?;
        self.require_range(&branches)?;
        if self.await_release(&mut report).await? {
            self.publish_images(|image| !image.never_floats, &self.lines(&branches), &mut report).await;
        }
        Ok(self.conclude(report))
    }

    /// The branches; none need be found where the command line gives the lines.
    pub(super) fn branches_for_lines(&self, report: &mut Report) -> Result<Branches, Cause> {
        if self.options.all_lines || !self.options.lines.is_empty() {
            return self.git.as_ref().map_or(Ok(Branches::default()), |git| self.branches(git, AskRemote::Never));
        }
        let branches =
            self.git.as_ref().map(|git| self.branches(git, AskRemote::IfNeeded)).transpose()?.unwrap_or_default();
        Self::require_lines(&branches, report)?;
        Ok(branches)
    }

    pub(super) fn require_lines(branches: &Branches, report: &mut Report) -> Result<(), Cause> {
        if branches.list.is_empty() {
            return Err(usage("no release branch or default branch gives a line; pass --line X.Y or --all-lines"));
        } else if branches.release_count() == 0 {
            let finding =
                Finding::new(Rule::NoReleaseBranch, "no release branch was found, so only the default branch counts");
            report.findings.push(
                finding.with_help("check `branches` and `lines` in the config; if there are none, turn this rule off"),
            );
        }
        Ok(())
    }

    pub(super) fn require_range(&self, branches: &Branches) -> Result<(), Cause> {
        let count = branches.release_count();
        match branches.list.get(count.saturating_sub(SUGGESTED_LINES)).map(|branch| &branch.line) {
            Some(BranchLine::Release(oldest))
                if count > MAX_UNRANGED_BRANCHES
                    && self.policy.file.lines.is_none()
                    && self.options.lines.is_empty() =>
            {
                Err(usage(format!(
                    "there are {count} release branches; say which are supported, with `lines = \">={oldest}\"` in the config or with --line"
                )))
            }
            _ => Ok(()),
        }
    }

    /// Whether every own image has the release that `--expect` names, if it names one.
    pub(super) async fn await_release(&self, report: &mut Report) -> Result<bool, Cause> {
        let Some(tag) = &self.options.expect else { return Ok(true) };
        let expected = Release::parse(tag, self.policy.split_variant(tag).1);
        let expected =
            expected.ok_or_else(|| usage(format!("--expect takes a stable release such as v1.34.12, not `{tag}`")))?;
        let (started, mut pause) = (Instant::now(), Duration::from_millis(250));
        loop {
            let lacking = self
                .settle(&mut Snapshot::default(), |snapshot| publish::awaited(&expected, &self.policy, snapshot))
                .await;
            let left = self.options.wait.saturating_sub(started.elapsed());
            if lacking.is_empty() || left.is_zero() {
                let has_arrived = lacking.is_empty();
                report.findings.extend(lacking);
                return Ok(has_arrived);
            }
            self.tell(Event::Step(&format!("waiting for {tag}, for {}s more at most", left.as_secs())));
            tokio::time::sleep(pause.min(left)).await;
            pause = (pause * 2).min(MAX_POLL);
            self.client.reset();
        }
    }

    pub(super) async fn publish_images(&self, floats: impl Fn(&OwnImage) -> bool, lines: &Lines, report: &mut Report) {
        let (floating, fixed): (Vec<&OwnImage>, Vec<&OwnImage>) =
            self.policy.images.iter().partition(|image| floats(image));
        report.notes.extend(
            fixed.iter().map(|image| format!("{} gets no floating tags, because of its style", image.repository)),
        );
        for (rows, findings) in join_all(floating.iter().map(|image| self.converge(&image.repository, lines))).await {
            report.tags.extend(rows);
            report.findings.extend(findings);
        }
    }

    /// Registries have no conditional PUT, so each round of writes is followed by a fresh look.
    async fn converge(&self, repository: &Repository, lines: &Lines) -> (Vec<TagRow>, Vec<Finding>) {
        let mut snapshot = Snapshot::default();
        let mut written: Vec<TagRow> = Vec::new();
        let mut failed: HashMap<String, Finding> = HashMap::new();
        for round in 0.. {
            let request = Request {
                repository,
                lines,
                force: self.options.force && round == 0,
                platforms: &self.depth.platforms,
            };
            let mut plan = self.settle(&mut snapshot, |snapshot| publish::plan(&request, &self.policy, snapshot)).await;
            plan.writes.retain(|write| !failed.contains_key(write.release.floating.as_str()));
            if self.options.dry_run || plan.writes.is_empty() || round == MAX_ROUNDS {
                return outcome(plan, written, failed, self.options.dry_run);
            }
            for write in &plan.writes {
                let Some(row) = plan.rows.iter().find(|row| row.tag == write.release.floating.as_str()) else {
                    continue;
                };
                match self.write_tag(repository, write).await {
                    Ok(false) => {}
                    Ok(true) => match written.iter_mut().find(|first| first.tag == row.tag) {
                        Some(first) => {
                            (first.release, first.to, first.platforms) =
                                (row.release.clone(), row.to.clone(), row.platforms.clone())
                        }
                        None => written.push(TagRow { applied: true, ..row.clone() }),
                    },
                    Err(finding) => drop(failed.insert(row.tag.clone(), finding.refusing())),
                }
            }
            self.policy.images.iter().for_each(|image| snapshot.forget_tags_of(&image.repository));
        }
        Default::default()
    }

    /// Whether the tag is confirmed to be on its target. False if someone else moved it meanwhile.
    async fn write_tag(&self, repository: &Repository, write: &Write) -> Result<bool, Box<Finding>> {
        let tag = ImageRef::tagged(repository, &write.release.floating);
        let now = || async {
            match self.client.digest(&tag).await {
                Err(Failure::Missing) => Ok(None),
                answer => answer.map(Some).map_err(|failure| failure.finding(&tag)),
            }
        };
        if now().await? != write.from {
            return Ok(false);
        }
        let refusal = |rule: Rule, said: String, help: &str| {
            Finding::new(rule, format!("`{tag}` was not written: {said}")).about(&tag).with_help(help)
        };
        self.client.put(repository, &write.release.floating, &write.manifest).await.map_err(|error| match error {
            PutError::Immutable(said) => refusal(
                Rule::ImmutableTag,
                said,
                "this registry keeps tags immutable; give the image `style = \"patch\"`",
            ),
            PutError::Refused(said) => refusal(
                Rule::RefusedChange,
                said,
                "if this registry takes no new or moved tags, give the image `style = \"patch\"`",
            ),
            PutError::Failed(Failure::Denied(said)) => refusal(
                Rule::Denied,
                said,
                "log in with push rights; on GHCR that is `packages: write`, granted by the package",
            ),
            PutError::Failed(failure) => failure.finding(&tag),
        })?;
        let was = write.from.as_ref().map(|digest| format!("; it was {digest}")).unwrap_or_default();
        self.tell(Event::Step(&format!("put {tag} on {}{was}", write.release.tag)));
        Ok(now().await?.as_ref() == Some(&write.to))
    }
}

/// The last look, with each tag that was written shown as it was first found.
fn outcome(
    plan: Plan,
    written: Vec<TagRow>,
    failed: HashMap<String, Finding>,
    dry_run: bool,
) -> (Vec<TagRow>, Vec<Finding>) {
    let Plan { mut rows, mut findings, writes } = plan;
    for row in
        rows.iter().filter(|row| !dry_run && writes.iter().any(|write| write.release.floating.as_str() == row.tag))
    {
        let name = format!("{}:{}", row.repository, row.tag);
        findings.push(
            Failure::Unknown("it did not stay where it was put; another publisher or a cache is at work".into())
                .finding(&name),
        );
    }
    findings.extend(rows.iter().filter_map(|row| failed.get(&row.tag).cloned()));
    rows.retain(|row| !written.iter().any(|first| first.tag == row.tag));
    rows.extend(written);
    rows.sort_by(|a, b| (a.release_line, &a.tag).cmp(&(b.release_line, &b.tag)));
    (rows, findings)
}
