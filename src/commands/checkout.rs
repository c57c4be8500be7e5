//! The folder that a command runs in, and its repository.

use std::path::{Path, PathBuf};

use super::ci::{self, CiRef};
use super::{Cause, Options, usage};
use crate::config::{PathPatterns, Policy};
use crate::extract::{Files, Syntax};
use crate::forge::hosted_path;
use crate::git::{Git, GitError, Head, KnownRefs, Refs};
use crate::plan::{NoLine, Revision};
use crate::report::Diagnostics;
use crate::source::{SKIPPED_FOLDERS, TreePath};
use crate::text::counted;
use crate::worktree::Worktree;

/// The working tree, with its git repository if it has one.
pub struct Checkout {
    pub worktree: Worktree,
    /// Where the command runs.
    pub folder: TreePath,
    pub git: Option<Git>,
    /// The remote and the default branch, where the user names them.
    pub named_remote: Option<String>,
    pub named_default_branch: Option<String>,
}

impl Checkout {
    pub fn open(options: &Options) -> Result<Self, Cause> {
        let directory = options.directory.as_deref().unwrap_or(Path::new("."));
        let here = existing(directory, Path::new(""))?;
        if !here.is_dir() {
            return Err(usage(format!(
                "{} is not a folder; -C takes the folder to run in",
                here.display()
            )));
        }
        let mut git = Git::discover(&here);
        if let Some(git) = &mut git {
            git.is_trusted = ci::is_in_workspace(git.root());
        }
        let worktree = Worktree {
            root: git.as_ref().map_or(&*here, Git::root).to_owned(),
        };
        Ok(Self {
            folder: worktree.locate(&here),
            worktree,
            git,
            named_remote: options.remote.clone(),
            named_default_branch: options.default_branch.clone(),
        })
    }

    /// The folder that the command runs in, on disk.
    pub fn here(&self) -> PathBuf {
        self.worktree.on_disk(&self.folder)
    }

    /// `path` as the user would write it.
    pub(super) fn shown(&self, path: &TreePath) -> String {
        path.seen_from(&self.folder)
    }

    /// The given paths, which must exist, or else the current folder. `-` is standard input.
    pub(super) fn starts(&self, paths: &[PathBuf]) -> Result<Vec<TreePath>, Cause> {
        if paths.is_empty() {
            if self.git.is_none() && Git::is_bare(&self.here()) {
                return Err(usage(
                    "this is a bare repository, which has no files to read; run in a clone of it",
                ));
            }
            return Ok(vec![self.folder.clone()]);
        }
        let mut starts = Vec::new();
        for path in paths {
            if path == Path::new("-") {
                starts.push(TreePath::stdin());
            } else {
                starts.push(self.worktree.locate(&existing(path, &self.here())?));
            }
        }
        Ok(starts)
    }

    /// The files that users get although a `.gitignore` names them.
    pub(super) fn ignored_but_tracked(&self, diagnostics: &mut Diagnostics) -> Vec<TreePath> {
        let listed = self.git.as_ref().map(Git::ignored_but_tracked).transpose();
        listed
            .unwrap_or_else(|error| {
                diagnostics.note(format!(
                    "tracked files that a .gitignore names were not read, as {error}"
                ));
                None
            })
            .unwrap_or_default()
    }

    /// Whether `file` holds settings that are this machine's own, so that no user gets them.
    pub(super) fn is_private(&self, file: &TreePath) -> bool {
        Syntax::of(file) == Syntax::Env
            && self.worktree.exists(file)
            && self.git.as_ref().is_some_and(|git| git.ignores(file))
    }

    /// Says what a sparse checkout lacks of the files that would be read. That accounts for the
    /// `dangling` links that lead to one, so they are taken out.
    pub(super) fn note_sparse(
        &self,
        starts: &[TreePath],
        dangling: &mut Vec<TreePath>,
        exclude: &PathPatterns,
        diagnostics: &mut Diagnostics,
    ) {
        let mut absent = self.git.as_ref().map(Git::sparse_files).unwrap_or_default();
        let leads_to_absent = |link: &mut TreePath| {
            let target = self.worktree.target_of(link);
            target.is_some_and(|target| absent.iter().any(|file| file.is_within(&target)))
        };
        let links: Vec<TreePath> = dangling.extract_if(.., leads_to_absent).collect();
        absent.retain(|file| {
            starts.iter().any(|start| file.is_within(start))
                && !exclude.matches(file)
                && !file
                    .folder_names()
                    .any(|name| SKIPPED_FOLDERS.contains(&name))
        });
        absent.extend(links);
        if let Some(first) = absent.first() {
            diagnostics.note(format!(
                "this checkout is sparse, and lacks {}, such as {}; `git sparse-checkout disable` has them read",
                counted(absent.len(), "file"),
                self.shown(first)
            ));
        }
    }

