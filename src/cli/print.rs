//! Reports and errors, on the terminal and in a GitHub runner's files.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};

use crate::output::{Detail, Format, Screen, github};
use crate::report::Report;
use crate::text::{masked, printable_lines};
use crate::variable;

const WIDTH: usize = 80;

pub fn report(report: &Report, format: Format, detail: Detail) -> io::Result<()> {
    if format == Format::Github {
        write_runner_files(report)?;
    }
    let stdout = io::stdout();
    let screen = Screen {
        colour: AutoStream::choice(&stdout) != ColorChoice::Never,
        width: Some(width()),
        detail,
    };
    let mut out = BufWriter::with_capacity(1 << 16, AutoStream::always(stdout.lock()));
    report.write_for(format, screen, &mut out)?;
    out.flush()
}

/// The width to wrap text at. A pipe gets the usual width, since logs are read in windows too.
fn width() -> usize {
    if let Some(columns) = variable("COLUMNS")
        && let Ok(columns) = columns.parse()
    {
        return columns;
    }
    let terminal = terminal_size::terminal_size_of(io::stdout());
    terminal.map_or(WIDTH, |(width, _)| WIDTH.min(width.0.into()))
}

fn write_runner_files(report: &Report) -> io::Result<()> {
    let append = |path: String| File::options().append(true).create(true).open(path);
    if let Some(path) = variable("GITHUB_STEP_SUMMARY") {
        let mut summary = append(path)?;
        let used = usize::try_from(summary.metadata()?.len()).unwrap_or(usize::MAX);
        summary.write_all(github::step_summary(report, used).as_bytes())?;
    }
    if let Some(path) = variable("GITHUB_OUTPUT") {
        let (json, sarif) = (
            save_report(report, Format::Json, ".json")?,
            save_report(report, Format::Sarif, ".sarif")?,
        );
        append(path)?
            .write_all(github::step_outputs(report, json.to_str(), sarif.to_str()).as_bytes())?;
    }
    Ok(())
}

/// Writes the report to a new file that later steps of the job can read.
fn save_report(report: &Report, format: Format, suffix: &str) -> io::Result<PathBuf> {
    let folder = variable("RUNNER_TEMP").map_or_else(std::env::temp_dir, Into::into);
    let (file, path) = tempfile::Builder::new()
        .prefix("tagbuoy-")
        .suffix(suffix)
        .tempfile_in(folder)?
        .keep()?;
    let mut out = BufWriter::new(file);
    report.write(format, &mut out)?;
    out.flush()?;
    Ok(path)
}

pub fn error(message: &str, format: Format) {
    let message = safe_to_print(message);
    let label = anstyle::AnsiColor::Red.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{label}error{label:#}: {message}");
    if format == Format::Github {
        let _ = writeln!(io::stdout(), "{}", github::error_annotation(&message));
    }
}

/// `message` with its credentials masked and its control characters escaped.
pub fn safe_to_print(message: &str) -> String {
    printable_lines(&masked(message))
}
