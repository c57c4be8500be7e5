//! Making commits and moving branches without touching the working tree or the index.

use super::objects::Entry;
use super::{Git, GitError, finish};
use crate::commands::release::proposal::Commit;

/// Who commits where git has no identity, as on a fresh CI runner.
const FALLBACK: (&str, &str) = ("tagbuoy", "tagbuoy@localhost");

impl Git {
    /// The tree of `base` with new bytes in some of its `files`.
    pub fn write_tree<'a>(
        &self,
        base: &str,
        files: impl Iterator<Item = (&'a Entry, &'a [u8])>,
    ) -> Result<String, GitError> {
        let scratch = tempfile::tempdir().map_err(|error| GitError {
            verb: "read-tree".into(),
            said: error.to_string(),
        })?;
        let in_scratch_index = |arguments: &[&str], input: &[u8]| {
            let mut command = self.command(arguments);
            command.env("GIT_INDEX_FILE", scratch.path().join("index"));
            finish(command, input)
        };
        let mut entries = Vec::new();
        for (Entry { mode, path, .. }, bytes) in files {
            let blob = finish(
                self.command(&["hash-object", "-w", "--no-filters", "--stdin"]),
                bytes,
            )?;
            entries.extend([format!("{mode} {blob}\t").as_bytes(), path, b"\0"].concat());
        }
        in_scratch_index(&["read-tree", "--no-sparse-checkout", base], b"")?;
        in_scratch_index(&["update-index", "-z", "--index-info"], &entries)?;
        in_scratch_index(&["write-tree"], b"")
    }

    /// The committer's `Name <address>`.
    pub fn identity(&self) -> String {
        self.configured_identity("GIT_COMMITTER_IDENT")
            .unwrap_or_else(|| format!("{} <{}>", FALLBACK.0, FALLBACK.1))
    }

    fn configured_identity(&self, role: &str) -> Option<String> {
        let line = self
            .run(&["-c", "user.useConfigOnly=true", "var", role])
            .ok()?;
        line.rfind('>').map(|end| line[..=end].to_owned())
    }

    pub fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String, GitError> {
        let mut command = self.command(&["commit-tree", tree, "-p", parent]);
        if self
            .run(&["config", "--type=bool", "commit.gpgSign"])
            .is_ok_and(|signs| signs == "true")
        {
            command.arg("-S");
        }
        for role in ["GIT_AUTHOR", "GIT_COMMITTER"]
            .into_iter()
            .filter(|role| self.configured_identity(&format!("{role}_IDENT")).is_none())
        {
            command
                .env(format!("{role}_NAME"), FALLBACK.0)
                .env(format!("{role}_EMAIL"), FALLBACK.1);
        }
        finish(command, message.as_bytes())
    }

    /// Read raw, so that a shallow clone still shows the parents.
    pub fn read_commit(&self, id: &str) -> Result<Commit, GitError> {
        let raw = self.run(&["cat-file", "commit", id])?;
        let (header, message) = raw.split_once("\n\n").unwrap_or((&raw, ""));
        let values = |key: &'static str| {
            header
                .lines()
                .filter_map(move |line| line.strip_prefix(key))
                .map(str::to_owned)
        };
        Ok(Commit {
            id: id.to_owned(),
            tree: values("tree ").collect(),
            parents: values("parent ").collect(),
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
        if self
            .run(&["worktree", "list", "--porcelain"])?
            .lines()
            .any(|line| line.strip_prefix("branch ") == Some(&name))
        {
            return Err(GitError {
                verb: "update-ref".into(),
                said: format!("{branch} is checked out; switch to another branch"),
            });
        }
        self.run(&["update-ref", &name, commit, expected.unwrap_or_default()])
            .map(drop)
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

    /// Whether the remote lets us push at all. Nothing is sent.
    pub fn try_push(&self, remote: &str, branch: &str, commit: &str) -> Result<(), GitError> {
        self.push_with(
            "--dry-run",
            remote,
            &format!("+{commit}:refs/heads/{branch}"),
        )
    }

    fn push_with(&self, option: &str, remote: &str, refspec: &str) -> Result<(), GitError> {
        self.run(&[
            "push",
            "--quiet",
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
            option,
            "--",
            remote,
            refspec,
        ])
        .map(drop)
    }
}
