//! The files on disk, and the user's own renderers and generators.

mod generator;
mod render;
mod walk;
mod write;

use std::io::Read;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use relative_path::PathExt;

pub use generator::{GeneratorError, run_generator};
pub use render::Renderer;
pub use write::{WriteError, create_new, hold_writes};

use crate::extract::Files;
use crate::source::{MAX_FILE_BYTES, ReadError, Store, TreePath};

/// The project's folder: the git root, or else where the command runs.
pub struct Worktree {
    /// Canonical.
    pub root: PathBuf,
}

impl Worktree {
    /// `path`, which is absolute, from the root. What is not UTF-8 in it is replaced.
    pub fn locate(&self, path: &Path) -> TreePath {
        let lossy = |path: &Path| PathBuf::from(&*path.to_string_lossy());
        if let Ok(below) = path.strip_prefix(&self.root) {
            return TreePath::from(
                &*below
                    .to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/"),
            );
        }
        match lossy(path).relative_to(lossy(&self.root)) {
            Ok(relative) => relative.as_str().into(),
            // It is on another drive.
            Err(_) => TreePath::from(&*path.to_string_lossy()),
        }
    }

    pub fn on_disk(&self, path: &TreePath) -> PathBuf {
        path.on_disk(&self.root)
    }
}

/// The working tree as if some files were not there.
pub struct Without<'a> {
    pub worktree: &'a Worktree,
    pub is_hidden: &'a (dyn Fn(&TreePath) -> bool + Sync),
}

impl Store for Without<'_> {
    fn load(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        self.worktree.load(path)
    }
}

impl Files for Without<'_> {
    fn read(&self, path: &TreePath) -> Option<Vec<u8>> {
        if (self.is_hidden)(path) {
            return None;
        }
        self.worktree.read(path)
    }

    fn exists(&self, path: &TreePath) -> bool {
        !(self.is_hidden)(path) && self.worktree.exists(path)
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        let mut files = self.worktree.list(folder);
        files.retain(|file| !(self.is_hidden)(file));
        files
    }

    fn children(&self, folder: &TreePath) -> Vec<TreePath> {
        let mut files = self.worktree.files_in(folder, Some(1));
        files.retain(|file| !(self.is_hidden)(file));
        files
    }
}

/// Reads to the end, unless that is past the limit for a file.
pub fn read_limited(reader: impl Read, expected_length: u64) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected_length + 1).unwrap_or(0));
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    Ok(bytes)
}

impl Store for Worktree {
    fn load(&self, path: &TreePath) -> Result<Vec<u8>, ReadError> {
        let path = self.on_disk(path);
        // Opening a named pipe would block.
        let metadata = std::fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(ReadError::Special);
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        read_limited(std::fs::File::open(path)?, metadata.len())
    }
}

impl Files for Worktree {
    fn read(&self, path: &TreePath) -> Option<Vec<u8>> {
        // A link must not lead out of the project.
        if !path.is_outside()
            && !self
                .on_disk(path)
                .canonicalize()
                .ok()?
                .starts_with(&self.root)
        {
            return None;
        }
        self.load(path).ok()
    }

    fn exists(&self, path: &TreePath) -> bool {
        self.on_disk(path).is_file()
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        self.files_in(folder, None)
    }
}

impl Worktree {
    fn files_in(&self, folder: &TreePath, depth: Option<usize>) -> Vec<TreePath> {
        let mut files: Vec<TreePath> = WalkBuilder::new(self.on_disk(folder))
            .max_depth(depth)
            .standard_filters(false)
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
            .map(|entry| self.locate(entry.path()))
            .collect();
        files.sort();
        files
    }
}
