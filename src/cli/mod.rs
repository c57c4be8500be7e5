//! The `tagbuoy` program. Only this module prints or exits.

mod args;
mod progress;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};

use crate::commands::{Error, Options, Project};
use crate::report::{Format, Report, Screen};
use crate::text::printable_lines;
use crate::{report, variable};
use args::{Cli, Command, Task};
use progress::Progress;

const BAD_USAGE: u8 = 2;
const UNFINISHED: u8 = 3;

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let Cli {
        task,
        mut options,
        format,
        verbose,
    } = match Cli::try_parse_from(args::command_first(std::env::args_os().collect())) {
        Ok(cli) => cli,
        Err(error) => return explain_usage(&error),
    };
    let command = match task {
        Task::OnProject(command) => command,
        Task::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tagbuoy", &mut script);
            return finish(io::stdout().write_all(&script), 0, format);
        }
    };
    let progress = Progress::new(verbose);
    progress.stop_on_interrupt();
    let observer = progress.clone();
    options.observer = Some(Arc::new(move |event| observer.show(event)));
    let runtime = match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
    {
        Ok(runtime) => runtime,
        Err(error) => return fail(&format!("cannot start: {error}"), UNFINISHED, format),
    };
    let outcome = runtime.block_on(run(command, options));
    // A stuck DNS lookup must not hold up the exit.
    runtime.shutdown_background();
    progress.clear();
    match outcome {
        Ok(report) => finish(print(&report, format), report.exit_code(), format),
        Err(error) => fail(&error.to_string(), error.exit_code(), format),
    }
}

async fn run(command: Command, mut options: Options) -> Result<Report, Error> {
    match &command {
        Command::Check(given) | Command::Preflight(given) => {
            (options.render, options.profiles, options.kubernetes) =
                (given.render, given.profiles.clone(), given.kubernetes);
        }
        Command::Publish(given)
        | Command::Release {
            expectation: given, ..
        } => {
            (options.expect, options.wait) = (given.expect.clone(), given.wait.unwrap_or_default());
        }
        Command::Audit { repositories } => options.images.extend(repositories.iter().cloned()),
        _ => {}
    }
    match command {
        Command::List(given) => Project::open(options)?.list(&given.paths),
        Command::Check(given) => Project::open(options)?.check(&given.paths).await,
        Command::Resolve { references } => Project::open(options)?.resolve(&references).await,
        Command::Audit { .. } => Project::open(options)?.audit().await,
        Command::Publish(_) => Project::open(options)?.publish().await,
        Command::Rewrite { paths, check } => {
            Project::open(Options { check, ..options })?
                .rewrite(&paths.paths)
                .await
        }
        Command::Release { pr, push, .. } => {
            Project::open(Options {
                pr,
                push,
                ..options
            })?
            .release()
            .await
        }
        Command::Preflight(given) => Project::open(options)?.preflight(&given.paths),
        Command::Init => {
            let file = options.config.take();
            Project::open(options)?.init(file.as_deref())
        }
    }
}

fn print(report: &Report, format: Format) -> io::Result<()> {
    let stdout = io::stdout();
    let colour = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
    let of_terminal = terminal_size::terminal_size()
        .filter(|_| stdout.is_terminal())
        .map(|(width, _)| width.0.into());
    let width = variable("COLUMNS")
        .and_then(|columns| columns.parse().ok())
        .or(of_terminal);
    if format == Format::Github {
        write_runner_files(report)?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, anstream::AutoStream::always(stdout.lock()));
    report.write_for(format, Screen { colour, width }, &mut out)?;
    out.flush()
}

fn write_runner_files(report: &Report) -> io::Result<()> {
    let append = |path: String| {
        std::fs::File::options()
            .append(true)
            .create(true)
            .open(path)
    };
    if let Some(mut summary) = variable("GITHUB_STEP_SUMMARY").map(append).transpose()? {
        let used = usize::try_from(summary.metadata()?.len()).unwrap_or(usize::MAX);
        summary.write_all(report::step_summary(report, used).as_bytes())?;
    }
    if let Some(mut outputs) = variable("GITHUB_OUTPUT").map(append).transpose()? {
        let folder = variable("RUNNER_TEMP").map_or_else(std::env::temp_dir, Into::into);
        let (mut file, path) = tempfile::Builder::new()
            .prefix("tagbuoy-")
            .suffix(".json")
            .tempfile_in(folder)?
            .keep()?;
        report.write(Format::Json, &mut file)?;
        outputs.write_all(report::step_outputs(report, path.to_str()).as_bytes())?;
    }
    Ok(())
}

/// A reader that closes the pipe has seen enough; that is no failure.
fn finish(printed: io::Result<()>, code: u8, format: Format) -> ExitCode {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(
            &format!("cannot write the report: {error}"),
            if code == 0 { UNFINISHED } else { code },
            format,
        ),
        _ => code.into(),
    }
}

fn fail(message: &str, code: u8, format: Format) -> ExitCode {
    let message = printable_lines(&crate::text::without_userinfo(message));
    let label = anstyle::AnsiColor::Red.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{label}error{label:#}: {message}");
    if format == Format::Github {
        let _ = writeln!(io::stdout(), "{}", report::error_annotation(&message));
    }
    code.into()
}

/// Clap quotes the argument that it refuses, which may hold a password or an escape code.
fn explain_usage(error: &clap::Error) -> ExitCode {
    if error.use_stderr() {
        let _ = writeln!(
            io::stderr(),
            "{}",
            printable_lines(&crate::text::without_userinfo(&error.to_string()))
        );
        return BAD_USAGE.into();
    }
    finish(error.print(), 0, Format::Text)
}
