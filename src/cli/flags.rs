//! The flags that several commands share, in the groups that they come in.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::config::{Endpoint, Style};
use crate::image::Line;
use crate::output::Format;
use crate::project::Options;

const PROJECT: &str = "Project";
const REGISTRIES: &str = "Registries";
const RUN: &str = "Run";
const MAX_TIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Flags that set [`Options`]. One that was not given leaves its option as it is.
pub trait Flags {
    fn apply(self, options: &mut Options);
}

#[derive(Args)]
pub struct Location {
    /// Run in this folder
    #[arg(short = 'C', value_name = "DIR", help_heading = PROJECT)]
    directory: Option<PathBuf>,
    /// The config; by default tagbuoy.toml at the git root
    #[arg(long, value_name = "FILE", help_heading = PROJECT)]
    config: Option<PathBuf>,
}

impl Flags for Location {
    fn apply(self, options: &mut Options) {
        options.directory = self.directory.or(options.directory.take());
        options.config = self.config.or(options.config.take());
    }
}

#[derive(Args)]
pub struct Images {
    /// An own image, in place of the config's; repeatable
    #[arg(long = "image", value_name = "REPO", help_heading = PROJECT)]
    images: Vec<String>,
}

impl Flags for Images {
    fn apply(self, options: &mut Options) {
        options.images.extend(self.images);
    }
}

#[derive(Args)]
pub struct Components {
    /// Work on this component of the config; repeatable
    #[arg(long = "component", value_name = "NAME", help_heading = PROJECT)]
    components: Vec<String>,
}

impl Flags for Components {
    fn apply(self, options: &mut Options) {
        options.components = self.components;
    }
}

#[derive(Args)]
pub struct Remote {
    /// The git remote; by default origin
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    remote: Option<String>,
}

impl Flags for Remote {
    fn apply(self, options: &mut Options) {
        options.remote = self.remote.or(options.remote.take());
    }
}

#[derive(Args)]
pub struct DefaultBranch {
    /// By default the remote's HEAD, main or master
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    default_branch: Option<String>,
}

impl Flags for DefaultBranch {
    fn apply(self, options: &mut Options) {
        options.default_branch = self.default_branch.or(options.default_branch.take());
    }
}

#[derive(Args)]
pub struct AsBranch {
    /// Treat the working tree as this branch
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    branch: Option<String>,
}

impl Flags for AsBranch {
    fn apply(self, options: &mut Options) {
        options.branch = self.branch.or(options.branch.take());
    }
}

#[derive(Args)]
pub struct AllBranches {
    /// Read the release branches and the default branch
    #[arg(long, help_heading = PROJECT)]
    all_branches: bool,
}

impl Flags for AllBranches {
    fn apply(self, options: &mut Options) {
        options.all_branches |= self.all_branches;
    }
}

#[derive(Args)]
pub struct Lines {
    /// Work on this line; repeatable
    #[arg(long = "line", value_name = "X.Y", help_heading = PROJECT)]
    lines: Vec<Line>,
    /// Work on every line that has a release
    #[arg(long, conflicts_with = "lines", help_heading = PROJECT)]
    all_lines: bool,
}

impl Flags for Lines {
    fn apply(self, options: &mut Options) {
        options.lines.extend(self.lines);
        options.all_lines |= self.all_lines;
    }
}

#[derive(Args)]
pub struct OneBranch {
    /// Work on this branch and its line alone
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    branch: Option<String>,
}

impl Flags for OneBranch {
    fn apply(self, options: &mut Options) {
        options.branch = self.branch.or(options.branch.take());
    }
}

#[derive(Args)]
pub struct TagStyle {
    /// Use `floating` tags, `patch` tags or `digest`s
    #[arg(long, hide_possible_values = true, help_heading = PROJECT)]
    style: Option<Style>,
}

impl Flags for TagStyle {
    fn apply(self, options: &mut Options) {
        options.style = self.style.or(options.style.take());
    }
}

#[derive(Args)]
pub struct Registries {
    /// Reach HOST, or `*` for all, at URL; repeatable
    #[arg(long = "endpoint", value_name = "HOST=URL", help_heading = REGISTRIES)]
    endpoints: Vec<Endpoint>,
    /// Use no credentials: see what your users see
    #[arg(long, help_heading = REGISTRIES)]
    anonymous: bool,
    /// Requests in flight for each host; by default 32, and more on HTTP/2
    #[arg(long, value_name = "N", help_heading = REGISTRIES)]
    concurrency: Option<usize>,
    /// Deadline for a request and its retries; by default 30s
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = REGISTRIES)]
    timeout: Option<Duration>,
}

impl Flags for Registries {
    fn apply(self, options: &mut Options) {
        options.endpoints.extend(self.endpoints);
        options.anonymous |= self.anonymous;
        options.is_concurrency_given |= self.concurrency.is_some();
        options.concurrency = self.concurrency.unwrap_or(options.concurrency);
        options.timeout = self.timeout.unwrap_or(options.timeout);
    }
}

