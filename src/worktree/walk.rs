//! Finding and reading the files of a working tree.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{MAX_FILE_BYTES, ReadError, SKIPPED_FOLDERS, Source};
use crate::extract::Files;
use crate::locked;
use crate::source::TreePath;

pub struct Worktree {
    /// Canonical.
    pub root: PathBuf,
}

#[derive(Default)]
pub struct Walk {
    pub files: Vec<TreePath>,
    /// What could not be entered, and why.
    pub failures: Vec<(TreePath, String)>,
    /// Links that lead out of the tree.
    pub outside: Vec<TreePath>,
}

impl Worktree {
    /// `path`, which is absolute, from the root and with `/`.
    pub fn relative(&self, path: &Path) -> String {
        let shared = path
            .components()
            .zip(self.root.components())
            .take_while(|(a, b)| a == b)
            .count();
        let up = self
            .root
            .components()
            .skip(shared)
            .map(|_| Component::ParentDir);
        let segments: Vec<_> = up
            .chain(path.components().skip(shared))
            .map(|part| part.as_os_str().to_string_lossy())
            .collect();
        segments.join("/")
    }

    /// The files under `starts`, sorted. A link inside the tree is passed over, as its target is found anyway.
    pub fn walk(&self, starts: &[String], is_excluded: &(dyn Fn(&str) -> bool + Sync)) -> Walk {
        let walk = Mutex::new(Walk::default());
        let mut builder = WalkBuilder::from_iter(starts.iter().map(|start| self.root.join(start)));
        builder
            .hidden(false)
            .ignore(false)
            .require_git(false)
            .build_parallel()
            .run(|| {
                Box::new(|entry| match entry {
                    Ok(entry) => self.visit(&entry, is_excluded, &walk),
                    Err(error) => {
                        if let ignore::Error::WithPath { path, err } = innermost(&error)
                            .filter(|_| error.is_io())
                            .unwrap_or(&error)
                        {
                            locked(&walk).failures.extend(
                                err.is_io()
                                    .then(|| (self.relative(path).into(), err.to_string())),
                            );
                        }
                        WalkState::Continue
                    }
                })
            });
        let mut walk = std::mem::take(&mut *locked(&walk));
        walk.files.sort();
        walk.files.dedup();
        walk.outside.sort();
        walk
    }

    fn visit(
        &self,
        entry: &DirEntry,
        is_excluded: &dyn Fn(&str) -> bool,
        walk: &Mutex<Walk>,
    ) -> WalkState {
        let path = crate::source::path::join("", &self.relative(entry.path()));
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_skipped = || {
            SKIPPED_FOLDERS
                .iter()
                .any(|name| entry.file_name() == *name)
                || (is_folder && entry.path().join(".git").exists())
        };
        if (entry.depth() > 0 && is_skipped())
            || (!path.is_empty() && !is_folder && is_excluded(&path))
        {
            return WalkState::Skip;
        }
        match entry.path_is_symlink().then(|| entry.path().canonicalize()) {
            Some(Ok(target)) if target.starts_with(&self.root) => {}
            Some(Ok(_)) => locked(walk).outside.push(path.into()),
            _ if is_folder => {}
            _ => locked(walk).files.push(path.into()),
        }
        WalkState::Continue
    }
}

fn innermost(error: &ignore::Error) -> Option<&ignore::Error> {
    match error {
        ignore::Error::WithDepth { err, .. } => Some(err),
        _ => None,
    }
}

pub fn read_limited(reader: impl Read, expected: u64) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected + 1).unwrap_or(0));
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        Err(ReadError::TooLarge)
    } else {
        Ok(bytes)
    }
}

impl Source for Worktree {
    fn load(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        let path = self.root.join(path);
        // Opening a named pipe would block.
        match std::fs::metadata(&path)? {
            metadata if !metadata.is_file() => Err(ReadError::Special),
            metadata if metadata.len() > MAX_FILE_BYTES => Err(ReadError::TooLarge),
            metadata => read_limited(std::fs::File::open(path)?, metadata.len()),
        }
    }
}

impl Files for Worktree {
    fn read(&self, path: &TreePath) -> Option<Vec<u8>> {
        let path = path.as_str();
        let stays_inside = || {
            self.root
                .join(path)
                .canonicalize()
                .is_ok_and(|target| target.starts_with(&self.root))
        };
        (path.starts_with("../") || stays_inside()).then(|| self.load(path).ok())?
    }

    fn exists(&self, path: &TreePath) -> bool {
        self.root.join(path.as_str()).is_file()
    }

    fn list(&self, folder: &TreePath) -> Vec<TreePath> {
        let entries = WalkBuilder::new(self.root.join(folder.as_str()))
            .standard_filters(false)
            .build()
            .flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        let mut files: Vec<TreePath> = files
            .map(|entry| crate::source::path::join("", &self.relative(entry.path())).into())
            .collect();
        files.sort();
        files
    }
}
