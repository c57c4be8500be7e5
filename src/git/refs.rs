//! Branches and tags, here and on the remote.

use std::collections::BTreeMap;

use super::{Git, GitError, output_text};

/// The branches and tags of one repository.
#[derive(Clone, Debug, Default)]
pub struct Refs {
    /// Commit ids by plain branch name.
    pub branches: BTreeMap<String, String>,
    pub tags: Vec<String>,
    pub default_branch: Option<String>,
}

/// What a clone knows without asking its remote.
#[derive(Clone, Debug, Default)]
pub struct KnownRefs {
    pub local: Refs,
    /// The remote-tracking branches.
    pub tracked: Refs,
}

/// What is checked out.
pub enum Head {
    Branch(String),
    Detached { tags: Vec<String> },
}

impl Refs {
    /// Reads lines of `id<TAB>name`, and `ref: target<TAB>name` for a symbolic ref.
    fn parse(listing: &str, branch_prefix: &str) -> Self {
        let mut refs = Self::default();
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            let branch = name.strip_prefix(branch_prefix);
            if let Some(target) = value.strip_prefix("ref: ") {
                if branch.unwrap_or(name) == "HEAD" {
                    refs.default_branch = target.strip_prefix(branch_prefix).map(str::to_owned);
                }
            } else if let Some(branch) = branch {
                refs.branches.insert(branch.to_owned(), value.to_owned());
            } else if let Some(tag) = name.strip_prefix("refs/tags/")
                && !tag.ends_with("^{}")
            {
                refs.tags.push(tag.to_owned());
            }
        }
        refs
    }
}

impl Git {
    pub fn known_refs(&self, remote: &str) -> Result<KnownRefs, GitError> {
        let format =
            "--format=%(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)%09%(refname)";
        let listing = self.run(&["for-each-ref", format])?;
        Ok(KnownRefs {
            local: Refs::parse(&listing, "refs/heads/"),
            tracked: Refs::parse(&listing, &format!("refs/remotes/{remote}/")),
        })
    }

    pub fn remote_refs(&self, remote: &str) -> Result<Refs, GitError> {
        let listing = self.run(&[
            "ls-remote",
            "--symref",
            "--",
            remote,
            "HEAD",
            "refs/heads/*",
            "refs/tags/*",
        ])?;
        Ok(Refs::parse(&listing, "refs/heads/"))
    }

    pub fn is_at(&self, commit: &str) -> bool {
        self.run(&["rev-parse", "HEAD"])
            .is_ok_and(|head| head == commit)
    }

    pub fn remote_url(&self, remote: &str) -> Option<String> {
        let urls = self.setting(&format!("remote.{remote}.url"))?;
        urls.lines().next().map(str::to_owned)
    }

    /// The URLs of all remotes. In a fork, the upstream remote is the one that names the project.
    pub fn remote_urls(&self) -> Vec<String> {
        let listing = self
            .run(&["config", "--get-regexp", r"^remote\..*\.url$"])
            .unwrap_or_default();
        listing
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.1.to_owned()))
            .collect()
    }

    /// The tags that match `filter`, which holds arguments for `git tag`. The newest comes first.
    pub fn tags_by_age(&self, filter: &[&str]) -> Vec<String> {
        let listing = self
            .run(
                &[
                    &[
                        "tag",
                        "--no-column",
                        "--sort=-version:refname",
                        "--sort=-creatordate",
                    ],
                    filter,
                ]
                .concat(),
            )
            .unwrap_or_default();
        listing.lines().map(str::to_owned).collect()
    }

    /// Whether the clone was made in a way that leaves branches out.
    pub fn is_partial(&self, remote: &str) -> bool {
        let refspecs = self
            .setting(&format!("remote.{remote}.fetch"))
            .unwrap_or_default();
        !refspecs.contains("refs/heads/*") || self.is_shallow()
    }

    pub fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    /// True if the clone was made with `--filter`, and so lacks the files of earlier commits.
    pub fn is_filtered(&self, remote: &str) -> bool {
        self.setting(&format!("remote.{remote}.promisor"))
            .is_some_and(|value| value == "true")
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
        if self.is_filtered(remote) && !commits.is_empty() {
            self.fetch_blobs(remote, commits)?;
        }
        Ok(())
    }

    /// Fetches the missing files of `commits` in one request. A filtered clone would ask for each in turn.
    fn fetch_blobs(&self, remote: &str, commits: &[&str]) -> Result<(), GitError> {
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
        if missing.is_empty() {
            return Ok(());
        }
        // Negotiation is off, since the remote assumes that we have the files of every commit that we name.
        let start = [
            "-c",
            "fetch.negotiationAlgorithm=noop",
            "fetch",
            "--filter=blob:none",
        ];
        self.fetch_objects(&start, remote, &missing)
    }

    pub(super) fn fetch_objects(
        &self,
        start: &[&str],
        remote: &str,
        ids: &[&str],
    ) -> Result<(), GitError> {
        let mut command = self.command(start);
        command.args(["--quiet", "--stdin", "--no-auto-gc", "--no-tags"]);
        command.args(["--no-recurse-submodules", "--no-prune", "--refmap="]);
        command.args(["--no-write-fetch-head", "--", remote]);
        output_text(command, ids.join("\n").as_bytes())?;
        Ok(())
    }

    /// The checked-out branch, or the tags at a detached HEAD. `git describe` could name an old line's tag.
    pub fn head(&self) -> Head {
        if let Ok(name) = self.run(&["symbolic-ref", "--quiet", "HEAD"])
            && let Some(branch) = name.strip_prefix("refs/heads/")
        {
            return Head::Branch(branch.to_owned());
        }
        let tags = self
            .run(&["tag", "--points-at", "HEAD"])
            .unwrap_or_default();
        Head::Detached {
            tags: tags.lines().map(str::to_owned).collect(),
        }
    }
}
