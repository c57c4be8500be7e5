//! Reading a few earlier releases from git.

use std::collections::BTreeSet;

use crate::commands::scanner::Scanner;
use crate::config::Policy;
use crate::extract::Files;
use crate::git::{CommitTree, Git, GitError, ObjectReader};
use crate::image::Exact;
use crate::plan::init::version_files::{Change, Earlier};
use crate::plan::init::{Live, Released};
use crate::source::{TreePath, decode};

/// How many releases are read of those that HEAD descends from, and as many of the latest.
const SAMPLED_RELEASES: usize = 3;

/// The recent releases, the nearest to HEAD first.
#[derive(Default)]
pub struct History<'a> {
    pub releases: Vec<Released>,
    /// The files of each.
    trees: Vec<CommitTree<'a>>,
    /// The files just before each, where its commit has a parent.
    parents: Vec<Option<CommitTree<'a>>>,
}

impl<'a> History<'a> {
    /// The references are read from those files that hold any now.
    pub fn read(
        git: &Git,
        objects: &'a ObjectReader,
        tagged: &BTreeSet<Exact>,
        live: &[Live],
        scanner: &Scanner,
        policy: &Policy,
    ) -> Result<Self, GitError> {
        let paths: BTreeSet<&TreePath> = live.iter().map(|live| &live.path).collect();
        let mut history = Self::default();
        for (tag, version) in recent_tags(git) {
            let tree = CommitTree::open(git, objects, &format!("refs/tags/{tag}"))?;
            let present: Vec<TreePath> = paths
                .iter()
                .copied()
                .filter(|path| tree.exists(path))
                .cloned()
                .collect();
            history
                .parents
                .push(CommitTree::open(git, objects, &format!("refs/tags/{tag}^")).ok());
            history.releases.push(Released {
                tag,
                previous: tagged
                    .range(..&version)
                    .rfind(|other| other.is_stable())
                    .cloned(),
                version,
                live: Live::among(&scanner.files(&tree, &present).occurrences, policy),
            });
            history.trees.push(tree);
        }
        Ok(history)
    }

    /// The file at `path` as it was at each release, and just before.
    pub fn of_file(&self, path: &TreePath) -> Vec<Earlier> {
        let text = |tree: &CommitTree| decode(&tree.read(path)?);
        let mut earlier = Vec::new();
        for ((release, tree), parent) in self.releases.iter().zip(&self.trees).zip(&self.parents) {
            let Some(released) = text(tree) else { continue };
            if let Some(before) = parent.as_ref().and_then(text)
                && before != released
            {
                earlier.push(Earlier {
                    text: before,
                    change: Change::Before(release.version.clone()),
                });
            }
            let versions = [Some(&release.version), release.previous.as_ref()];
            earlier.push(Earlier {
                text: released,
                change: Change::Released(versions.into_iter().flatten().cloned().collect()),
            });
        }
        earlier
    }
}

/// A default branch may descend from no release at all, so the latest ones count too.
fn recent_tags(git: &Git) -> Vec<(String, Exact)> {
    let mut recent: Vec<(String, Exact)> = Vec::new();
    for tags in [git.tags_by_age(&["--merged", "HEAD"]), git.tags_by_age(&[])] {
        let mut stable = 0;
        for (index, (version, tag)) in tags
            .into_iter()
            .filter_map(|tag| Some((Exact::parse(&tag)?, tag)))
            .enumerate()
        {
            // Of the candidates, only one that is the very latest tag says what the files name now.
            let is_wanted = version.is_stable() || index == 0;
            if version.is_stable() {
                stable += 1;
            }
            if is_wanted && recent.iter().all(|(_, known)| *known != version) {
                recent.push((tag, version));
            }
            if stable == SAMPLED_RELEASES {
                break;
            }
        }
    }
    recent
}
