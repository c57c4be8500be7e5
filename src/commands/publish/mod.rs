//! `publish`: which lines and images, and waiting for an expected release.

mod converge;

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::branches::{AskRemote, Branches};
use super::error::{Cause, usage};
use super::{Error, Event, Project};
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::Release;
use crate::plan::init::{MAX_UNRANGED_BRANCHES, SUGGESTED_LINES};
use crate::plan::tags::publish;
use crate::plan::{BranchLine, Lines, Snapshot};
use crate::report::{CommandName, Report};

const MAX_POLL: Duration = Duration::from_secs(15);

impl Project {
    /// Creates and advances the own images' floating tags.
    pub async fn publish(&self) -> Result<Report, Error> {
        self.require_own_images()?;
        let mut report = self.report(CommandName::Publish);
        let branches = self.branches_for_lines(&mut report)?;
        self.require_range(&branches)?;
        if self.await_release(&mut report).await? {
            self.publish_images(
                |image| !image.never_floats,
                &self.lines(&branches),
                &mut report,
            )
            .await;
        }
        Ok(self.conclude(report))
    }

    /// The branches; none need be found where the command line gives the lines.
    pub(super) fn branches_for_lines(&self, report: &mut Report) -> Result<Branches, Cause> {
        if self.options.all_lines || !self.options.lines.is_empty() {
            return self.git.as_ref().map_or(Ok(Branches::default()), |git| {
                self.branches(git, AskRemote::Never)
            });
        }
        let branches = self
            .git
            .as_ref()
            .map(|git| self.branches(git, AskRemote::IfNeeded))
            .transpose()?
            .unwrap_or_default();
        Self::require_lines(&branches, report)?;
        Ok(branches)
    }

    pub(super) fn require_lines(branches: &Branches, report: &mut Report) -> Result<(), Cause> {
        if branches.list.is_empty() {
            return Err(usage(
                "no release branch or default branch gives a line; pass --line X.Y or --all-lines",
            ));
        } else if branches.release_count() == 0 {
            let finding = Finding::new(
                Rule::NoReleaseBranch,
                "no release branch was found, so only the default branch counts",
            );
            report.findings.push(finding.with_help(
                "check `branches` and `lines` in the config; if there are none, turn this rule off",
            ));
        }
        Ok(())
    }

    pub(super) fn require_range(&self, branches: &Branches) -> Result<(), Cause> {
        let count = branches.release_count();
        match branches
            .list
            .get(count.saturating_sub(SUGGESTED_LINES))
            .map(|branch| &branch.line)
        {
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
        let Some(tag) = &self.options.expect else {
            return Ok(true);
        };
        let expected = Release::parse(tag, self.policy.split_variant(tag).1);
        let expected = expected.ok_or_else(|| {
            usage(format!(
                "--expect takes a stable release such as v1.34.12, not `{tag}`"
            ))
        })?;
        let (started, mut pause) = (Instant::now(), Duration::from_millis(250));
        loop {
            let lacking = self
                .settle(&mut Snapshot::default(), |snapshot| {
                    publish::awaited(&expected, &self.policy, snapshot)
                })
                .await;
            let left = self.options.wait.saturating_sub(started.elapsed());
            if lacking.is_empty() || left.is_zero() {
                let has_arrived = lacking.is_empty();
                report.findings.extend(lacking);
                return Ok(has_arrived);
            }
            self.tell(Event::Step(&format!(
                "waiting for {tag}, for {}s more at most",
                left.as_secs()
            )));
            tokio::time::sleep(pause.min(left)).await;
            pause = (pause * 2).min(MAX_POLL);
            self.client.reset();
        }
    }

    pub(super) async fn publish_images(
        &self,
        floats: impl Fn(&OwnImage) -> bool,
        lines: &Lines,
        report: &mut Report,
    ) {
        let (floating, fixed): (Vec<&OwnImage>, Vec<&OwnImage>) =
            self.policy.images.iter().partition(|image| floats(image));
        report.notes.extend(fixed.iter().map(|image| {
            format!(
                "{} gets no floating tags, because of its style",
                image.repository
            )
        }));
        let warnings =
            |snapshot: &Snapshot| publish::warnings(&fixed, lines, &self.policy, snapshot);
        report
            .findings
            .extend(self.settle(&mut Snapshot::default(), warnings).await);
        for (rows, findings) in join_all(
            floating
                .iter()
                .map(|image| self.converge(&image.repository, lines)),
        )
        .await
        {
            report.tags.extend(rows);
            report.findings.extend(findings);
        }
    }
}
