//! A temporary checkout, for a command that is not ours to run in.

use std::path::PathBuf;
use std::{fs, io};

use tempfile::TempDir;

use super::{Git, GitError, output_text};

/// The files of a tree, in a repository of their own that borrows the clone's objects.
///
/// A `git worktree` would share the clone's config, where a CI job keeps its token.
pub struct ScratchCheckout<'a> {
    git: &'a Git,
    scratch: TempDir,
}

impl<'a> ScratchCheckout<'a> {
    /// To git in there, `branch` is checked out at `commit`, and the difference to `tree` is staged.
    pub fn new(git: &'a Git, branch: &str, commit: &str, tree: &str) -> Result<Self, GitError> {
        let scratch = tempfile::tempdir().map_err(failed)?;
        let checkout = Self { git, scratch };
        let inner = Git {
            root: checkout.folder(),
            is_trusted: false,
        };
        fs::create_dir(&inner.root).map_err(failed)?;
        checkout.with_own_index(&[
            "read-tree",
            "-u",
            "--reset",
            "--no-sparse-checkout",
            "--no-recurse-submodules",
            tree,
        ])?;

        let inside = |arguments: &[&str], input: &str| {
            let mut command = inner.command(arguments);
            // A git hook that runs tagbuoy points these at the user's clone.
            command
                .env("GIT_DIR", ".git")
                .env_remove("GIT_WORK_TREE")
                .env_remove("GIT_INDEX_FILE");
            output_text(command, input.as_bytes())
        };
        let format = git.run(&["rev-parse", "--show-object-format"])?;
        inside(
            &[
                "init",
                "--quiet",
                "--template=",
                "--object-format",
                &format,
                "--initial-branch",
                branch,
            ],
            "",
        )?;
        let of_clone =
            |name: &str| git.run(&["rev-parse", "--path-format=absolute", "--git-path", name]);
        fs::write(
            inner.root.join(".git/objects/info/alternates"),
            of_clone("objects")?,
        )
        .map_err(failed)?;
        if git.is_shallow() {
            fs::copy(of_clone("shallow")?, inner.root.join(".git/shallow")).map_err(failed)?;
        }
        // Generators often ask `git describe` for the version.
        let tags = git.run(&[
            "for-each-ref",
            "--format=create %(refname) %(objectname)",
            "refs/tags",
        ])?;
        inside(
            &["update-ref", "--stdin"],
            format!("{tags}\ncreate refs/heads/{branch} {commit}\n").trim_start(),
        )?;
        inside(&["read-tree", tree], "")?;
        Ok(checkout)
    }

    pub fn folder(&self) -> PathBuf {
        self.scratch.path().join("checkout")
    }

    /// Stores the files as they are now, but for those that git ignores, and returns their tree.
    pub fn write_tree(&self) -> Result<String, GitError> {
        self.with_own_index(&["add", "--all"])?;
        self.with_own_index(&["write-tree"])
    }

    /// Runs the clone's git on these files, so that nothing in the repository beside them is obeyed.
    fn with_own_index(&self, arguments: &[&str]) -> Result<String, GitError> {
        let settings = [
            "-c",
            "core.sparseCheckout=false",
            "-c",
            "core.fsmonitor=false",
        ];
        let mut command = self.git.command(&[&settings, arguments].concat());
        command
            .env("GIT_INDEX_FILE", self.scratch.path().join("index"))
            .env("GIT_WORK_TREE", self.folder());
        output_text(command, b"")
    }
}

fn failed(error: io::Error) -> GitError {
    GitError::failed("checkout", &error.to_string())
}