    pub(super) fn remote(&self) -> &str {
        self.named_remote.as_deref().unwrap_or("origin")
    }

    pub(super) fn remote_url(&self) -> Option<String> {
        self.git.as_ref()?.remote_url(self.remote())
    }

    /// The `OWNER/NAME`s that its remotes and the CI know it by.
    pub(super) fn hosted_paths(&self) -> Vec<String> {
        let urls = self.git.iter().flat_map(Git::remote_urls);
        urls.filter_map(|url| hosted_path(&url))
            .chain(ci::repository())
            .collect()
    }

    pub(super) fn require_git(&self, what: &str) -> Result<&Git, Cause> {
        self.git.as_ref().ok_or_else(|| {
            usage(format!(
                "{what} needs a git repository; run it in one, or pass -C DIR"
            ))
        })
    }

    pub(super) fn known_refs(&self) -> Result<KnownRefs, Cause> {
        match &self.git {
            Some(git) => Ok(git.known_refs(self.remote())?),
            None => Ok(KnownRefs::default()),
        }
    }

    /// Makes sure that these commits are in this clone.
    pub(super) fn fetch(&self, git: &Git, commits: &[&str]) -> Result<(), Cause> {
        git.fetch(self.remote(), commits)
            .map_err(self.unreachable())
    }

    /// Makes the error for a remote that git could not reach.
    pub(super) fn unreachable(&self) -> impl Fn(GitError) -> Cause {
        |source| Cause::Remote {
            remote: self.remote().into(),
            source,
        }
    }

    /// By the user's word, else by the first of `known` to say, else by the CI, else by the usual names.
    pub(super) fn default_branch(&self, known: &[&Refs]) -> Option<String> {
        if self.named_default_branch.is_some() {
            return self.named_default_branch.clone();
        }
        let of_remote = known.iter().find_map(|refs| refs.default_branch.as_deref());
        let exists = |name: &&str| known.iter().any(|refs| refs.branches.contains_key(*name));
        let of_ci = || ci::default_branch().filter(|_| self.is_what_ci_builds());
        let usual = || {
            ["main", "master"]
                .into_iter()
                .find(exists)
                .map(str::to_owned)
        };
        of_remote
            .filter(exists)
            .map(str::to_owned)
            .or_else(of_ci)
            .or_else(usual)
    }

    /// A job can check out another repository than its own.
    fn is_what_ci_builds(&self) -> bool {
        let path = self.remote_url().and_then(|url| hosted_path(&url));
        path.zip(ci::repository()).is_none_or(|(path, built)| {
            format!("/{path}")
                .to_lowercase()
                .ends_with(&format!("/{built}").to_lowercase())
        })
    }

    /// A branch's name without `refs/heads/` or the remote's name before it.
    pub(super) fn plain_name<'a>(&self, branch: &'a str) -> &'a str {
        let of_remote = branch.strip_prefix(&format!("{}/", self.remote()));
        branch
            .strip_prefix("refs/heads/")
            .or(of_remote)
            .unwrap_or(branch)
    }

    /// What the working tree is a checkout of, unless `branch` says so.
    pub(super) fn revision(
        &self,
        branch: Option<&str>,
        policy: &Policy,
    ) -> Result<Revision, Cause> {
        let known = self.known_refs()?;
        let default = self.default_branch(&[&known.tracked, &known.local]);
        let of_branch = |name: &str| Revision::branch(name, default.as_deref());
        if let Some(name) = branch {
            return Ok(of_branch(self.plain_name(name)));
        }
        let Some(git) = &self.git else {
            return Ok(Revision::Unknown);
        };
        let tags = match git.head() {
            Head::Branch(name) if ci::stands_for_tag(&name, policy) => vec![name],
            Head::Branch(name) => return Ok(of_branch(&ci::destination(&name))),
            Head::Detached { tags } => tags,
        };
        let by_tags = Revision::Detached {
            ci_tag: None,
            tags: tags.clone(),
        };
        // The job has checked out a release of its own choosing.
        let is_chosen = by_tags.any_line(policy.components()) != Err(NoLine::Detached)
            && ci::detached_commit().is_none_or(|commit| !git.is_at(&commit));
        Ok(match ci::current_ref(policy) {
            Some(CiRef::Base(name)) => of_branch(&name),
            Some(CiRef::Branch(name)) if !is_chosen => of_branch(&ci::destination(&name)),
            Some(CiRef::ReleaseTag(tag)) if !is_chosen || tags.contains(&tag) => {
                Revision::Detached {
                    ci_tag: Some(tag),
                    tags,
                }
            }
            _ => by_tags,
        })
    }
}

fn existing(path: &Path, from: &Path) -> Result<PathBuf, Cause> {
    from.join(path)
        .canonicalize()
        .map_err(|source| Cause::Path {
            path: path.to_owned(),
            source,
        })
}
