//! What git knows of the working tree's files.

use super::{Git, GitError};
use crate::source::TreePath;

impl Git {
    /// The tracked files that a `.gitignore` names.
    pub fn ignored_but_tracked(&self) -> Result<Vec<TreePath>, GitError> {
        self.paths(&[
            "ls-files",
            "-z",
            "--cached",
            "--ignored",
            "--exclude-standard",
        ])
    }

    /// Whether `file` is untracked, and a `.gitignore` names it.
    pub fn ignores(&self, file: &TreePath) -> bool {
        self.run(&["check-ignore", "--", file.as_str()]).is_ok()
    }

    /// The tracked files that a sparse checkout leaves out.
    pub fn sparse_files(&self) -> Vec<TreePath> {
        if self
            .setting("core.sparseCheckout")
            .is_none_or(|value| !value.ends_with("true"))
        {
            return Vec::new();
        }
        let listed = self.run(&["ls-files", "-z", "-t"]).unwrap_or_default();
        listed
            .split('\0')
            .filter_map(|entry| entry.strip_prefix("S "))
            .map(TreePath::from)
            .collect()
    }

    /// The files that differ between `commit` and the working tree, added and deleted ones included.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<TreePath>, GitError> {
        self.paths(&[
            "diff-index",
            "-z",
            "--name-only",
            "--no-renames",
            commit,
            "--",
        ])
    }

    /// The same between two commits or trees.
    pub fn files_changed(&self, from: &str, to: &str) -> Result<Vec<TreePath>, GitError> {
        self.paths(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            from,
            to,
            "--",
        ])
    }

    fn paths(&self, arguments: &[&str]) -> Result<Vec<TreePath>, GitError> {
        let listed = self.run(arguments)?;
        Ok(listed
            .split('\0')
            .filter(|path| !path.is_empty())
            .map(TreePath::from)
            .collect())
    }
}
