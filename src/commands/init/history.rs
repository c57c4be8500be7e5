//! Reading a few earlier releases from git.

use std::collections::BTreeSet;

use crate::commands::scanner::Scanner;
use crate::config::Policy;
use crate::extract::Files;
use crate::git::{CommitTree, Git, GitError, ObjectReader};
use crate::image::Exact;
use crate::plan::init::components::Family;
use crate::plan::init::{Live, Released};
use crate::source::TreePath;

/// How many releases are read of those that HEAD descends from, and as many of the latest.
const SAMPLED_RELEASES: usize = 3;

/// The recent releases, the nearest to HEAD first.
#[derive(Default)]
pub struct History<'a> {
    pub releases: Vec<Released>,
    /// The files of each.
    trees: Vec<CommitTree<'a>>,
}

impl<'a> History<'a> {
    /// Their references are empty until they are scanned.
    pub fn open(git: &Git, objects: &'a ObjectReader, family: &Family) -> Result<Self, GitError> {
        let mut history = Self::default();
        for (tag, version) in recent_tags(git, &family.prefix) {
            history
                .trees
                .push(CommitTree::open(git, objects, &format!("refs/tags/{tag}"))?);
            let previous = family
                .versions
                .range(..&version)
                .rfind(|other| other.is_stable())
                .cloned();
            history.releases.push(Released {
                tag,
                version,
                previous,
                live: Vec::new(),
            });
        }
        Ok(history)
    }

    /// Reads each release's references from the files that hold those of `now`.
    pub fn scan(&mut self, now: &[Live], scanner: &Scanner, policy: &Policy) {
        let paths: BTreeSet<&TreePath> = now.iter().map(|live| &live.path).collect();
        for (release, tree) in self.releases.iter_mut().zip(&self.trees) {
            let present: Vec<TreePath> = paths
                .iter()
                .copied()
                .filter(|path| tree.exists(path))
                .cloned()
                .collect();
            release.live = Live::among(&scanner.files(tree, &present).pins, policy);
        }
    }
}

/// A default branch may descend from no release at all, so the latest ones count too.
fn recent_tags(git: &Git, prefix: &str) -> Vec<(String, Exact)> {
    let mut recent: Vec<(String, Exact)> = Vec::new();
    for tags in [git.tags_by_age(&["--merged", "HEAD"]), git.tags_by_age(&[])] {
        let mut stable = 0;
        for (index, (version, tag)) in tags
            .into_iter()
            .filter_map(|tag| Some((Exact::parse(tag.strip_prefix(prefix)?)?, tag)))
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
