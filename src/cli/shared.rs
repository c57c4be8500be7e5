//! The flags that every command accepts, whether it uses them or not.
//!
//! Scripts pass one set of flags to every command, so a flag that means nothing to one is not an error.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, CommandFactory, FromArgMatches};

use super::args::Cli;
use super::flags::{
    AllBranches, AsBranch, Deep, DefaultBranch, DryRun, Flags, Force, Images, Lines, Location,
    Output, Platforms, Registries, Remote, Strict, TagStyle, Verbose,
};
use crate::project::Options;

#[derive(Args)]
struct Shared {
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    as_branch: AsBranch,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    default_branch: DefaultBranch,
    #[command(flatten)]
    all_branches: AllBranches,
    #[command(flatten)]
    lines: Lines,
    #[command(flatten)]
    tag_style: TagStyle,
    #[command(flatten)]
    registries: Registries,
    #[command(flatten)]
    deep: Deep,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    strict: Strict,
}

impl Flags for Shared {
    fn apply(self, options: &mut Options) {
        self.location.apply(options);
        self.images.apply(options);
        self.as_branch.apply(options);
        self.remote.apply(options);
        self.default_branch.apply(options);
        self.all_branches.apply(options);
        self.lines.apply(options);
        self.tag_style.apply(options);
        self.registries.apply(options);
        self.deep.apply(options);
        self.platforms.apply(options);
        self.dry_run.apply(options);
        self.force.apply(options);
        self.strict.apply(options);
    }
}

fn shared_flags() -> Command {
    let with_output = |command| Verbose::augment_args(Output::augment_args(command));
    with_output(Shared::augment_args(Command::new("shared")))
}

/// The command line's grammar, in which each command also takes the shared flags that it lacks, unseen.
pub fn grammar() -> Command {
    let shared = shared_flags();
    let with_shared = |mut command: Command| {
        for flag in shared.get_arguments() {
            if !has_flag(&command, flag) {
                command = command.arg(flag.clone().hide(true));
            }
        }
        command.mut_arg("all_branches", |flag| flag.conflicts_with("branch"))
    };
    with_shared(Cli::command()).mut_subcommands(with_shared)
}

fn has_flag(command: &Command, flag: &Arg) -> bool {
    command
        .get_arguments()
        .any(|own| own.get_id() == flag.get_id())
}

/// A note for each flag that was given, and that the command has no use for.
pub fn unused(matches: &ArgMatches) -> Vec<String> {
    let cli = Cli::command();
    let Some((name, given)) = matches.subcommand() else {
        return Vec::new();
    };
    let Some(command) = cli.find_subcommand(name) else {
        return Vec::new();
    };
    let mut notes = Vec::new();
    for flag in shared_flags().get_arguments() {
        let id = flag.get_id().as_str();
        // It says where a command may connect, which one that connects nowhere obeys too.
        if has_flag(command, flag) || id == "endpoints" {
            continue;
        }
        if given.value_source(id) == Some(ValueSource::CommandLine) {
            let spelling = flag
                .get_long()
                .map_or("-C".to_owned(), |long| format!("--{long}"));
            notes.push(format!(
                "{spelling} does not apply to `{name}`, so it was ignored"
            ));
        }
    }
    notes
}

/// Moves the command to the front, so that any option may stand before it.
pub fn command_first(mut arguments: Vec<OsString>, grammar: &Command) -> Vec<OsString> {
    let mut at = 1;
    while let Some(argument) = arguments.get(at) {
        let word = argument.to_string_lossy().into_owned();
        if grammar.find_subcommand(&word).is_some() {
            arguments[1..=at].rotate_right(1);
        }
        if !word.starts_with('-') || matches!(word.as_str(), "-V" | "--version") {
            break;
        }
        // The value of `--force` is optional, so the command may come right after it.
        let next = arguments.get(at + 1);
        let is_bare =
            word == "--force" && next.is_some_and(|next| grammar.find_subcommand(next).is_some());
        at += if takes_value(&word, grammar) && !is_bare {
            2
        } else {
            1
        };
    }
    arguments
}

fn takes_value(word: &str, grammar: &Command) -> bool {
    let Some(long) = word.strip_prefix("--") else {
        return matches!(word, "-C" | "-vC");
    };
    let mut flags = grammar.get_subcommands().flat_map(Command::get_arguments);
    flags.any(|flag| flag.get_long() == Some(long) && flag.get_action().takes_values())
}

/// Lets another program take the same flags, with `#[command(flatten)]`.
impl Args for Options {
    fn augment_args(command: Command) -> Command {
        let shared = Shared::augment_args(Command::new("shared"));
        command.args(shared.get_arguments().map(|flag| flag.clone().global(true)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Options {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Self::default();
        options.update_from_arg_matches(matches)?;
        Ok(options)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Shared::from_arg_matches(matches)?.apply(self);
        Ok(())
    }
}
