//! How a run is set up. The doc comments are also the command line's help.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::config::{Endpoint, Style};
use crate::image::Line;

const PROJECT: &str = "Project";
const REGISTRY: &str = "Registries";
const RUN: &str = "Run";

/// Settings for a [`Project`](crate::Project). Each field is the command-line option of that name.
#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Options {
    /// Run in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = PROJECT)]
    pub directory: Option<PathBuf>,
    /// The config; by default tagbuoy.toml at the git root
    #[arg(long, global = true, value_name = "FILE", help_heading = PROJECT)]
    pub config: Option<PathBuf>,
    /// An own image, in place of the config's; repeatable
    #[arg(long = "image", global = true, value_name = "REPO", help_heading = PROJECT)]
    pub images: Vec<String>,
    /// Treat the working tree as this branch
    #[arg(long, global = true, value_name = "NAME", help_heading = PROJECT)]
    pub branch: Option<String>,
    /// The git remote; by default origin
    #[arg(long, global = true, value_name = "NAME", help_heading = PROJECT)]
    pub remote: Option<String>,
    /// By default the remote's HEAD, main or master
    #[arg(long, global = true, value_name = "NAME", help_heading = PROJECT)]
    pub default_branch: Option<String>,
    /// Read the release branches and the default branch
    #[arg(long, global = true, conflicts_with = "branch", help_heading = PROJECT)]
    pub all_branches: bool,
    /// Publish or audit this line; repeatable
    #[arg(long = "line", global = true, value_name = "X.Y", help_heading = PROJECT)]
    pub lines: Vec<Line>,
    /// Publish or audit every line that has a release
    #[arg(long, global = true, conflicts_with = "lines", help_heading = PROJECT)]
    pub all_lines: bool,
    /// Write `floating` tags, `patch` tags or `digest`s
    #[arg(long, global = true, hide_possible_values = true, help_heading = PROJECT)]
    pub style: Option<Style>,

    /// Reach HOST, or `*` for all, at URL; repeatable
    #[arg(long = "endpoint", global = true, value_name = "HOST=URL", help_heading = REGISTRY)]
    pub endpoints: Vec<Endpoint>,
    /// Use no credentials: see what your users see
    #[arg(long, global = true, help_heading = REGISTRY)]
    pub anonymous: bool,
    /// Also verify the child manifests of an index
    #[arg(long, global = true, help_heading = REGISTRY)]
    pub deep: bool,
    /// Require this platform; repeatable
    #[arg(long = "platform", global = true, value_name = "OS/ARCH", value_delimiter = ',', help_heading = REGISTRY)]
    pub platforms: Vec<String>,
    /// Requests in flight for each host
    #[arg(long, global = true, value_name = "N", default_value_t = 32, help_heading = REGISTRY)]
    pub concurrency: usize,
    /// Deadline for a request and its retries
    #[arg(long, global = true, value_name = "TIME", default_value = "30s", value_parser = duration, help_heading = REGISTRY)]
    pub timeout: Duration,

    /// Show the plan and diffs, and change nothing
    #[arg(long, global = true, help_heading = RUN)]
    pub dry_run: bool,
    /// Move a tag that diverged or would lose a platform
    #[arg(long, global = true, help_heading = RUN)]
    pub force: bool,
    /// Fail on warnings too
    #[arg(long, global = true, help_heading = RUN)]
    pub strict: bool,

    /// `check`, `preflight`: also run helm and kustomize.
    #[arg(skip)]
    pub render: bool,
    /// `check`, `preflight`: the cluster profiles.
    #[arg(skip)]
    pub profiles: Vec<String>,
    /// `check`, `preflight`: the Kubernetes version.
    #[arg(skip)]
    pub kubernetes: Option<Line>,
    /// `rewrite`: write nothing, and fail if edits are pending.
    #[arg(skip)]
    pub check: bool,
    /// `publish`, `release`: a release that every own image must have.
    #[arg(skip)]
    pub expect: Option<String>,
    /// `publish`, `release`: how long to wait for the expected release.
    #[arg(skip)]
    pub wait: Duration,
    /// `release`: push the branches.
    #[arg(skip)]
    pub push: bool,
    /// `release`: push the branches and open pull requests.
    #[arg(skip)]
    pub pr: bool,

    #[arg(skip)]
    pub(crate) observer: Option<Observer>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            directory: None,
            config: None,
            images: Vec::new(),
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
            concurrency: 32,
            timeout: Duration::from_secs(30),
            dry_run: false,
            force: false,
            strict: false,
            render: false,
            profiles: Vec::new(),
            kubernetes: None,
            check: false,
            expect: None,
            wait: Duration::ZERO,
            push: false,
            pr: false,
            observer: None,
        }
    }
}

pub type Observer = Arc<dyn Fn(Event) + Send + Sync>;

/// What happens during a run, for a progress display.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    LookupsStarted(usize),
    LookupDone,
    Request(&'a str),
    /// A write or a wait, which is told at once in case the run is cut short.
    Step(&'a str),
}

/// Plain seconds, or a time with units.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text
        .parse()
        .map(Duration::from_secs)
        .or_else(|_| humantime::parse_duration(text));
    let within_a_week = parsed.ok().filter(|time| time.as_secs() <= 7 * 86_400);
    within_a_week
        .ok_or_else(|| "write a time of at most a week, such as 500ms, 30s or 10m".to_owned())
}
