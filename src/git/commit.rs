//! Making commits and moving branches.

use super::objects::CommitTree;
use super::{Git, GitError, output_text};
use crate::source::TreePath;

/// The author and committer to use when git has no identity, as on a fresh CI runner.
const FALLBACK_NAME: &str = "tagbuoy";
const FALLBACK_EMAIL: &str = "tagbuoy@localhost";

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    pub message: String,
}

impl Git {
    /// The id of the tree that is `base` with new bytes in some of its files.
    pub fn write_tree<'a>(
        &self,
        base: &CommitTree,
        files: impl Iterator<Item = (&'a TreePath, &'a [u8])>,
    ) -> Result<String, GitError> {
        let mut entries = Vec::new();
        for (path, bytes) in files {
            let Some(entry) = base.entry(path) else {
                continue;
            };
            let blob = output_text(
                self.command(&["hash-object", "-w", "--no-filters", "--stdin"]),
                bytes,
            )?;
            entries.extend(
                [
                    format!("{} {blob}\t", entry.mode).as_bytes(),
                    &entry.path,
                    b"\0",
                ]
                .concat(),
            );
        }

        let scratch = tempfile::tempdir()
            .map_err(|error| GitError::failed("read-tree", &error.to_string()))?;
        let in_scratch_index = |arguments: &[&str], input: &[u8]| {
            let mut command = self.command(arguments);
            command.env("GIT_INDEX_FILE", scratch.path().join("index"));
            output_text(command, input)
        };
        in_scratch_index(&["read-tree", "--no-sparse-checkout", base.commit()], b"")?;
        in_scratch_index(&["update-index", "-z", "--index-info"], &entries)?;
        in_scratch_index(&["write-tree"], b"")
    }

    /// The committer's `Name <address>`.
    pub fn identity(&self) -> String {
        self.configured_identity("GIT_COMMITTER")
            .unwrap_or_else(|| format!("{FALLBACK_NAME} <{FALLBACK_EMAIL}>"))
    }

    fn configured_identity(&self, role: &str) -> Option<String> {
        let variable = format!("{role}_IDENT");
        let line = self
            .run(&["-c", "user.useConfigOnly=true", "var", &variable])
            .ok()?;
        Some(line[..=line.rfind('>')?].to_owned())
    }

    pub fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String, GitError> {
        let mut command = self.command(&["commit-tree", tree, "-p", parent]);
        let signs = self.run(&["config", "--type=bool", "commit.gpgSign"]);
        if signs.is_ok_and(|signs| signs == "true") {
            command.arg("-S");
        }
        for role in ["GIT_AUTHOR", "GIT_COMMITTER"] {
            if self.configured_identity(role).is_none() {
                command.env(format!("{role}_NAME"), FALLBACK_NAME);
                command.env(format!("{role}_EMAIL"), FALLBACK_EMAIL);
            }
        }
        output_text(command, message.as_bytes())
    }

    /// Reads the raw commit object, which names its parents even in a shallow clone.
    pub fn read_commit(&self, id: &str) -> Result<Commit, GitError> {
        let raw = self.run(&["cat-file", "commit", id])?;
        let (header, message) = raw.split_once("\n\n").unwrap_or((&raw, ""));
        let values = |key: &'static str| {
            header
                .lines()
                .filter_map(move |line| line.strip_prefix(key))
        };
        Ok(Commit {
            id: id.to_owned(),
            tree: values("tree ").collect(),
            parents: values("parent ").map(str::to_owned).collect(),
            message: message.to_owned(),
        })
    }

    pub fn is_ancestor(&self, commit: &str, of: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", commit, of])
            .is_ok()
    }

    /// Moves a local branch, unless it is checked out or no longer at `expected`.
    pub fn set_branch(
        &self,
        branch: &str,
        commit: &str,
        expected: Option<&str>,
    ) -> Result<(), GitError> {
        let name = format!("refs/heads/{branch}");
        let worktrees = self.run(&["worktree", "list", "--porcelain"])?;
        if worktrees
            .lines()
            .any(|line| line.strip_prefix("branch ") == Some(&name))
        {
            return Err(GitError::CheckedOut(branch.to_owned()));
        }
        self.run(&["update-ref", &name, commit, expected.unwrap_or_default()])?;
        Ok(())
    }

    /// Moves a remote branch once, unless it is no longer at `expected`.
    pub fn push(
        &self,
        remote: &str,
        branch: &str,
        commit: &str,
        expected: Option<&str>,
    ) -> Result<(), GitError> {
        let lease = format!(
            "--force-with-lease=refs/heads/{branch}:{}",
            expected.unwrap_or_default()
        );
        self.push_with(&lease, remote, &format!("{commit}:refs/heads/{branch}"))
    }

    /// Checks that the remote accepts a push, without sending anything.
    pub fn try_push(&self, remote: &str, branch: &str, commit: &str) -> Result<(), GitError> {
        self.push_with(
            "--dry-run",
            remote,
            &format!("+{commit}:refs/heads/{branch}"),
        )
    }

    fn push_with(&self, option: &str, remote: &str, refspec: &str) -> Result<(), GitError> {
        let mut command = self.command(&["push", "--quiet", "--no-verify", "--no-follow-tags"]);
        command.args(["--recurse-submodules=no", option, "--", remote, refspec]);
        match output_text(command, b"") {
            Ok(_) => Ok(()),
            // This matches git's `[rejected]` and `[remote rejected]`.
            Err(GitError::Failed { message, .. }) if message.contains("rejected]") => {
                Err(GitError::PushRejected(message))
            }
            Err(error) => Err(error),
        }
    }
}
