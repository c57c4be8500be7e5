//! The flags that several commands take, in groups. Each group's `apply` copies it into [`Options`].

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::commands::Options;
use crate::config::{Endpoint, Style};
use crate::image::Line;
use crate::output::{Detail, Format};

pub const PROJECT: &str = "Project";
pub const RUN: &str = "Run";
const GLOBAL: &str = "Global";
const MAX_TIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Args)]
pub struct Global {
    /// Run in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = GLOBAL)]
    directory: Option<PathBuf>,
    /// The config; by default tagbuoy.toml at the git root
    #[arg(long, value_name = "FILE", global = true, help_heading = GLOBAL)]
    config: Option<PathBuf>,
    /// Use no credentials: see what your users see
    #[arg(long, global = true, help_heading = GLOBAL)]
    anonymous: bool,
    /// Requests in flight for each host; by default 32, and more on HTTP/2
    #[arg(long, value_name = "N", global = true, help_heading = GLOBAL)]
    concurrency: Option<usize>,
    /// Deadline for a request and its retries; by default 30s
    #[arg(long, value_name = "TIME", value_parser = duration, global = true, help_heading = GLOBAL)]
    timeout: Option<Duration>,
    /// text, json, github, sarif or markdown
    #[arg(long, value_enum, default_value_t, hide_possible_values = true)]
    #[arg(global = true, help_heading = GLOBAL)]
    pub format: Format,
    /// Print only results and what fails the run
    #[arg(short, long, global = true, help_heading = GLOBAL)]
    quiet: bool,
    /// Log each request to stderr, and shorten no list
    #[arg(short, long, global = true, help_heading = GLOBAL)]
    verbose: bool,
}

impl Global {
    pub fn detail(&self) -> Detail {
        match (self.verbose, self.quiet) {
            (true, _) => Detail::Full,
            (false, true) => Detail::Quiet,
            (false, false) => Detail::Normal,
        }
    }

    pub fn apply(self, options: &mut Options) {
        options.directory = self.directory;
        options.config = self.config;
        options.anonymous = self.anonymous;
        options.concurrency = self.concurrency;
        options.timeout = self.timeout.unwrap_or(options.timeout);
    }
}

// `--endpoint` is declared on the program and again on each command. As a clap global, values after
// the command would replace those before it, and a lost `*` would send requests to the real hosts.
#[derive(Args)]
pub struct Endpoints {
    /// Reach HOST, or `*` for all, at URL; repeatable
    #[arg(long = "endpoint", value_name = "HOST=URL", help_heading = GLOBAL)]
    pub endpoints: Vec<Endpoint>,
}

#[derive(Args)]
pub struct OwnImages {
    /// An own image, in place of the config's; repeatable
    #[arg(long = "image", value_name = "REPO", help_heading = PROJECT)]
    images: Vec<String>,
    /// Work on this component of the config; repeatable
    #[arg(long = "component", value_name = "NAME", help_heading = PROJECT)]
    components: Vec<String>,
}

impl OwnImages {
    pub fn apply(self, options: &mut Options) {
        options.images = self.images;
        options.components = self.components;
    }
}

#[derive(Args)]
pub struct Remote {
    /// The git remote; by default origin
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    remote: Option<String>,
    /// By default the remote's HEAD, main or master
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    default_branch: Option<String>,
}

impl Remote {
    pub fn apply(self, options: &mut Options) {
        options.remote = self.remote;
        options.default_branch = self.default_branch;
    }
}

// What `list`, `check` and `preflight` read.
#[derive(Args)]
pub struct Inputs {
    /// Files, folders, chart archives, oci:// or https:// URLs, or `-` for stdin; by default the current folder
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read the files attached to this GitHub release, or to the `latest`
    #[arg(long, value_name = "TAG")]
    release: Option<String>,
    /// Read the release branches and the default branch
    #[arg(long, help_heading = PROJECT)]
    all_branches: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Inputs {
    pub fn into_paths(self, options: &mut Options) -> Vec<PathBuf> {
        options.release = self.release;
        options.all_branches = self.all_branches;
        self.remote.apply(options);
        self.paths
    }
}

// How `check` and `preflight` judge what they read.
#[derive(Args)]
pub struct Gate {
    /// Fail only on what is new since the merge base with REF, or `auto`
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Also run helm and kustomize, and read what they print
    #[arg(long)]
    render: bool,
    /// Judge workloads on this kind of cluster; repeatable
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    profiles: Vec<String>,
    /// The Kubernetes version to render charts for, and whose APIs count as served
    #[arg(long, value_name = "X.Y")]
    kubernetes: Option<Line>,
    /// Treat the working tree as this branch
    #[arg(long, value_name = "NAME", conflicts_with = "all_branches", help_heading = PROJECT)]
    branch: Option<String>,
}

impl Gate {
    pub fn apply(self, options: &mut Options) {
        options.since = self.since;
        options.render = self.render;
        options.profiles = self.profiles;
        options.kubernetes = self.kubernetes;
        options.branch = self.branch;
    }
}

// Which floating tags `audit`, `publish` and `release` work on.
#[derive(Args)]
pub struct FloatingTags {
    #[command(flatten)]
    images: OwnImages,
    /// Work on this line; repeatable
    #[arg(long = "line", value_name = "X.Y", help_heading = PROJECT)]
    lines: Vec<Line>,
    /// Work on every line that has a release
    #[arg(long, conflicts_with = "lines", help_heading = PROJECT)]
    all_lines: bool,
    /// Work on this branch and its line alone
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    branch: Option<String>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    style: TagStyle,
}

impl FloatingTags {
    pub fn apply(self, options: &mut Options) {
        self.images.apply(options);
        options.lines = self.lines;
        options.all_lines = self.all_lines;
        options.branch = self.branch;
        self.remote.apply(options);
        options.style = self.style.style;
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

impl Expectation {
    pub fn apply(self, options: &mut Options) {
        options.expect = self.expect;
        options.wait = self.wait.unwrap_or_default();
    }
}

// What `check` and `resolve` require of an image, besides that it exists.
#[derive(Args)]
pub struct Requirements {
    /// Also verify each image's manifests, config and layers
    #[arg(long)]
    deep: bool,
    #[command(flatten)]
    platforms: Platforms,
}

impl Requirements {
    pub fn apply(self, options: &mut Options) {
        options.deep = self.deep;
        options.platforms = self.platforms.platforms;
    }
}

#[derive(Args)]
pub struct Platforms {
    /// Require this platform; repeatable
    #[arg(long = "platform", value_name = "OS/ARCH", value_delimiter = ',')]
    pub platforms: Vec<String>,
}

#[derive(Args)]
pub struct TagStyle {
    /// Use `floating` tags, `patch` tags or `digest`s
    #[arg(long, hide_possible_values = true, help_heading = PROJECT)]
    pub style: Option<Style>,
}

#[derive(Args)]
pub struct DryRun {
    /// Show the plan and diffs, and change nothing
    #[arg(long, help_heading = RUN)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Strict {
    /// Fail on warnings too
    #[arg(long, help_heading = RUN)]
    pub strict: bool,
}

/// Parses plain seconds, or a time with units.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().map(Duration::from_secs);
    match seconds.or_else(|_| humantime::parse_duration(text)) {
        Ok(time) if time <= MAX_TIME => Ok(time),
        _ => Err("write a time of at most a week, such as 500ms, 30s or 10m"),
    }
}
