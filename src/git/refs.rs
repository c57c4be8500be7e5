//! Branches and tags, here and on the remote.

use std::collections::BTreeMap;

use super::{Git, GitError, finish};
use crate::plan::Checkout;
use crate::variable;

#[derive(Clone, Debug, Default)]
pub struct Refs {
    /// Commit ids by plain branch name.
    pub branches: BTreeMap<String, String>,
    pub tags: Vec<String>,
    pub default_branch: Option<String>,
}

impl Refs {
    /// Reads lines of `id<TAB>name`, and `ref: target<TAB>name` for a symbolic ref.
    fn parse(listing: &str, branch_prefix: &str) -> Self {
        let mut refs = Self::default();
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            match (
                value.strip_prefix("ref: "),
                name.strip_prefix(branch_prefix),
                name.strip_prefix("refs/tags/"),
            ) {
                (Some(target), ..)
                    if name == "HEAD" || name.strip_prefix(branch_prefix) == Some("HEAD") =>
                {
                    refs.default_branch = target.strip_prefix(branch_prefix).map(str::to_owned);
                }
                (None, Some(branch), _) => {
                    drop(refs.branches.insert(branch.to_owned(), value.to_owned()))
                }
                (None, _, Some(tag)) if !tag.ends_with("^{}") => refs.tags.push(tag.to_owned()),
                _ => {}
            }
        }
        refs
    }
}

impl Git {
    /// The local branches and tags, and the remote-tracking branches.
    pub fn known_refs(&self, remote: &str) -> Result<(Refs, Refs), GitError> {
        let format =
            "--format=%(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)%09%(refname)";
        let listing = self.run(&["for-each-ref", format])?;
        Ok((
            Refs::parse(&listing, "refs/heads/"),
            Refs::parse(&listing, &format!("refs/remotes/{remote}/")),
        ))
    }

    pub fn remote_refs(&self, remote: &str) -> Result<Refs, GitError> {
        Ok(Refs::parse(
            &self.run(&[
                "ls-remote",
                "--symref",
                "--",
                remote,
                "HEAD",
                "refs/heads/*",
                "refs/tags/*",
            ])?,
            "refs/heads/",
        ))
    }

    pub fn remote_url(&self, remote: &str) -> Option<String> {
        self.setting(&format!("remote.{remote}.url"))?
            .lines()
            .next()
            .map(str::to_owned)
    }

    /// Whether the clone was made in a way that leaves branches out.
    pub fn is_partial(&self, remote: &str) -> bool {
        self.is_shallow()
            || !self
                .setting(&format!("remote.{remote}.fetch"))
                .is_some_and(|specs| specs.contains("refs/heads/*"))
    }

    fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    /// Gets the commits that are not here yet, with their files. No ref moves, so a dry run may do this too.
    pub fn fetch(&self, remote: &str, commits: &[&str]) -> Result<(), GitError> {
        let is_absent = |id: &&str| {
            self.run(&["cat-file", "-e", &format!("{id}^{{tree}}")])
                .is_err()
        };
        let absent: Vec<&str> = commits.iter().copied().filter(is_absent).collect();
        if !absent.is_empty() {
            let start: &[&str] = if self.is_shallow() {
                &["fetch", "--depth=1"]
            } else {
                &["fetch"]
            };
            self.fetch_objects(start, remote, &absent)?;
        }
        // A clone made with --filter would otherwise ask the remote for each file in turn.
        if self
            .setting(&format!("remote.{remote}.promisor"))
            .is_some_and(|value| value == "true")
            && !commits.is_empty()
        {
            let objects = self.run(
                &[
                    &["rev-list", "--objects", "--no-walk", "--missing=print"],
                    commits,
                ]
                .concat(),
            )?;
            let missing: Vec<&str> = objects
                .lines()
                .filter_map(|line| line.strip_prefix('?'))
                .collect();
            if !missing.is_empty() {
                // Told of the commits that we have, the remote would take it that we have their files.
                let start = [
                    "-c",
                    "fetch.negotiationAlgorithm=noop",
                    "fetch",
                    "--filter=blob:none",
                ];
                self.fetch_objects(&start, remote, &missing)?;
            }
        }
        Ok(())
    }

    fn fetch_objects(&self, start: &[&str], remote: &str, ids: &[&str]) -> Result<(), GitError> {
        let mut command = self.command(start);
        command.args([
            "--quiet",
            "--stdin",
            "--no-auto-gc",
            "--no-recurse-submodules",
            "--no-tags",
            "--no-prune",
        ]);
        command.args(["--no-write-fetch-head", "--refmap=", "--", remote]);
        finish(command, ids.join("\n").as_bytes()).map(drop)
    }

    /// Never by `git describe`, which on a default branch names an old line.
    pub fn checkout(&self) -> Checkout {
        if let Some(branch) = self
            .run(&["symbolic-ref", "--quiet", "HEAD"])
            .ok()
            .as_deref()
            .and_then(|name| name.strip_prefix("refs/heads/"))
        {
            return Checkout::Branch(branch.to_owned());
        }
        let names = [
            "GITHUB_BASE_REF",
            "GITHUB_REF_NAME",
            "PULL_BASE_REF",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
            "CI_COMMIT_BRANCH",
            "CI_COMMIT_TAG",
        ];
        let is_other_tag = |name: &str, value: &str| {
            let is_tag = name == "CI_COMMIT_TAG"
                || (name == "GITHUB_REF_NAME"
                    && variable("GITHUB_REF_TYPE").is_some_and(|kind| kind == "tag"));
            is_tag && crate::image::Release::parse(value, "").is_none()
        };
        let ci_ref = names
            .iter()
            .find_map(|name| variable(name).filter(|value| !is_other_tag(name, value)));
        let tags = self
            .run(&["tag", "--points-at", "HEAD"])
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect();
        Checkout::Detached { ci_ref, tags }
    }
}
