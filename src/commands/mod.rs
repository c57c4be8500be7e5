//! The commands. Each gathers from the edges, lets `plan` decide, applies that, and returns its outcome.

pub mod audit;
mod branches;
mod charts;
pub mod check;
mod checkout;
mod ci;
mod downloads;
mod edits;
mod error;
mod events;
mod expect;
mod fetcher;
mod git_tags;
mod history;
pub mod init;
mod lines;
pub mod list;
mod named;
mod options;
pub mod preflight;
mod preparation;
pub mod publish;
mod published;
pub mod release;
mod render;
mod repairs;
pub mod resolve;
pub mod rewrite;
mod scanner;
mod search;
mod since;
mod trees;
mod unpacked;
mod versions;
mod wait;

pub use checkout::Checkout;
pub use ci::audience as audience_in_ci;
pub use error::{Cause, Error, ErrorKind, parse_names, usage};
pub use events::{Event, Events};
pub use fetcher::Fetcher;
pub use options::Options;

use crate::config::Policy;
use crate::image::Line;
use crate::plan::tags::expect::{Expected, Unexpected};
use crate::plan::{BranchLine, Revision};

/// What every command works with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub checkout: &'a Checkout,
    pub policy: &'a Policy,
    pub fetcher: &'a Fetcher,
    pub options: &'a Options,
}

impl Context<'_> {
    /// The release that a flag names.
    fn release(self, flag: &str, text: &str) -> Result<Expected, Cause> {
        Expected::parse(text, self.policy).map_err(|problem| match problem {
            Unexpected::NoVersion => usage(format!(
                "{flag} takes a release such as v1.34.12 or v1.35.0-rc.1, or its git tag, not `{text}`"
            )),
            Unexpected::Ambiguous => usage(format!(
                "`{text}` could be a release of several components; give {flag} its git tag, or pass --component"
            )),
        })
    }

    /// The same for a release that files or tags are to be put on.
    fn target(self, flag: &str, text: &str) -> Result<Expected, Cause> {
        let release = self.release(flag, text)?;
        if release.is_withdrawn(self.policy) {
            return Err(usage(format!(
                "{text} is withdrawn, since `skip-releases` lists it; give {flag} another release"
            )));
        }
        Ok(release)
    }

    /// What the working tree is a checkout of, unless `--branch` says so.
    fn revision(self) -> Result<Revision, Cause> {
        self.checkout
            .revision(self.options.branch.as_deref(), self.policy)
    }

    /// The version of Kubernetes that the files of `revision` are for, if one is given.
    fn kubernetes(self, revision: &Revision) -> Option<Line> {
        let config = &self.policy.preflight;
        let of_branch = match revision.any_line(self.policy.components()) {
            Ok(BranchLine::Release(line)) if config.lines_follow_kubernetes => Some(line),
            _ => None,
        };
        self.options.kubernetes.or(of_branch).or(config.kubernetes)
    }

    /// The policy, knowing this clone's git tags.
    fn policy_with_git_tags(self) -> Result<Policy, Cause> {
        if !self.policy.has_own_images() && self.policy.version_files.is_empty() {
            return Ok(self.policy.clone());
        }
        Ok(self
            .policy
            .with_git_tags(&self.checkout.known_refs()?.local.tags))
    }

    fn require_own_images(self) -> Result<(), Cause> {
        if !self.policy.has_own_images() {
            return Err(Cause::NoOwnImage);
        }
        Ok(())
    }
}
