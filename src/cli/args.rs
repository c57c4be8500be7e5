//! The commands, each with the flags that it uses.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::flags::{
    DryRun, Endpoints, Expectation, FloatingTags, Gate, Global, Inputs, OwnImages, PROJECT,
    Platforms, RUN, Remote, Requirements, Strict, TagStyle, duration,
};
use crate::commands::{Error, Options};
use crate::forge::ForgeKind;
use crate::output::{Detail, Format};
use crate::project::Project;
use crate::report::Report;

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
struct Cli {
    #[command(flatten)]
    endpoints: Endpoints,
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Task(Box<Task>),
    /// Print shell completions
    #[command(after_help = "Examples:\n  source <(tagbuoy completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

// The commands that work on a project.
#[derive(Subcommand)]
pub enum Task {
    /// List every image reference with its place
    #[command(after_help = "\
Examples:
  tagbuoy list
  tagbuoy list --all-branches --format json deploy/")]
    List(ListArgs),
    /// Check that each image can be pulled and is on this branch's line
    #[command(after_help = "\
Examples:
  tagbuoy check
  tagbuoy check --since origin/main
  tagbuoy check --all-branches
  tagbuoy check --published
  tagbuoy check --expect v1.34.12 --wait 10m
  helm template . | tagbuoy check -")]
    Check(CheckArgs),
    /// Show a reference's digest and platforms, and the release it equals
    #[command(after_help = "\
Examples:
  tagbuoy resolve ghcr.io/acme/ccm:v1.34")]
    Resolve(ResolveArgs),
    /// Show the state of each floating tag
    #[command(after_help = "\
Examples:
  tagbuoy audit
  tagbuoy audit ghcr.io/acme/ccm --all-lines")]
    Audit(AuditArgs),
    /// Create and advance floating tags
    #[command(after_help = "\
Examples:
  tagbuoy publish --dry-run
  tagbuoy publish --image ghcr.io/acme/ccm --line 1.34")]
    Publish(PublishArgs),
    /// Repair moved images, and point own ones at this branch's line or a new release
    #[command(after_help = "\
Examples:
  tagbuoy rewrite --dry-run
  tagbuoy rewrite --to v1.34.12
  tagbuoy rewrite --branch release-v1.34 --style patch deploy/")]
    Rewrite(RewriteArgs),
    /// Publish, then rewrite every release branch and the default branch
    #[command(after_help = "\
Examples:
  tagbuoy release --dry-run
  tagbuoy release --pr --expect v1.34.12 --wait 10m")]
    Release(ReleaseArgs),
    /// Check that workloads can be scheduled on a fresh cluster
    #[command(after_help = "\
Examples:
  tagbuoy preflight deploy/
  tagbuoy preflight --profile kubeadm --profile hosted --kubernetes 1.34")]
    Preflight(PreflightArgs),
    /// Write a config drawn from the repository
    #[command(after_help = "\
Examples:
  tagbuoy init
  tagbuoy init --image ghcr.io/acme/ccm")]
    Init(InitArgs),
}

/// What the command line asks for.
pub struct Invocation {
    pub command: Command,
    /// Holds the global flags alone.
    pub options: Options,
    pub format: Format,
    pub detail: Detail,
}

/// The whole command line, for parsing and for completions.
pub fn grammar() -> clap::Command {
    Cli::command().mut_subcommands(Endpoints::augment_args)
}

/// Parses this process's arguments.
pub fn parse() -> Result<Invocation, clap::Error> {
    let matches = grammar().try_get_matches()?;
    let cli = Cli::from_arg_matches(&matches)?;
    let (format, detail) = (cli.global.format, cli.global.detail());
    let mut options = Options::default();
    cli.global.apply(&mut options);
    options.endpoints = cli.endpoints.endpoints;
    if let Some((_, of_command)) = matches.subcommand() {
        let after_command = Endpoints::from_arg_matches(of_command)?;
        options.endpoints.extend(after_command.endpoints);
    }
    Ok(Invocation {
        command: cli.command,
        options,
        format,
        detail,
    })
}

impl Task {
    /// Adds the command's own flags to `options`, and runs it.
    pub async fn run(self, mut options: Options) -> Result<Report, Error> {
        match self {
            Self::List(args) => {
                args.images.apply(&mut options);
                options.strict = args.strict.strict;
                let paths = args.inputs.into_paths(&mut options);
                Project::open(options)?.list(&paths)
            }
            Self::Check(args) => {
                args.images.apply(&mut options);
                options.pending = args.pending;
                options.published = args.published;
                args.expectation.apply(&mut options);
                args.gate.apply(&mut options);
                args.requirements.apply(&mut options);
                options.strict = args.strict.strict;
                let paths = args.inputs.into_paths(&mut options);
                Project::open(options)?.check(&paths).await
            }
            Self::Resolve(args) => {
                args.images.apply(&mut options);
                args.requirements.apply(&mut options);
                options.strict = args.strict.strict;
                Project::open(options)?.resolve(&args.references).await
            }
            Self::Audit(args) => {
                args.tags.apply(&mut options);
                options.strict = args.strict.strict;
                Project::open(options)?
                    .audit_images(&args.repositories)
                    .await
            }
            Self::Publish(args) => {
                args.apply(&mut options);
                Project::open(options)?.publish().await
            }
            Self::Rewrite(args) => {
                options.to = args.to;
                options.from = args.from;
                options.chart_version = args.chart_version;
                options.check = args.check;
                options.all_branches = args.all_branches;
                args.images.apply(&mut options);
                options.branch = args.branch;
                args.remote.apply(&mut options);
                options.style = args.style.style;
                options.dry_run = args.dry_run.dry_run;
                options.strict = args.strict.strict;
                Project::open(options)?.rewrite(&args.paths).await
            }
            Self::Release(args) => {
                args.publish.apply(&mut options);
                options.pr = args.pr;
                options.push = args.push;
                options.forge = args.forge;
                options.run = args.run;
                options.run_timeout = args.run_timeout.unwrap_or(options.run_timeout);
                Project::open(options)?.release().await
            }
            Self::Preflight(args) => {
                args.gate.apply(&mut options);
                options.strict = args.strict.strict;
                let paths = args.inputs.into_paths(&mut options);
                Project::open(options)?.preflight(&paths)
            }
            Self::Init(args) => {
                options.images = args.images;
                options.remote = args.remote;
                options.dry_run = args.dry_run.dry_run;
                // Here `--config` names the file to write, and not one to read.
                let file = options.config.take();
                Project::open(options)?.init(file.as_deref())
            }
        }
    }
}

#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    images: OwnImages,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    strict: Strict,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    images: OwnImages,
    #[command(flatten)]
    inputs: Inputs,
    /// Accept own images at this unpushed version, or at the `next`
    #[arg(long, value_name = "VERSION")]
    pending: Option<String>,
    /// Read what users get today: the newest release of each supported line
    #[arg(long)]
    published: bool,
    #[command(flatten)]
    expectation: Expectation,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    requirements: Requirements,
    #[command(flatten)]
    strict: Strict,
}

