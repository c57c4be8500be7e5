//! The file system, git, and the user's own renderers.

mod render;
mod walk;
mod write;

pub use render::{helm_template, kustomize_build};
pub use walk::{Worktree, read_limited};
pub use write::{WriteError, create_new, hold_writes};

use crate::extract::Files;

pub const MAX_FILE_BYTES: u64 = 64 << 20;
pub const SKIPPED_FOLDERS: [&str; 3] = [".git", "vendor", "node_modules"];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("it is not a regular file")]
    Special,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A working tree or a commit's tree.
pub trait Source: Files + Sync {
    fn load(&self, path: &str) -> Result<Vec<u8>, ReadError>;

    /// Equal for equal content, where that is known without reading the file.
    fn content_id(&self, _path: &str) -> Option<&str> {
        None
    }
}
