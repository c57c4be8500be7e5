//! Which line a branch or a checkout has.

use crate::config::{Component, NamedLine, Policy};
use crate::image::{Exact, Line};

/// What a tree is a checkout of. Each component reads its own line from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revision {
    Branch {
        name: String,
        is_default: bool,
    },
    /// A detached HEAD, with the tag that the CI names, and all the tags there.
    Detached {
        ci_tag: Option<String>,
        tags: Vec<String>,
    },
    /// There is no repository, or the command had no need to ask.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BranchLine {
    Release(Line),
    /// A release branch whose name lacks the major, which the releases then supply.
    Minor(u32),
    /// Each image's newest line that has a release.
    Default,
}

impl BranchLine {
    /// Whether a reference to `line` can be right on this branch.
    pub fn fits(self, line: Line) -> bool {
        match self {
            Self::Release(own) => own == line,
            Self::Minor(minor) => line.minor == minor,
            Self::Default => true,
        }
    }

    /// A release branch's line, as far as that can be told without a registry.
    pub fn likely_line(self, component: &Component) -> Option<Line> {
        match self {
            Self::Release(line) => Some(line),
            Self::Minor(minor) => {
                let major = component.tagged.last().map_or(0, |last| last.line().major);
                Some(Line::new(major, minor))
            }
            Self::Default => None,
        }
    }
}

/// Why a revision has no line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoLine {
    #[error("`{0}` is neither a release branch nor the default branch")]
    OtherBranch(String),
    #[error("line {0} is outside the config's `lines`")]
    Retired(Line),
    #[error("`{0}` is outside the config's `lines`")]
    RetiredBranch(String),
    #[error("HEAD is detached and has no release tag")]
    Detached,
    #[error("this is not a git repository")]
    NoRepository,
}

impl Revision {
    pub fn branch(name: &str, default_branch: Option<&str>) -> Self {
        let is_default = match default_branch {
            Some(default) => name == default,
            None => matches!(name, "main" | "master"),
        };
        Self::Branch {
            name: name.to_owned(),
            is_default,
        }
    }

    pub fn line(&self, component: &Component) -> Result<BranchLine, NoLine> {
        let line = match self {
            Self::Unknown => return Err(NoLine::NoRepository),
            Self::Branch { name, is_default } => match component.line_of_branch(name) {
                Some(NamedLine::Whole(line)) => line,
                Some(NamedLine::Minor(minor)) if component.supports_minor(minor) => {
                    return Ok(BranchLine::Minor(minor));
                }
                Some(NamedLine::Minor(_)) => return Err(NoLine::RetiredBranch(name.clone())),
                None if *is_default => return Ok(BranchLine::Default),
                None => return Err(NoLine::OtherBranch(name.clone())),
            },
            Self::Detached { ci_tag, tags } => newest_line(ci_tag.as_slice(), component)
                .or(newest_line(tags, component))
                .ok_or(NoLine::Detached)?,
        };
        if !component.supports(line) {
            return Err(NoLine::Retired(line));
        }
        Ok(BranchLine::Release(line))
    }

    /// The line that `{major}` and `{minor}` stand for in the config's paths.
    pub fn release_line(&self, policy: &Policy) -> Option<Line> {
        let line = |component| self.line(component).ok()?.likely_line(component);
        policy.components().iter().find_map(line)
    }

    /// Its line in the first of `components` that gives it one.
    pub fn any_line(&self, components: &[Component]) -> Result<BranchLine, NoLine> {
        let mut outcome = Err(NoLine::NoRepository);
        for component in components {
            outcome = outcome.or(self.line(component));
        }
        outcome
    }
}

fn newest_line(tags: &[String], component: &Component) -> Option<Line> {
    let releases = tags
        .iter()
        .filter_map(|tag| component.version_of_git_tag(tag));
    releases
        .filter(Exact::is_stable)
        .map(|release| release.line())
        .max()
}
