//! The `git` program: refs, objects and commits, without touching the working tree or the index.

mod commit;
mod files;
mod objects;
mod refs;
mod since;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub use commit::Commit;
pub use objects::{CommitTree, ObjectReader};
pub use refs::{Head, KnownRefs, Refs};

use crate::text::masked;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git {verb} failed: {said}")]
    Failed { verb: String, said: String },
    #[error("git push failed: {0}")]
    PushRejected(String),
    #[error("{0} is checked out; switch to another branch")]
    CheckedOut(String),
}

impl GitError {
    fn failed(verb: &str, said: &str) -> Self {
        let one_line = said.split_whitespace().collect::<Vec<_>>().join(" ");
        Self::Failed {
            verb: verb.to_owned(),
            said: masked(&one_line),
        }
    }
}

/// A clone with a working tree.
pub struct Git {
    root: PathBuf,
    /// Git is to work in it even if another user owns it.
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
        text_of(self.command(arguments), b"")
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.run(&["config", "--get-all", key]).ok()
    }
}

/// The command's output, without its final line break.
fn text_of(command: Command, input: &[u8]) -> Result<String, GitError> {
    let output = bytes_of(command, input)?;
    Ok(String::from_utf8_lossy(&output)
        .trim_end_matches('\n')
        .to_owned())
}

fn bytes_of(mut command: Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
    let said = match feed(&mut command, input) {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => format!("{error}; is git installed?"),
    };
    // After `-C ROOT`, and any `-c KEY=VALUE`.
    let mut words = command
        .get_args()
        .skip(2)
        .map(|word| word.to_string_lossy());
    let verb = words.find(|word| word != "-c" && !word.contains('='));
    Err(GitError::failed(&verb.unwrap_or_default(), &said))
}

fn feed(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // If git stops early, its own message says more than the broken pipe.
        let _ = stdin.write_all(input);
    }
    child.wait_with_output()
}
