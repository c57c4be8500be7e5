//! The `git` program: refs, objects and commits, without touching the working tree or the index.

mod commit;
mod files;
mod history;
mod objects;
mod refs;
mod scratch;
mod since;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub use commit::Commit;
pub use objects::{CommitTree, ObjectReader};
pub use refs::{Head, KnownRefs, Refs};
pub use scratch::ScratchCheckout;

use crate::text::masked;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git {verb} failed: {message}")]
    Failed { verb: String, message: String },
    #[error("git push failed: {0}")]
    PushRejected(String),
    #[error("{0} is checked out; switch to another branch")]
    CheckedOut(String),
}

impl GitError {
    /// Whether the remote gave no answer, as opposed to a refusal. git has one exit code for both.
    pub fn is_outage(&self) -> bool {
        let signs = [
            "returned error: 5",
            "returned error: 429",
            "HTTP 5",
            "Could not resolve",
            "Failed to connect",
            "Connection re",
            "Connection closed",
            "timed out",
            "Empty reply",
            "unreachable",
        ];
        matches!(self, Self::Failed { message, .. } if signs.iter().any(|sign| message.contains(sign)))
    }

    fn failed(verb: &str, message: &str) -> Self {
        let one_line = message.split_whitespace().collect::<Vec<_>>().join(" ");
        Self::Failed {
            verb: verb.to_owned(),
            message: masked(&one_line),
        }
    }
}

/// A clone with a working tree.
pub struct Git {
    root: PathBuf,
    /// True if git should work in this clone even when another user owns it.
    pub is_trusted: bool,
}

impl Git {
    /// The repository that holds `folder`. Found without running git.
    pub fn discover(folder: &Path) -> Option<Self> {
        let root = folder
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        Some(Self {
            root: root.to_owned(),
            is_trusted: false,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_bare(folder: &Path) -> bool {
        folder.join("HEAD").is_file()
            && folder.join("objects").is_dir()
            && folder.join("refs").is_dir()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.root);
        if self.is_trusted {
            let mut setting = std::ffi::OsString::from("safe.directory=");
            setting.push(&self.root);
            command.arg("-c").arg(setting);
        }
        command.args(arguments);
        command.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
        // Git would wait on a stalled HTTP remote for ever.
        if crate::variable("GIT_HTTP_LOW_SPEED_LIMIT").is_none() {
            command
                .env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
                .env("GIT_HTTP_LOW_SPEED_TIME", "120");
        }
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        output_text(self.command(arguments), b"")
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.run(&["config", "--get-all", key]).ok()
    }
}

/// Runs `command`, and returns its stdout without the final line break.
fn output_text(command: Command, input: &[u8]) -> Result<String, GitError> {
    let output = output_bytes(command, input)?;
    Ok(String::from_utf8_lossy(&output)
        .trim_end_matches('\n')
        .to_owned())
}

fn output_bytes(mut command: Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
    let message = match run_with_input(&mut command, input) {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => format!("{error}; is git installed?"),
    };
    // Git's subcommand comes after `-C ROOT` and any `-c KEY=VALUE`.
    let mut words = command
        .get_args()
        .skip(2)
        .map(|word| word.to_string_lossy());
    let verb = words.find(|word| word != "-c" && !word.contains('='));
    Err(GitError::failed(&verb.unwrap_or_default(), &message))
}

fn run_with_input(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A write fails if git exits early, and git's own error then says more than this one.
        let _ = stdin.write_all(input);
    }
    child.wait_with_output()
}
