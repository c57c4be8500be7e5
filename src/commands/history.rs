//! Reading the last releases from git, for `history` to learn from.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use rayon::prelude::*;

use super::git_tags::{GitTags, Unlearned};
use super::{Checkout, Fetcher};
use crate::config::{Component, Policy};
use crate::extract::versions::whole;
use crate::extract::{FileKind, Files, Pin, Record, Role};
use crate::git::{CommitTree, Git, GitError, ObjectReader};
use crate::history::{self, Chore, History, Release, Releases};
use crate::image::{Exact, Layout, is_development, without_v};
use crate::plan::{self, Inventory, Snapshot};
use crate::source::{Store, TreePath, decode};
use crate::words::WORDS;

/// What was learned of one tree.
#[derive(Default)]
pub struct Past {
    /// One for each component that has had a release.
    pub histories: Vec<History>,
    pub gap: Option<Unlearned>,
}

impl Past {
    pub fn of(&self, component: &Component) -> Option<&History> {
        self.histories
            .iter()
            .find(|history| history.component == component.name)
    }
}

/// The tree whose past is asked for.
pub struct Present<'a> {
    pub checkout: &'a Checkout,
    pub policy: &'a Policy,
    pub tags: &'a GitTags,
    pub store: &'a dyn Store,
    /// Sorted.
    pub paths: &'a [TreePath],
    /// `None` for the working tree.
    pub commit: Option<&'a str>,
}

/// One release's files.
struct Released<'a> {
    tree: CommitTree<'a>,
    /// By their names today.
    former_names: BTreeMap<TreePath, TreePath>,
    /// Those that name its version, or the one before it.
    with_version: Vec<TreePath>,
}

