//! Which line a branch has.

use crate::config::Policy;
use crate::image::{Line, Release};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BranchLine {
    Release(Line),
    /// Each image's newest line that has a release.
    Default,
    /// It has none, for this reason.
    None(String),
}

/// What git and the CI's variables say is checked out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checkout {
    Branch(String),
    /// The ref that the CI names, which may be a tag, and the tags at HEAD.
    Detached {
        ci_ref: Option<String>,
        tags: Vec<String>,
    },
    NoRepository,
}

impl BranchLine {
    pub fn of_branch(name: &str, default_branch: Option<&str>, policy: &Policy) -> Self {
        match policy.file.branches.line_of(name) {
            Some(line) => Self::supported(line, policy),
            None if default_branch
                .map_or(matches!(name, "main" | "master"), |default| default == name) =>
            {
                Self::Default
            }
            None => Self::None(format!(
                "`{name}` is neither a release branch nor the default branch"
            )),
        }
    }

    pub fn of_checkout(checkout: &Checkout, default_branch: Option<&str>, policy: &Policy) -> Self {
        let newest_line = |tags: &[String]| {
            tags.iter()
                .filter_map(|tag| Release::parse(tag, ""))
                .map(|release| release.line)
                .max()
        };
        match checkout {
            Checkout::Branch(name) => Self::of_branch(name, default_branch, policy),
            Checkout::NoRepository => Self::None("this is not a git repository".into()),
            Checkout::Detached {
                ci_ref: Some(name), ..
            } if Release::parse(name, "").is_none() => {
                Self::of_branch(name, default_branch, policy)
            }
            Checkout::Detached { ci_ref, tags } => {
                match newest_line(ci_ref.as_slice()).or(newest_line(tags)) {
                    Some(line) => Self::supported(line, policy),
                    None => Self::None("HEAD is detached and has no release tag".into()),
                }
            }
        }
    }

    fn supported(line: Line, policy: &Policy) -> Self {
        match policy.supports(line) {
            true => Self::Release(line),
            false => Self::None(format!("line {line} is outside the config's `lines`")),
        }
    }
}
