//! Replacing files whole, or not at all.

use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use super::Worktree;
use crate::locked;
use crate::source::TreePath;

static WRITING: Mutex<()> = Mutex::new(());

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("it changed after it was read")]
    Changed,
    #[error("it lies outside the project, or behind a link")]
    Outside,
    #[error("it would no longer parse")]
    Spoiled,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// While this is held no file is half written, so the process may exit.
pub fn hold_writes() -> MutexGuard<'static, ()> {
    locked(&WRITING)
}

impl Worktree {
    /// Puts `after` in the place of the file, unless that no longer holds `before`.
    pub fn replace(&self, path: &TreePath, before: &[u8], after: &[u8]) -> Result<(), WriteError> {
        let _writing = hold_writes();
        let target = self.on_disk(path).canonicalize()?;
        if path.is_outside() || self.locate(&target) != *path {
            return Err(WriteError::Outside);
        }
        let folder = target.parent().ok_or(WriteError::Outside)?;
        let metadata = std::fs::metadata(&target)?;
        let mut file = tempfile::Builder::new()
            .prefix(".tagbuoy-")
            .tempfile_in(folder)?;
        file.write_all(after)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            // Only root can give a file away, and only root would otherwise take it over.
            let _ = std::os::unix::fs::fchown(
                file.as_file(),
                Some(metadata.uid()),
                Some(metadata.gid()),
            );
        }
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().sync_all()?;
        if std::fs::read(&target)? != before {
            return Err(WriteError::Changed);
        }
        file.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    }
}

pub fn create_new(path: &Path, text: &str) -> std::io::Result<()> {
    let _writing = hold_writes();
    std::fs::File::create_new(path)?.write_all(text.as_bytes())
}
