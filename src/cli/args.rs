//! The commands, each with the flags that it uses.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::flags::{
    AllBranches, AsBranch, Cluster, Components, Deep, DefaultBranch, DryRun, Expectation, Flags,
    ForceTag, Images, Inputs, Lines, Location, OneBranch, Output, Platforms, Registries, Remote,
    Since, Strict, TagStyle, Verbose,
};
use crate::output::{Detail, Format};
use crate::project::Options;

#[derive(Parser)]
#[command(name = "tagbuoy", bin_name = "tagbuoy", version, about, long_about = None)]
#[command(
    arg_required_else_help = true,
    args_override_self = true,
    max_term_width = 80
)]
#[command(after_help = "\
Examples:
  tagbuoy check                      Can every image here be pulled?
  tagbuoy audit ghcr.io/acme/ccm --all-lines
  tagbuoy release --pr               Publish tags and open pull requests

Exit codes: 0 fine, 1 an error or a refused change, 2 bad usage or config,
3 something could not be verified.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// List every image reference with its place
    #[command(after_help = "\
Examples:
  tagbuoy list
  tagbuoy list --all-branches --format json deploy/")]
    List(Offline<ListArgs>),
    /// Check that each image can be pulled and is on this branch's line
    #[command(after_help = "\
Examples:
  tagbuoy check
  tagbuoy check --since origin/main
  tagbuoy check --all-branches --anonymous
  tagbuoy check --expect v1.34.12 --wait 10m
  helm template . | tagbuoy check -")]
    Check(Online<CheckArgs>),
    /// Show a reference's digest and platforms, and the release it equals
    #[command(after_help = "\
Examples:
  tagbuoy resolve ghcr.io/acme/ccm:v1.34")]
    Resolve(Online<ResolveArgs>),
    /// Show the state of each floating tag
    #[command(after_help = "\
Examples:
  tagbuoy audit
  tagbuoy audit ghcr.io/acme/ccm --all-lines")]
    Audit(Online<AuditArgs>),
    /// Create and advance floating tags
    #[command(after_help = "\
Examples:
  tagbuoy publish --dry-run
  tagbuoy publish --image ghcr.io/acme/ccm --line 1.34")]
    Publish(Online<PublishArgs>),
    /// Point own images at this branch's line, or at a new release
    #[command(after_help = "\
Examples:
  tagbuoy rewrite --dry-run
  tagbuoy rewrite --to v1.34.12
  tagbuoy rewrite --branch release-v1.34 --style patch deploy/")]
    Rewrite(Online<RewriteArgs>),
    /// Publish, then rewrite every release branch and the default branch
    #[command(after_help = "\
Examples:
  tagbuoy release --dry-run
  tagbuoy release --pr --expect v1.34.12 --wait 10m")]
    Release(Online<ReleaseArgs>),
    /// Check that workloads can be scheduled on a fresh cluster
    #[command(after_help = "\
Examples:
  tagbuoy preflight deploy/
  tagbuoy preflight --profile kubeadm --profile hosted --kubernetes 1.34")]
    Preflight(Offline<PreflightArgs>),
    /// Write a config drawn from the repository
    #[command(after_help = "\
Examples:
  tagbuoy init
  tagbuoy init --image ghcr.io/acme/ccm")]
    Init(Offline<InitArgs>),
    /// Print shell completions
    #[command(after_help = "Examples:\n  source <(tagbuoy completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

// A command with no requests worth logging.
#[derive(Args)]
pub struct Offline<A: Args> {
    #[command(flatten)]
    own: A,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Online<A: Args> {
    #[command(flatten)]
    own: A,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    verbose: Verbose,
}

/// A command with its arguments. Its flags are in the [`Options`] beside it.
pub enum Task {
    List(Vec<PathBuf>),
    Check(Vec<PathBuf>),
    Resolve(Vec<String>),
    Audit(Vec<String>),
    Publish,
    Rewrite(Vec<PathBuf>),
    Release,
    Preflight(Vec<PathBuf>),
    /// With the file to write, if one is named.
    Init(Option<PathBuf>),
}

/// What the command line asks for.
pub enum Request {
    Run(Box<Run>),
    Completions(clap_complete::Shell),
}

pub struct Run {
    pub task: Task,
    pub options: Options,
    pub format: Format,
    pub detail: Detail,
}

impl Command {
    pub fn into_request(self) -> Request {
        match self {
            Self::List(args) => args.request(),
            Self::Check(args) => args.request(),
            Self::Resolve(args) => args.request(),
            Self::Audit(args) => args.request(),
            Self::Publish(args) => args.request(),
            Self::Rewrite(args) => args.request(),
            Self::Release(args) => args.request(),
            Self::Preflight(args) => args.request(),
            Self::Init(args) => args.request(),
            Self::Completions { shell } => Request::Completions(shell),
        }
    }
}

pub trait CommandArgs: Args {
    fn into_task(self, options: &mut Options) -> Task;
}

impl<A: CommandArgs> Offline<A> {
    fn request(self) -> Request {
        request(self.own, &self.output, false)
    }
}

impl<A: CommandArgs> Online<A> {
    fn request(self) -> Request {
        request(self.own, &self.output, self.verbose.verbose)
    }
}

fn request(args: impl CommandArgs, output: &Output, verbose: bool) -> Request {
    let mut options = Options::default();
    let task = args.into_task(&mut options);
    Request::Run(Box::new(Run {
        task,
        options,
        format: output.format,
        detail: match (verbose, output.quiet) {
            (true, _) => Detail::Full,
            (false, true) => Detail::Quiet,
            (false, false) => Detail::Normal,
        },
    }))
}

#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    components: Components,
    #[command(flatten)]
    all_branches: AllBranches,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for ListArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.location.apply(options);
        self.images.apply(options);
        self.components.apply(options);
        self.all_branches.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.registries.apply(options);
        self.strict.apply(options);
        Task::List(self.inputs.into_paths(options))
    }
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    inputs: Inputs,
    /// Accept own images at this unpushed version, or at the `next`
    #[arg(long, value_name = "VERSION")]
    pending: Option<String>,
    #[command(flatten)]
    expectation: Expectation,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    components: Components,
    #[command(flatten)]
    as_branch: AsBranch,
    #[command(flatten)]
    all_branches: AllBranches,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    deep: Deep,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for CheckArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.since.apply(options);
        self.cluster.apply(options);
        self.location.apply(options);
        self.images.apply(options);
        self.components.apply(options);
        self.as_branch.apply(options);
        self.all_branches.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.registries.apply(options);
        self.deep.apply(options);
        self.platforms.apply(options);
        self.strict.apply(options);
        self.expectation.apply(options);
        options.pending = self.pending;
        Task::Check(self.inputs.into_paths(options))
    }
}

