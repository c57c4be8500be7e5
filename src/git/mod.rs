//! Running the `git` program.

mod commit;
mod objects;
mod refs;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use objects::{GitTree, Objects};
pub use refs::Refs;

use crate::text::without_userinfo;

#[derive(Debug, thiserror::Error)]
#[error("git {verb} failed: {said}")]
pub struct GitError {
    pub(super) verb: String,
    pub(super) said: String,
}

pub struct Git {
    root: PathBuf,
}

impl Git {
    /// The repository that holds `folder`. Found without running git, which `list` never needs.
    pub fn discover(folder: &Path) -> Option<Self> {
        folder
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .map(|root| Self {
                root: root.to_owned(),
            })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .arg("-C")
            .arg(&self.root)
            .args(arguments)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("LC_ALL", "C");
        // Git would wait on a stalled HTTP remote for ever.
        if crate::variable("GIT_HTTP_LOW_SPEED_LIMIT").is_none() {
            command
                .env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
                .env("GIT_HTTP_LOW_SPEED_TIME", "120");
        }
        command
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        finish(self.command(arguments), b"")
    }

    pub(super) fn setting(&self, key: &str) -> Option<String> {
        self.run(&["config", "--get-all", key]).ok()
    }
}

/// The command's output, without its final line break.
pub(super) fn finish(command: Command, input: &[u8]) -> Result<String, GitError> {
    Ok(String::from_utf8_lossy(&output_of(command, input)?)
        .trim_end_matches('\n')
        .to_owned())
}

pub(super) fn output_of(mut command: Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
    let mut words = command
        .get_args()
        .skip(2)
        .map(|word| word.to_string_lossy());
    let verb = words
        .find(|word| word != "-c" && !word.contains('='))
        .unwrap_or_default()
        .into_owned();
    let failed = |said: &str| GitError {
        verb: verb.clone(),
        said: without_userinfo(&said.split_whitespace().collect::<Vec<_>>().join(" ")),
    };
    let output = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .and_then(|mut child| {
            if let Some(mut stdin) = child.stdin.take() {
                // If git stops early, its own message says more than the broken pipe.
                let _ = stdin.write_all(input);
            }
            child.wait_with_output()
        });
    match output {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(failed(&String::from_utf8_lossy(&output.stderr))),
        Err(error) => Err(failed(&format!("{error}; is git installed?"))),
    }
}
