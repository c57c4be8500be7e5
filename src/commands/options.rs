//! The one set of options, which every command reads.

use std::path::PathBuf;
use std::time::Duration;

use super::{Cause, Events, usage};
use crate::config::{Endpoint, Style};
use crate::forge::ForgeKind;
use crate::image::{Line, Platform};
use crate::plan::Requirements;
use crate::plan::tags::LineChoice;
use crate::plan::tags::publish::Force;

/// Settings for a [`Project`](crate::Project).
///
/// Each field is the command-line option of that name. A command heeds those that its `--help` lists.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder to run in.
    pub directory: Option<PathBuf>,
    /// The config; by default `tagbuoy.toml` at the git root.
    pub config: Option<PathBuf>,
    /// Own images, in place of the config's.
    pub images: Vec<String>,
    /// Work on these of the config's components alone.
    pub components: Vec<String>,
    /// The branch that the working tree counts as. For `audit`, `publish` and `release`, the only one.
    pub branch: Option<String>,
    /// The git remote; by default `origin`.
    pub remote: Option<String>,
    /// By default the remote's HEAD, `main` or `master`.
    pub default_branch: Option<String>,
    /// `list`, `check`, `preflight`: read the release branches and the default branch.
    pub all_branches: bool,
    /// `audit`, `publish`, `release`: these lines.
    pub lines: Vec<Line>,
    /// `audit`, `publish`, `release`: every line that has a release.
    pub all_lines: bool,
    /// The style of every own image, in place of the config's.
    pub style: Option<Style>,
    /// Where to reach registries.
    pub endpoints: Vec<Endpoint>,
    /// Use no credentials.
    pub anonymous: bool,
    /// `check`, `resolve`: also verify each image's manifests, config and layers.
    pub deep: bool,
    /// Platforms to require, as `OS/ARCH`.
    pub platforms: Vec<String>,
    /// Requests in flight for each host. With `None`, the config or the host decides.
    pub concurrency: Option<usize>,
    /// The deadline for a request and its retries.
    pub timeout: Duration,
    /// Report the plan, and change nothing.
    pub dry_run: bool,
    /// `publish`, `release`: move a tag of `lines` that diverged or would lose a platform.
    pub force: bool,
    /// `publish`, `release`: the same for this one tag, which may be any floating tag.
    pub force_tag: Option<String>,
    /// Fail on warnings too.
    pub strict: bool,
    /// `check`, `preflight`: also run helm and kustomize.
    pub render: bool,
    /// `check`, `preflight`: fail only on findings that the merge base with this lacks; or `auto`.
    pub since: Option<String>,
    /// `list`, `check`, `preflight`: read the files of this GitHub release, or of the `latest`.
    pub release: Option<String>,
    /// `check`: read the newest release of each supported line, in place of the working tree.
    pub published: bool,
    /// `check`, `preflight`: the cluster profiles.
    pub profiles: Vec<String>,
    /// `check`, `preflight`: the Kubernetes version.
    pub kubernetes: Option<Line>,
    /// `rewrite`: write nothing, and fail if edits are pending.
    pub check: bool,
    /// `rewrite`: the release to move own images to, whether or not it is pushed yet.
    pub to: Option<String>,
    /// `rewrite`: the version that `to` takes the place of.
    pub from: Option<String>,
    /// `rewrite`: with `to`, the new version of own charts that have their own numbers: `patch`, `minor`, `major` or a version.
    pub chart_version: Option<String>,
    /// `check`: a version, or `next`, that own images may name before it is pushed.
    pub pending: Option<String>,
    /// `check`, `publish`, `release`: a release that every own image must have.
    pub expect: Option<String>,
    /// `check`, `publish`, `release`: how long to wait for the expected release.
    pub wait: Duration,
    /// `release`: push the branches.
    pub push: bool,
    /// `release`: push the branches and open pull requests.
    pub pr: bool,
    /// `release`: the kind of server, where neither the CI nor the remote shows it.
    pub forge: Option<ForgeKind>,
    /// `release`: a shell command to run after each branch's edits, whose changes are committed with them.
    pub run: Option<String>,
    /// `release`: how long `run` may take on one branch.
    pub run_timeout: Duration,
    pub(crate) events: Events,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            directory: None,
            config: None,
            images: Vec::new(),
            components: Vec::new(),
            branch: None,
            remote: None,
            default_branch: None,
            all_branches: false,
            lines: Vec::new(),
            all_lines: false,
            style: None,
            endpoints: Vec::new(),
            anonymous: false,
            deep: false,
            platforms: Vec::new(),
            concurrency: None,
            timeout: Duration::from_secs(30),
            dry_run: false,
            force: false,
            force_tag: None,
            strict: false,
            render: false,
            since: None,
            release: None,
            published: false,
            profiles: Vec::new(),
            kubernetes: None,
            check: false,
            to: None,
            from: None,
            chart_version: None,
            pending: None,
            expect: None,
            wait: Duration::ZERO,
            push: false,
            pr: false,
            forge: None,
            run: None,
            run_timeout: Duration::from_secs(15 * 60),
            events: Events::default(),
        }
    }
}

impl Options {
    pub(super) fn requirements(&self) -> Result<Requirements, Cause> {
        Ok(Requirements {
            deep: self.deep,
            platforms: self.required_platforms()?,
        })
    }

    pub(super) fn required_platforms(&self) -> Result<Vec<Platform>, Cause> {
        let parsed: Result<_, _> = self
            .platforms
            .iter()
            .map(|text| text.parse::<Platform>())
            .collect();
        parsed.map_err(|error| usage(error.to_string()))
    }

    pub(crate) fn line_choice(&self) -> LineChoice {
        if !self.lines.is_empty() {
            LineChoice::Given(self.lines.clone())
        } else if self.all_lines {
            LineChoice::All
        } else {
            LineChoice::OfBranches
        }
    }

    pub(super) fn forced_tags(&self) -> Force {
        match &self.force_tag {
            Some(tag) => Force::Tag(tag.clone()),
            None if self.force => Force::MinorTags,
            None => Force::None,
        }
    }

    pub(super) fn pushes(&self) -> bool {
        self.push || self.pr
    }
}
