//! Finding the commit that a change started from, in a clone that may lack it.

use super::{Git, GitError};

/// How much further back each try looks in a shallow clone. The last takes all there is.
const DEEPENINGS: [&str; 4] = ["--deepen=2", "--deepen=50", "--deepen=1000", "--unshallow"];

impl Git {
    /// The commit that `name` stands for here.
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
            // HEAD may be a local merge, but where the history is cut came from the remote.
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
