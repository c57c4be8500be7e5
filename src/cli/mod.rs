//! The `tagbuoy` program. Only this module prints or exits.

mod args;
mod flags;
mod print;
mod progress;
mod values;

use std::io::{self, Write};
use std::process::ExitCode;

use crate::commands::{Events, Options};
use crate::output::{Detail, Format};
use args::{Command, Task};
use progress::Progress;

const BAD_USAGE: u8 = 2;
const UNFINISHED: u8 = 3;

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let invocation = match args::parse() {
        Ok(invocation) => invocation,
        Err(error) => return explain_usage(&error),
    };
    match invocation.command {
        Command::Task(task) => run(
            *task,
            invocation.options,
            invocation.format,
            invocation.detail,
        ),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn run(task: Task, mut options: Options, format: Format, detail: Detail) -> ExitCode {
    let progress = Progress::new(detail);
    progress.stop_on_interrupt();
    let observer = progress.clone();
    options.events = Events::to(move |event| observer.show(event));

    let runtime = match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
    {
        Ok(runtime) => runtime,
        Err(error) => return fail(&format!("cannot start: {error}"), UNFINISHED, format),
    };
    let outcome = runtime.block_on(task.run(options));
    // A stuck DNS lookup must not hold up the exit.
    runtime.shutdown_background();
    progress.clear();

    match outcome {
        Ok(report) => {
            let printed = print::report(&report, format, detail);
            finish(printed, report.exit_code(), format)
        }
        Err(error) => fail(&error.to_string(), error.exit_code(), format),
    }
}

fn print_completions(shell: clap_complete::Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut args::grammar(), "tagbuoy", &mut script);
    finish(io::stdout().write_all(&script), 0, Format::Text)
}

/// The exit code after printing. A closed pipe is no failure, since its reader has seen enough.
fn finish(printed: io::Result<()>, code: u8, format: Format) -> ExitCode {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let code = if code == 0 { UNFINISHED } else { code };
            fail(&format!("cannot write the report: {error}"), code, format)
        }
        _ => code.into(),
    }
}

fn fail(message: &str, code: u8, format: Format) -> ExitCode {
    print::error(message, format);
    code.into()
}

fn explain_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        return finish(error.print(), 0, Format::Text);
    }
    // Clap quotes the argument that it refuses, which may hold a password or an escape code.
    let _ = writeln!(io::stderr(), "{}", print::safe_to_print(&error.to_string()));
    BAD_USAGE.into()
}
