//! Where files come from: a working tree or a commit.

use super::TreePath;

pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// Folders that hold other people's files.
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

pub trait Store: Sync {
    fn load(&self, path: &TreePath) -> Result<Vec<u8>, ReadError>;

    /// Equal for equal content, where that is known without reading the file.
    fn content_id(&self, _path: &TreePath) -> Option<&str> {
        None
    }
}
