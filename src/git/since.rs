//! Finding the commit that a change started from, in a clone that may lack it.

use super::{Git, GitError};

/// The steps by which a shallow clone is deepened. The last fetches the whole history.
const DEEPENINGS: [&str; 4] = ["--deepen=2", "--deepen=50", "--deepen=1000", "--unshallow"];

impl Git {
    /// The id of the commit that `name` resolves to in this clone.
    pub fn commit_named(&self, name: &str) -> Option<String> {
        let revision = format!("{name}^{{commit}}");
        self.run(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &revision,
        ])
        .ok()
    }

    /// Fetches the remote's branch, tag or commit `name`. `None` if it has none.
    pub fn fetch_named(&self, remote: &str, name: &str) -> Result<Option<String>, GitError> {
        let (branch, tag) = (format!("refs/heads/{name}"), format!("refs/tags/{name}"));
        let listing = self.run(&["ls-remote", "--", remote, &branch, &tag])?;
        if let Some((id, _)) = listing.split_once('\t') {
            self.fetch(remote, &[id])?;
            return Ok(self.commit_named(id));
        }
        let is_id = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_id && self.fetch(remote, &[name]).is_ok() {
            return Ok(self.commit_named(name));
        }
        Ok(None)
    }

    /// The merge base of HEAD and `commit`. A shallow clone is deepened until it has one.
    pub fn merge_base(
        &self,
        remote: Option<&str>,
        commit: &str,
    ) -> Result<Option<String>, GitError> {
        let find = || self.run(&["merge-base", "HEAD", commit]).ok();
        for deepening in DEEPENINGS {
            let found = find();
            let (None, Some(remote), true) = (&found, remote, self.is_shallow()) else {
                return Ok(found);
            };
            // The remote may not know HEAD, which can be a local merge, but it knows the shallow boundary.
            let ends = self.run(&["rev-list", "--max-parents=0", "HEAD", commit])?;
            self.fetch_objects(
                &["fetch", deepening],
                remote,
                &ends.lines().collect::<Vec<_>>(),
            )?;
        }
        Ok(find())
    }
}