#[derive(Args)]
pub struct Deep {
    /// Also verify each image's manifests, config and layers
    #[arg(long, help_heading = REGISTRIES)]
    deep: bool,
}

impl Flags for Deep {
    fn apply(self, options: &mut Options) {
        options.deep |= self.deep;
    }
}

#[derive(Args)]
pub struct Platforms {
    /// Require this platform; repeatable
    #[arg(long = "platform", value_name = "OS/ARCH", value_delimiter = ',', help_heading = REGISTRIES)]
    platforms: Vec<String>,
}

impl Flags for Platforms {
    fn apply(self, options: &mut Options) {
        options.platforms.extend(self.platforms);
    }
}

#[derive(Args)]
pub struct DryRun {
    /// Show the plan and diffs, and change nothing
    #[arg(long, help_heading = RUN)]
    dry_run: bool,
}

impl Flags for DryRun {
    fn apply(self, options: &mut Options) {
        options.dry_run |= self.dry_run;
    }
}

#[derive(Args)]
pub struct Force {
    /// Move a tag that diverged or would lose a platform
    #[arg(long, help_heading = RUN)]
    force: bool,
}

impl Flags for Force {
    fn apply(self, options: &mut Options) {
        options.force |= self.force;
    }
}

// Only a command with no arguments can let `--force` take a word.
#[derive(Args)]
pub struct ForceTag {
    /// Move TAG, or that of --line, though it diverged or would lose a platform
    #[arg(long, value_name = "TAG", help_heading = RUN)]
    force: Option<Option<String>>,
}

impl Flags for ForceTag {
    fn apply(self, options: &mut Options) {
        options.force = self.force.is_some();
        options.force_tag = self.force.flatten();
    }
}

#[derive(Args)]
pub struct Strict {
    /// Fail on warnings too
    #[arg(long, help_heading = RUN)]
    strict: bool,
}

impl Flags for Strict {
    fn apply(self, options: &mut Options) {
        options.strict |= self.strict;
    }
}

#[derive(Args)]
pub struct Cluster {
    /// Also run helm and kustomize, and read what they print
    #[arg(long)]
    render: bool,
    /// Judge workloads on this kind of cluster; repeatable
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    profiles: Vec<String>,
    /// The Kubernetes version whose APIs count as served
    #[arg(long, value_name = "X.Y")]
    kubernetes: Option<Line>,
}

impl Flags for Cluster {
    fn apply(self, options: &mut Options) {
        options.render = self.render;
        options.profiles = self.profiles;
        options.kubernetes = self.kubernetes;
    }
}

#[derive(Args)]
pub struct Inputs {
    /// Files, folders, chart archives, oci:// or https:// URLs, or `-` for stdin; by default the current folder
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read the files attached to this GitHub release, or to the `latest`
    #[arg(long, value_name = "TAG")]
    release: Option<String>,
}

impl Inputs {
    pub fn into_paths(self, options: &mut Options) -> Vec<PathBuf> {
        options.release = self.release;
        self.paths
    }
}

#[derive(Args)]
pub struct Since {
    /// Fail only on what is new since the merge base with REF, or `auto`
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

impl Flags for Since {
    fn apply(self, options: &mut Options) {
        options.since = self.since;
    }
}

#[derive(Args)]
pub struct Expectation {
    /// Fail unless every own image has this release
    #[arg(long, value_name = "TAG")]
    expect: Option<String>,
    /// Wait this long for the expected release; with no TIME, 10m
    #[arg(long, value_name = "TIME", requires = "expect", value_parser = duration)]
    #[arg(num_args = 0..=1, default_missing_value = "10m")]
    wait: Option<Duration>,
}

impl Flags for Expectation {
    fn apply(self, options: &mut Options) {
        options.expect = self.expect;
        options.wait = self.wait.unwrap_or_default();
    }
}

#[derive(Args)]
pub struct Output {
    /// text, json, github, sarif or markdown
    #[arg(long, value_enum, default_value_t, hide_possible_values = true, help_heading = RUN)]
    pub format: Format,
    /// Print only results and what fails the run
    #[arg(short, long, help_heading = RUN)]
    pub quiet: bool,
}

#[derive(Args)]
pub struct Verbose {
    /// Log each request to stderr, and shorten no list
    #[arg(short, long, help_heading = RUN)]
    pub verbose: bool,
}

/// Plain seconds, or a time with units.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().map(Duration::from_secs);
    match seconds.or_else(|_| humantime::parse_duration(text)) {
        Ok(time) if time <= MAX_TIME => Ok(time),
        _ => Err("write a time of at most a week, such as 500ms, 30s or 10m"),
    }
}
