//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::commands::{Options, duration};
use crate::image::Line;
use crate::report::Format;

#[derive(Parser)]
#[command(name = "tagbuoy", bin_name = "tagbuoy", version, about, long_about = None, arg_required_else_help = true, args_override_self = true, max_term_width = 80)]
#[command(after_help = "\
Examples:
  tagbuoy check                      Can every image here be pulled?
  tagbuoy audit ghcr.io/acme/ccm --all-lines
  tagbuoy release --pr               Publish tags and open pull requests

Exit codes: 0 fine, 1 an error or a refused change, 2 bad usage or config,
3 something could not be verified.")]
pub struct Cli {
    #[command(subcommand)]
    pub task: Task,
    #[command(flatten)]
    pub options: Options,
    /// text, json, github, sarif or markdown
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        hide_possible_values = true,
        help_heading = "Run"
    )]
    pub format: Format,
    /// Log each request to stderr
    #[arg(short, long, global = true, help_heading = "Run")]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Task {
    #[command(flatten)]
    OnProject(Command),
    /// Print shell completions
    #[command(after_help = "Examples:\n  source <(tagbuoy completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum Command {
    /// List every image reference with its place
    #[command(
        after_help = "Examples:\n  tagbuoy list\n  tagbuoy list --all-branches --format json deploy/"
    )]
    List(Paths),
    /// Check that each image can be pulled and is on this branch's line
    #[command(
        after_help = "Examples:\n  tagbuoy check\n  tagbuoy check --all-branches --anonymous\n  helm template . | tagbuoy check -"
    )]
    Check(Inspection),
    /// Show a reference's digest and platforms, and the release it equals
    #[command(after_help = "Examples:\n  tagbuoy resolve ghcr.io/acme/ccm:v1.34")]
    Resolve {
        /// Image references
        #[arg(required = true, value_name = "REF")]
        references: Vec<String>,
    },
    /// Show the state of each floating tag
    #[command(
        after_help = "Examples:\n  tagbuoy audit\n  tagbuoy audit ghcr.io/acme/ccm --all-lines"
    )]
    Audit {
        /// Repositories, in place of the own images
        #[arg(value_name = "IMAGE")]
        repositories: Vec<String>,
    },
    /// Create and advance floating tags
    #[command(
        after_help = "Examples:\n  tagbuoy publish --dry-run\n  tagbuoy publish --image ghcr.io/acme/ccm --line 1.34"
    )]
    Publish(Expectation),
    /// Point own images at this branch's line
    #[command(
        after_help = "Examples:\n  tagbuoy rewrite --dry-run\n  tagbuoy rewrite --branch release-v1.34 --style patch deploy/"
    )]
    Rewrite {
        #[command(flatten)]
        paths: Paths,
        /// Write nothing, and exit 1 if edits are pending
        #[arg(long)]
        check: bool,
    },
    /// Publish, then rewrite every release branch and the default branch
    #[command(
        after_help = "Examples:\n  tagbuoy release --dry-run\n  tagbuoy release --pr --expect v1.34.12 --wait 10m"
    )]
    Release {
        #[command(flatten)]
        expectation: Expectation,
        /// Push the branches and open a GitHub pull request for each
        #[arg(long)]
        pr: bool,
        /// Push the branches
        #[arg(long)]
        push: bool,
    },
    /// Check that workloads can be scheduled on a fresh cluster
    #[command(
        after_help = "Examples:\n  tagbuoy preflight deploy/\n  tagbuoy preflight --profile kubeadm --profile hosted --kubernetes 1.34"
    )]
    Preflight(Inspection),
    /// Write a config drawn from the repository
    #[command(after_help = "Examples:\n  tagbuoy init\n  tagbuoy init --image ghcr.io/acme/ccm")]
    Init,
}

#[derive(Args)]
pub struct Paths {
    /// Files or folders; by default the current folder
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Inspection {
    /// Files or folders, or `-` for stdin; by default the current folder
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Also run helm and kustomize, and read what they print
    #[arg(long)]
    pub render: bool,
    /// Judge workloads on this kind of cluster; repeatable
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    pub profiles: Vec<String>,
    /// The Kubernetes version whose APIs count as served
    #[arg(long, value_name = "X.Y")]
    pub kubernetes: Option<Line>,
}

#[derive(Args)]
pub struct Expectation {
    /// Fail unless every own image has this release
    #[arg(long, value_name = "TAG")]
    pub expect: Option<String>,
    /// Wait this long for the expected release
    #[arg(long, value_name = "TIME", requires = "expect", value_parser = duration)]
    pub wait: Option<Duration>,
}

/// Moves the command to the front, so that any option may stand before it.
///
/// Left in place, a repeatable option after the command would replace those before it.
pub fn command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let takes_value = |word: &str| {
        let mut options = cli
            .get_arguments()
            .chain(cli.get_subcommands().flat_map(clap::Command::get_arguments));
        word == "-C"
            || options.any(|option| {
                option
                    .get_long()
                    .is_some_and(|long| word.strip_prefix("--") == Some(long))
                    && option.get_action().takes_values()
            })
    };
    let mut at = 1;
    while let Some(word) = arguments
        .get(at)
        .map(|word| word.to_string_lossy().into_owned())
    {
        if cli.find_subcommand(&word).is_some() {
            arguments[1..=at].rotate_right(1);
        }
        if !word.starts_with('-') || matches!(word.as_str(), "-V" | "--version") {
            break;
        }
        at += 1 + usize::from(takes_value(&word));
    }
    arguments
}
