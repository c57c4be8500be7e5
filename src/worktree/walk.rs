//! Finding the files of a working tree.

use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::Worktree;
use crate::config::PathPatterns;
use crate::extract::unreadable;
use crate::finding::Finding;
use crate::locked;
use crate::source::{SKIPPED_FOLDERS, TreePath};

#[derive(Default)]
pub struct Walk {
    /// Sorted, and without links.
    pub files: Vec<TreePath>,
    /// One for each folder that could not be listed.
    pub unentered: Vec<Finding>,
    /// The files of the tree that links lead to. Most are in `files` too.
    pub targets: Vec<TreePath>,
    /// Links that lead out of the tree.
    pub outside: Vec<TreePath>,
    /// Links that lead nowhere.
    pub dangling: Vec<TreePath>,
}

impl Worktree {
    /// `tracked` are files that git holds although a `.gitignore` names them. Users get them too.
    pub fn walk(&self, starts: &[TreePath], tracked: &[TreePath], exclude: &PathPatterns) -> Walk {
        let walk = Mutex::new(Walk::default());
        let is_wanted = |file: &&TreePath| {
            starts.iter().any(|start| file.is_within(start))
                && !file
                    .folder_names()
                    .any(|name| SKIPPED_FOLDERS.contains(&name))
                && self.on_disk(file).is_file()
        };
        let roots = starts.iter().chain(tracked.iter().filter(is_wanted));
        let mut builder = WalkBuilder::from_iter(roots.map(|start| self.on_disk(start)));
        // In a repository this keeps a `.gitignore` above it from counting.
        let is_repository = self.root.join(".git").exists();
        builder
            .hidden(false)
            .ignore(false)
            .require_git(is_repository);
        builder.build_parallel().run(|| {
            Box::new(|entry| match entry {
                Ok(entry) => self.visit(&entry, exclude, &walk),
                Err(error) => {
                    locked(&walk)
                        .unentered
                        .extend(self.unentered(&error, exclude));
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

    fn visit(&self, entry: &DirEntry, exclude: &PathPatterns, walk: &Mutex<Walk>) -> WalkState {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_skipped_name = SKIPPED_FOLDERS
            .iter()
            .any(|name| entry.file_name() == *name);
        if entry.depth() > 0
            && (is_skipped_name || (is_folder && entry.path().join(".git").exists()))
        {
            return WalkState::Skip;
        }
        if is_folder {
            return WalkState::Continue;
        }
        let path = self.locate(entry.path());
        if exclude.matches(&path) {
            return WalkState::Continue;
        }
        if !entry.path_is_symlink() {
            locked(walk).files.push(path);
            return WalkState::Continue;
        }
        match entry.path().canonicalize() {
            Ok(target) if !target.starts_with(&self.root) => locked(walk).outside.push(path),
            Ok(target) if target.is_file() => locked(walk).targets.push(self.locate(&target)),
            Ok(_) => {}
            Err(_) => locked(walk).dangling.push(path),
        }
        WalkState::Continue
    }

    /// Where `link` points, whether or not anything is there.
    pub fn target_of(&self, link: &TreePath) -> Option<TreePath> {
        let target = std::fs::read_link(self.on_disk(link)).ok()?;
        Some(link.folder().join(target.to_str()?))
    }

    /// `None` for what is no failure to read, such as a bad pattern in a `.gitignore`.
    fn unentered(&self, error: &ignore::Error, exclude: &PathPatterns) -> Option<Finding> {
        match error {
            ignore::Error::WithDepth { err, .. } => self.unentered(err, exclude),
            ignore::Error::WithPath { path, err } if err.is_io() => {
                let folder = self.locate(path);
                if exclude.matches_folder(&folder) {
                    return None;
                }
                Some(unreadable(&folder, err))
            }
            _ => None,
        }
    }
}
