//! Why a command could not start. Problems met on the way are findings.

use std::path::PathBuf;
use std::str::FromStr;

use crate::config::ConfigError;
use crate::forge::{ForgeError, LocationError};
use crate::git::GitError;
use crate::image::NameError;
use crate::preflight::ProfileError;
use crate::registry::CaFileError;
use crate::text::masked;

/// A command could not run, and changed nothing. The message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    /// The cause is kept only as masked text, so that neither `Debug` nor `source` shows a token.
    message: String,
}

/// What kept a command from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option or argument is wrong, a token or a right is missing, or there is nothing to work on.
    Usage,
    /// The config is invalid, or its `ca-file` cannot be used.
    Config,
    /// A path does not exist, or cannot be read or written.
    Path,
    /// Git failed, or could not reach the remote.
    Git,
    /// GitHub, GitLab or Gitea failed.
    Forge,
    /// The operating system gave no thread or runtime.
    System,
}

impl Error {
    /// The kind of failure, to match on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// 2 if the caller has something to correct; 3 if git, the forge or the system failed.
    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Usage | ErrorKind::Config | ErrorKind::Path => 2,
            ErrorKind::Git | ErrorKind::Forge | ErrorKind::System => 3,
        }
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        let kind = match cause {
            Cause::Usage(_) | Cause::NoOwnImage | Cause::Profile(_) | Cause::Location(_) => {
                ErrorKind::Usage
            }
            Cause::Config(_) | Cause::CaFile(_) => ErrorKind::Config,
            Cause::Path { .. } => ErrorKind::Path,
            Cause::Git(_) | Cause::Remote { .. } => ErrorKind::Git,
            Cause::Forge(_) => ErrorKind::Forge,
            Cause::Threads(_) | Cause::Runtime(_) => ErrorKind::System,
        };
        Self {
            kind,
            message: masked(&cause.to_string()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Usage(String),
    #[error("cannot use {}: {source}; check the path", path.display())]
    Path {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error(
        "there is no own image; pass --image, or run `tagbuoy init` to write a config with `images`"
    )]
    NoOwnImage,
    #[error("cannot reach the remote `{remote}`, whose branches are needed: {source}")]
    Remote { remote: String, source: GitError },
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("cannot start downloading: {0}")]
    Runtime(std::io::Error),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    CaFile(#[from] CaFileError),
    #[error(transparent)]
    Profile(#[from] ProfileError),
    #[error(transparent)]
    Location(#[from] LocationError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
}

/// Parses the names that the user gave. `what` says what each must be.
pub fn parse_names<T: FromStr<Err = NameError>>(
    names: &[String],
    what: &str,
) -> Result<Vec<T>, Cause> {
    let parse = |name: &String| {
        name.parse()
            .map_err(|error| usage(format!("`{name}` is not {what}: {error}")))
    };
    names.iter().map(parse).collect()
}

pub fn usage(message: impl Into<String>) -> Cause {
    Cause::Usage(message.into())
}
