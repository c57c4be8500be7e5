//! Release tags, and what changed since them.

use std::collections::BTreeMap;

use super::{Git, GitError, output_bytes};
use crate::source::{SKIPPED_FOLDERS, TreePath};

/// How many added or deleted files git compares with each other to find renames that also edit.
const MAX_RENAMES: &str = "-l2000";

impl Git {
    /// The commit of each tag of this clone, or of `remote`.
    pub fn tag_commits(&self, remote: Option<&str>) -> Result<BTreeMap<String, String>, GitError> {
        let format = "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)%09%(refname)";
        let listing = match remote {
            Some(remote) => self.run(&["ls-remote", "--tags", "--", remote])?,
            None => self.run(&["for-each-ref", format, "refs/tags"])?,
        };
        // A remote lists an annotated tag twice, the second time with its commit.
        let tags = listing.lines().filter_map(|line| {
            let (id, name) = line.split_once("\trefs/tags/")?;
            Some((name.trim_end_matches("^{}").to_owned(), id.to_owned()))
        });
        Ok(tags.collect())
    }

    /// Whether the clone was made in a way that leaves tags out.
    pub fn may_lack_tags(&self, remote: &str) -> bool {
        let option = self.setting(&format!("remote.{remote}.tagOpt"));
        self.is_shallow() || option.is_some_and(|option| option == "--no-tags")
    }

    pub fn file_at(&self, commit: &str, file: &TreePath) -> Option<Vec<u8>> {
        output_bytes(
            self.command(&["cat-file", "blob", &format!("{commit}:{file}")]),
            b"",
        )
        .ok()
    }

    /// The text files of `commit` that hold any of `words`.
    pub fn files_holding(&self, commit: &str, words: &[&str]) -> Vec<TreePath> {
        let mut command = self.command(&["grep", "--no-color", "--no-textconv", "-IlzF"]);
        command
            .args(words.iter().flat_map(|word| ["-e", word]))
            .args([commit, "--"]);
        command.args(SKIPPED_FOLDERS.map(|folder| format!(":(exclude,glob)**/{folder}/**")));
        // Git fails if it finds nothing.
        let listing = output_bytes(command, b"").unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        listing
            .split('\0')
            .filter_map(|file| Some(file.split_once(':')?.1.into()))
            .collect()
    }

    /// The name at `earlier` of each file that has another at `later`, or else in the index.
    pub fn former_names(
        &self,
        earlier: &str,
        later: Option<&str>,
    ) -> Result<BTreeMap<TreePath, TreePath>, GitError> {
        let mut command =
            self.command(&later.map_or(["diff-index", "--cached"], |_| ["diff-tree", "-r"]));
        command
            .args([
                "-z",
                "-M",
                MAX_RENAMES,
                "--diff-filter=R",
                "--name-status",
                earlier,
            ])
            .args(later)
            .arg("--");
        command.args(SKIPPED_FOLDERS.map(|folder| format!(":(exclude,glob)**/{folder}/**")));
        let listing = output_bytes(command, b"")?;
        let listing = String::from_utf8_lossy(&listing);
        let fields: Vec<&str> = listing.split('\0').collect();
        Ok(fields
            .chunks_exact(3)
            .map(|rename| (rename[2].into(), rename[1].into()))
            .collect())
    }
}
