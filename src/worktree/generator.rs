//! Running the user's generator, without the run's logins and within a time limit.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::Command;

use crate::text::masked;
use crate::words::WORDS;

/// How much of the end of a failed command's output is shown.
const SHOWN_LINES: usize = 8;
const SHOWN_LINE_CHARS: usize = 200;
/// A shorter value, such as `true`, is no secret, and may be a part of any other.
const SHORTEST_SECRET: usize = 8;

/// Runs `$0`, and kills all that it started once our end of standard input closes, even if we are killed.
const SUPERVISOR: &str = if cfg!(unix) {
    r#"exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) & exec sh -c "$0" 3<&-"#
} else {
    r#"exec sh -c "$0" </dev/null"#
};

#[derive(Debug, thiserror::Error)]
pub enum GeneratorError {
    #[error("the command of --run could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("the command of --run took longer than {}", humantime::format_duration(*.0))]
    TimedOut(Duration),
    #[error("the command of --run ended with {status}")]
    Failed { status: ExitStatus, output: String },
}

/// Runs `script` in `folder` with `sh`. Its home is empty, since logins are kept there too.
pub async fn run_generator(
    script: &str,
    folder: &Path,
    variables: &[(&str, &str)],
    limit: Duration,
) -> Result<(), GeneratorError> {
    let scratch = tempfile::tempdir()?;
    let (home, log) = (scratch.path().join("home"), scratch.path().join("log"));
    fs::create_dir(&home)?;
    // A pipe would stay open for as long as any daemon that the command starts.
    let output = File::create(&log)?;
    let mut command = Command::new("sh");
    command
        .args(["-c", SUPERVISOR, script])
        .current_dir(folder)
        .kill_on_drop(true);
    command
        .env_clear()
        .envs(without_logins(std::env::vars_os().collect()));
    command.env("HOME", &home).envs(variables.iter().copied());
    command
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output);
    #[cfg(unix)]
    command.process_group(0);

    let mut child = command.spawn()?;
    let lifeline = child.stdin.take();
    let ended = tokio::time::timeout(limit, child.wait()).await;
    drop(lifeline);
    // Go makes its downloads read-only, and they could then not be removed.
    let _ = Command::new("chmod")
        .args(["-R", "u+w"])
        .args([&home, folder])
        .output()
        .await;
    match ended.map_err(|_| GeneratorError::TimedOut(limit))?? {
        status if status.success() => Ok(()),
        status => Err(GeneratorError::Failed {
            status,
            output: last_lines(&String::from_utf8_lossy(&fs::read(log)?)),
        }),
    }
}

/// Drops the variables that are named like a login, and those that hold the value of one.
fn without_logins(mut variables: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    let is_login =
        |(name, _): &mut (OsString, OsString)| WORDS.login_variable.has(&name.to_string_lossy());
    let logins: Vec<_> = variables.extract_if(.., is_login).collect();
    let secrets = logins
        .iter()
        .filter(|(name, _)| WORDS.credential_name.has(&name.to_string_lossy()));
    let secrets: Vec<_> = secrets
        .map(|(_, value)| value.to_string_lossy())
        .filter(|value| value.len() >= SHORTEST_SECRET)
        .collect();
    variables.retain(|(_, value)| {
        let value = value.to_string_lossy();
        masked(&value) == value && !secrets.iter().any(|secret| value.contains(&**secret))
    });
    variables
}

fn last_lines(output: &str) -> String {
    let output = masked(output);
    let lines: Vec<&str> = output.lines().collect();
    let shown = &lines[lines.len().saturating_sub(SHOWN_LINES)..];
    shown
        .iter()
        .flat_map(|line| {
            ['\n']
                .into_iter()
                .chain(line.chars().take(SHOWN_LINE_CHARS))
        })
        .collect()
}
