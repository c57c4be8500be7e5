//! Which lines a run is about.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::expect::Expected;
use crate::config::{OwnImage, Policy};
use crate::image::{Channel, Line};
use crate::plan::catalog::Catalog;
use crate::plan::{BranchLine, Failure, Revision, Snapshot};

/// What `--line` and `--all-lines` ask for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LineChoice {
    #[default]
    OfBranches,
    Given(Vec<Line>),
    All,
}

impl LineChoice {
    /// Whether a branch on which the images have `lines` is part of the run.
    pub fn covers(&self, lines: &BTreeSet<Line>) -> bool {
        match self {
            Self::Given(given) => {
                !lines.is_empty() && lines.iter().all(|line| given.contains(line))
            }
            Self::OfBranches | Self::All => true,
        }
    }
}

/// What git and the command line say about lines.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub choice: LineChoice,
    pub branches: Vec<Revision>,
    /// `--branch` named the one branch, so no line counts but that branch's.
    pub is_one_branch: bool,
    pub git_tags: Vec<String>,
    /// The release of `--expect`.
    pub expected: Option<Expected>,
}

/// Each line of a run, with the branch that has it.
pub(super) type ChosenLines = BTreeMap<Line, Option<Arc<str>>>;

impl Lines {
    pub(super) fn of(&self, image: OwnImage, catalog: &Catalog) -> Result<ChosenLines, Failure> {
        let released = catalog.lines(image)?;
        let of_branches = self.of_branches(image, catalog)?;
        let mut lines: BTreeSet<Line> = match &self.choice {
            LineChoice::OfBranches => {
                let expected = self
                    .expected
                    .iter()
                    .filter(|release| release.covers(image.component));
                let expected = expected.map(|release| release.goal.version.line());
                let supported = expected.filter(|line| image.component.supports(*line));
                of_branches.keys().copied().chain(supported).collect()
            }
            LineChoice::Given(given) => given.iter().copied().collect(),
            LineChoice::All => &released | &withdrawn_but_tagged(image, catalog)?,
        };
        if self.is_one_branch {
            lines.retain(|line| of_branches.contains_key(line));
        }
        Ok(lines
            .into_iter()
            .map(|line| (line, of_branches.get(&line).cloned()))
            .collect())
    }

    /// Whether neither the config nor a flag leaves `line` out.
    pub(super) fn admits(
        &self,
        line: Line,
        image: OwnImage,
        catalog: &Catalog,
    ) -> Result<bool, Failure> {
        if self.is_open_ended() {
            return Ok(image.component.supports(line));
        }
        Ok(self.of(image, catalog)?.contains_key(&line))
    }

    /// Whether a line that no branch has yet is of interest.
    pub(super) fn is_open_ended(&self) -> bool {
        !self.is_one_branch && !matches!(self.choice, LineChoice::Given(_))
    }

    fn of_branches(
        &self,
        image: OwnImage,
        catalog: &Catalog,
    ) -> Result<BTreeMap<Line, Arc<str>>, Failure> {
        let mut branches = BTreeMap::new();
        for revision in &self.branches {
            if let Revision::Branch { name, .. } = revision
                && let Ok(branch) = revision.line(image.component)
                && let Some(line) = catalog.line_on(image, branch)?
            {
                // A release branch speaks for its line before the default branch does.
                if branch != BranchLine::Default || !branches.contains_key(&line) {
                    branches.insert(line, name.as_str().into());
                }
            }
        }
        Ok(branches)
    }
}

/// The lines with a withdrawn release and a minor tag, which may still serve it.
fn withdrawn_but_tagged(image: OwnImage, catalog: &Catalog) -> Result<BTreeSet<Line>, Failure> {
    let listed = catalog.snapshot.tags(image.repository)?;
    let mut lines = BTreeSet::new();
    for release in catalog.releases(image, None)?.iter() {
        let line = release.line();
        if image.component.is_withdrawn(release)
            && image.component.supports(line)
            && let Some(tag) = catalog.tag(image, &Channel::minor(line, None), Some(release))
            && listed.contains(tag.as_str())
        {
            lines.insert(line);
        }
    }
    Ok(lines)
}

/// The lines that the own images have on a branch, as far as they are known. With no own image, its name says.
pub fn lines_on(revision: &Revision, policy: &Policy, snapshot: &Snapshot) -> BTreeSet<Line> {
    if !policy.has_own_images() {
        return BTreeSet::from_iter(revision.release_line(policy));
    }
    let catalog = Catalog::new(snapshot);
    let mut lines = BTreeSet::new();
    for image in policy.images() {
        if let Ok(branch) = revision.line(image.component)
            && let Ok(Some(line)) = catalog.line_on(image, branch)
        {
            lines.insert(line);
        }
    }
    lines
}