#[derive(Args)]
pub struct ResolveArgs {
    /// Image references
    #[arg(required = true, value_name = "REF")]
    references: Vec<String>,
    #[command(flatten)]
    images: OwnImages,
    #[command(flatten)]
    requirements: Requirements,
    #[command(flatten)]
    strict: Strict,
}

#[derive(Args)]
pub struct AuditArgs {
    /// Repositories, in place of the own images
    #[arg(value_name = "IMAGE")]
    repositories: Vec<String>,
    #[command(flatten)]
    tags: FloatingTags,
    #[command(flatten)]
    strict: Strict,
}

#[derive(Args)]
pub struct PublishArgs {
    #[command(flatten)]
    expectation: Expectation,
    #[command(flatten)]
    tags: FloatingTags,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    dry_run: DryRun,
    /// Move TAG, or that of --line, though it diverged or would lose a platform
    #[arg(long, value_name = "TAG", help_heading = RUN)]
    force: Option<Option<String>>,
    #[command(flatten)]
    strict: Strict,
}

impl PublishArgs {
    fn apply(self, options: &mut Options) {
        self.expectation.apply(options);
        self.tags.apply(options);
        options.platforms = self.platforms.platforms;
        options.dry_run = self.dry_run.dry_run;
        options.force = self.force.is_some();
        options.force_tag = self.force.flatten();
        options.strict = self.strict.strict;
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
    /// Renumber own charts: patch, minor, major or X.Y.Z
    #[arg(long, value_name = "STEP", requires = "to")]
    chart_version: Option<String>,
    /// Write nothing, and exit 1 if there are edits to make
    #[arg(long)]
    check: bool,
    /// Always refused, with a message that points to `release`
    #[arg(long, hide = true)]
    all_branches: bool,
    #[command(flatten)]
    images: OwnImages,
    /// Treat the working tree as this branch
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    branch: Option<String>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    style: TagStyle,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    strict: Strict,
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
    #[arg(long, value_name = "KIND", requires = "pr", value_parser = super::values::forge)]
    forge: Option<ForgeKind>,
    /// Run this after each branch's edits, and commit what it changes
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// How long --run may take on one branch; by default 15m
    #[arg(long, value_name = "TIME", requires = "run", value_parser = duration)]
    run_timeout: Option<Duration>,
    #[command(flatten)]
    publish: PublishArgs,
}

#[derive(Args)]
pub struct PreflightArgs {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    strict: Strict,
}

#[derive(Args)]
pub struct InitArgs {
    /// An own image, in place of those that the files show; repeatable
    #[arg(long = "image", value_name = "REPO", help_heading = PROJECT)]
    images: Vec<String>,
    /// The git remote; by default origin
    #[arg(long, value_name = "NAME", help_heading = PROJECT)]
    remote: Option<String>,
    #[command(flatten)]
    dry_run: DryRun,
}