impl Present<'_> {
    /// What the releases before `goal` show, which `pins` are then told. `goal` is of every component of the policy.
    pub fn before(&self, goal: &Exact, pins: &mut [Pin]) -> Past {
        plan::mark_this_release(pins, goal);
        let goals = self
            .policy
            .components()
            .iter()
            .map(|component| (component, goal.clone()));
        self.learn_each(goals, pins)
    }

    /// The same for the release of each component that `inventory` is to name next.
    pub async fn before_next(
        &self,
        inventory: &mut Inventory,
        fetcher: &Fetcher,
        snapshot: &mut Snapshot,
    ) -> Past {
        let released = self
            .policy
            .components()
            .iter()
            .filter(|component| !self.tags.releases(component).is_empty());
        let goals = fetcher
            .settle(snapshot, |snapshot| {
                let goal = |component| {
                    Some((
                        component,
                        inventory.next_release(component, self.policy, snapshot)?,
                    ))
                };
                released.clone().filter_map(goal).collect::<Vec<_>>()
            })
            .await;
        self.learn_each(goals.into_iter(), &mut inventory.pins)
    }

    fn learn_each<'c>(
        &self,
        goals: impl Iterator<Item = (&'c Component, Exact)>,
        pins: &mut [Pin],
    ) -> Past {
        let mut past = Past {
            histories: Vec::new(),
            gap: self.tags.gap.clone(),
        };
        for (component, goal) in goals {
            match self.learn(component, &goal, pins) {
                Ok(history) => past.histories.extend(history),
                Err(error) => drop(past.gap.get_or_insert(error.into())),
            }
        }
        past
    }

    /// `None` if `component` has had no release before `goal`.
    fn learn(
        &self,
        component: &Component,
        goal: &Exact,
        pins: &mut [Pin],
    ) -> Result<Option<History>, GitError> {
        let Some(git) = &self.checkout.git else {
            return Ok(None);
        };
        let releases = Releases::before(goal, self.tags.releases(component));
        let remote = self.checkout.remote();
        if self.tags.may_fetch {
            git.fetch(
                remote,
                &releases
                    .sampled
                    .iter()
                    .map(|one| one.commit.as_str())
                    .collect::<Vec<_>>(),
            )?;
        } else if git.is_filtered(remote) {
            // Git would fetch each file that is read.
            return Ok(None);
        }
        if releases.sampled.is_empty() {
            return Ok(None);
        }
        let objects = ObjectReader::open(git)?;
        let released = releases
            .sampled
            .par_iter()
            .map(|release| self.open(git, &objects, release, &releases));
        let released = released.collect::<Result<Vec<Released>, GitError>>()?;

        let own_images = self.own_images(pins);
        let with_version: BTreeSet<&TreePath> =
            released.iter().flat_map(|one| &one.with_version).collect();
        let mut versions: BTreeSet<&str> = releases
            .sampled
            .iter()
            .map(|release| &release.version)
            .chain(releases.last())
            .map(Exact::as_str)
            .collect();
        // A release moves the word that its images have between releases, such as `canary`, too.
        let own = pins.iter().filter(|pin| {
            pin.image()
                .is_some_and(|image| self.policy.is_ours(&image.repository))
        });
        versions.extend(
            own.filter_map(Pin::tag)
                .filter(|tag| is_development(tag) && !WORDS.everyday_tag.has(tag))
                .map(without_v),
        );
        let learn_file = |path: &TreePath| {
            let now = decode(&self.store.load(path).ok()?)?;
            let images = own_images.get(path);
            if images.is_none()
                && !with_version.contains(path)
                && !versions.iter().any(|version| now.contains(version))
            {
                return None;
            }
            let earlier = texts_of(path, &released);
            let tracks =
                history::tracks(&now, &earlier, images.map_or(&[], Vec::as_slice), &releases);
            let is_notes = FileKind::by_path(path).role == Role::Record(Record::Notes);
            let chore = (is_notes && history::is_extended(&now, &earlier, &releases))
                .then(|| Chore::Extend(path.clone()));
            Some(((path.clone(), tracks), chore))
        };
        let (tracks, extended): (HashMap<_, _>, Vec<Option<Chore>>) =
            self.paths.par_iter().filter_map(learn_file).unzip();

        let listings: Vec<Vec<TreePath>> = released
            .iter()
            .map(|one| one.tree.files(&[TreePath::root()]))
            .collect();
        let mut chores =
            history::added_files(&listings, &self.paths.iter().collect::<Vec<_>>(), &releases);
        // What the config excludes, or a path that was not named, is there all the same.
        chores.retain(|chore| !matches!(chore, Chore::Add { path, .. } if self.checkout.worktree.root.join(path).exists()));
        chores.extend(extended.into_iter().flatten());
        let history = History::new(&component.name, releases, tracks, chores);
        history.annotate(pins, self.policy);
        Ok(Some(history))
    }

    fn open<'o>(
        &self,
        git: &Git,
        objects: &'o ObjectReader,
        release: &Release,
        releases: &Releases,
    ) -> Result<Released<'o>, GitError> {
        let mut former_names = git.former_names(&release.commit, self.commit)?;
        // `app-1.1.0.yaml` did not become `app-1.2.0.yaml`: each release has a file of its own.
        former_names.retain(|_, former| {
            whole(former.as_str(), release.version.as_str())
                .next()
                .is_none()
        });
        let versions = [Some(&release.version), releases.previous(&release.version)];
        let versions: Vec<&str> = versions.into_iter().flatten().map(Exact::as_str).collect();
        let names_today: HashMap<&TreePath, &TreePath> = former_names
            .iter()
            .map(|(now, former)| (former, now))
            .collect();
        let holding = git.files_holding(&release.commit, &versions);
        Ok(Released {
            tree: CommitTree::open(git, objects, &release.commit)?,
            with_version: holding
                .iter()
                .map(|file| names_today.get(file).copied().unwrap_or(file).clone())
                .collect(),
            former_names,
        })
    }

    /// Where each own image's tag is written, or its name if it has none.
    fn own_images(&self, pins: &[Pin]) -> HashMap<TreePath, Vec<Range<usize>>> {
        let mut spans: HashMap<TreePath, Vec<Range<usize>>> = HashMap::new();
        for pin in pins.iter().filter(|pin| {
            pin.image()
                .is_some_and(|image| self.policy.is_ours(&image.repository))
        }) {
            let layout = Layout::of(pin.text());
            for (spot, _) in pin
                .spelling
                .origins(layout.tag.unwrap_or(layout.name))
                .last()
                .into_iter()
            {
                spans
                    .entry(spot.path.clone())
                    .or_default()
                    .push(spot.range());
            }
        }
        spans
    }
}

/// The text at each release, the latest first, of the file that is `path` today.
fn texts_of(path: &TreePath, released: &[Released]) -> Vec<Option<String>> {
    let (mut name, mut texts) = (path, Vec::new());
    for Released {
        tree, former_names, ..
    } in released
    {
        // Git sees no rename once the text differs too much, so a later release's name carries back.
        name = former_names
            .get(path)
            .unwrap_or(if tree.exists(path) { path } else { name });
        texts.push(tree.read(name).and_then(|bytes| decode(&bytes)));
    }
    texts
}
