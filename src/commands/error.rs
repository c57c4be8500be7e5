//! Why a command could not start. Problems met on the way are findings.

use std::path::PathBuf;

use crate::config::ConfigError;
use crate::forge::{ForgeError, LocationError};
use crate::git::GitError;
use crate::image::NameError;
use crate::preflight::ProfileError;
use crate::registry::CaFileError;
use crate::text::masked;

/// A command could not run, and changed nothing. The message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{}", masked(&.0.to_string()))]
pub struct Error(Box<Cause>);

impl Error {
    /// 2 for bad usage or config, or nothing to work on; 3 if git or the forge failed.
    pub fn exit_code(&self) -> u8 {
        match *self.0 {
            Cause::Git(_)
            | Cause::Remote { .. }
            | Cause::Forge(_)
            | Cause::Threads(_)
            | Cause::Runtime(_) => 3,
            _ => 2,
        }
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Box::new(cause))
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
    #[error("`{text}` is not {what}: {source}")]
    Name {
        text: String,
        what: &'static str,
        source: NameError,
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

pub fn usage(message: impl Into<String>) -> Cause {
    Cause::Usage(message.into())
}