#[derive(Args)]
pub struct ResolveArgs {
    /// Image references
    #[arg(required = true, value_name = "REF")]
    references: Vec<String>,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    components: Components,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    deep: Deep,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for ResolveArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.location.apply(options);
        self.images.apply(options);
        self.components.apply(options);
        self.registries.apply(options);
        self.deep.apply(options);
        self.platforms.apply(options);
        self.strict.apply(options);
        Task::Resolve(self.references)
    }
}

#[derive(Args)]
pub struct AuditArgs {
    /// Repositories, in place of the own images
    #[arg(value_name = "IMAGE")]
    repositories: Vec<String>,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    components: Components,
    #[command(flatten)]
    lines: Lines,
    #[command(flatten)]
    one_branch: OneBranch,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    tag_style: TagStyle,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for AuditArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.location.apply(options);
        self.images.apply(options);
        self.components.apply(options);
        self.lines.apply(options);
        self.one_branch.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.tag_style.apply(options);
        self.registries.apply(options);
        self.strict.apply(options);
        Task::Audit(self.repositories)
    }
}

#[derive(Args)]
pub struct PublishArgs {
    #[command(flatten)]
    expectation: Expectation,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    components: Components,
    #[command(flatten)]
    lines: Lines,
    #[command(flatten)]
    one_branch: OneBranch,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    tag_style: TagStyle,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    force: ForceTag,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for PublishArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.expectation.apply(options);
        self.location.apply(options);
        self.images.apply(options);
        self.components.apply(options);
        self.lines.apply(options);
        self.one_branch.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.tag_style.apply(options);
        self.registries.apply(options);
        self.platforms.apply(options);
        self.dry_run.apply(options);
        self.force.apply(options);
        self.strict.apply(options);
        Task::Publish
    }
}

#[derive(Args)]
pub struct RewriteArgs {
    /// Files or folders; by default the current folder
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Move to this release, whether or not it is pushed yet
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    /// The old version, where the files and git tags leave doubt
    #[arg(long, value_name = "VERSION", requires = "to")]
    from: Option<String>,
    /// Write nothing, and exit 1 if there are edits to make
    #[arg(long)]
    check: bool,
    /// Taken only to be refused with a better message
    #[arg(long, hide = true)]
    all_branches: bool,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    components: Components,
    #[command(flatten)]
    as_branch: AsBranch,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    tag_style: TagStyle,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for RewriteArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.location.apply(options);
        self.images.apply(options);
        self.components.apply(options);
        self.as_branch.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.tag_style.apply(options);
        self.registries.apply(options);
        self.dry_run.apply(options);
        self.strict.apply(options);
        options.to = self.to;
        options.from = self.from;
        options.check = self.check;
        options.all_branches = self.all_branches;
        Task::Rewrite(self.paths)
    }
}

#[derive(Args)]
pub struct ReleaseArgs {
    /// Push the branches and open a pull request for each
    #[arg(long)]
    pr: bool,
    /// Push the branches
    #[arg(long)]
    push: bool,
    /// github, gitlab, gitea or forgejo; by default as the CI or the remote shows
    #[arg(long, value_name = "KIND", value_parser = super::values::forge)]
    forge: Option<crate::forge::ForgeKind>,
    #[command(flatten)]
    publish: PublishArgs,
}

impl CommandArgs for ReleaseArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.publish.into_task(options);
        options.pr = self.pr;
        options.push = self.push;
        options.forge = self.forge;
        Task::Release
    }
}

#[derive(Args)]
pub struct PreflightArgs {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    as_branch: AsBranch,
    #[command(flatten)]
    all_branches: AllBranches,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    strict: Strict,
}

impl CommandArgs for PreflightArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.since.apply(options);
        self.cluster.apply(options);
        self.location.apply(options);
        self.as_branch.apply(options);
        self.all_branches.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.registries.apply(options);
        self.strict.apply(options);
        Task::Preflight(self.inputs.into_paths(options))
    }
}

#[derive(Args)]
pub struct InitArgs {
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    dry_run: DryRun,
}

impl CommandArgs for InitArgs {
    fn into_task(self, options: &mut Options) -> Task {
        self.location.apply(options);
        self.images.apply(options);
        self.remote.apply(options);
        self.dry_run.apply(options);
        Task::Init(options.config.take())
    }
}
