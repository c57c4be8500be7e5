//! Gathering the evidence for a first config.

use std::collections::{BTreeMap, BTreeSet};

use super::history::History;
use crate::commands::scanner::{Purpose, Scanner};
use crate::commands::versions::{self, Versions};
use crate::commands::{Cause, Checkout, Context};
use crate::config::{self, Policy};
use crate::extract::versions::ProjectUrls;
use crate::extract::{Files, Pin};
use crate::git::ObjectReader;
use crate::image::{Exact, Scheme};
use crate::plan::init::components::{self, Family};
use crate::plan::init::images::{Evidence, Image, is_build_file};
use crate::plan::init::version_files::{self, Unmoved};
use crate::plan::init::{self, Draft, Guess, Live};
use crate::plan::rewrite::{self, Preparation, Request};
use crate::plan::rewrite::{Bump, Confidence, CurrentVersions};
use crate::plan::{Goal, Inventory, Revision, Snapshot};
use crate::report::Diagnostics;
use crate::source::{Document, TreePath, decode};
use crate::worktree::Worktree;

pub fn draft(context: Context, diagnostics: &mut Diagnostics) -> Result<Draft, Cause> {
    let Context {
        checkout, policy, ..
    } = context;
    let worktree = &checkout.worktree;
    let scanner = Scanner::new(policy, Purpose::Editing)?;
    let scanned = scanner.worktree(checkout, &[TreePath::root()], &policy.exclude, diagnostics);
    let live = Live::among(&scanned.pins, policy);

    let known = checkout.known_refs()?;
    let branches: BTreeSet<String> = known
        .local
        .branches
        .into_keys()
        .chain(known.tracked.branches.into_keys())
        .collect();
    let families = Family::all(&known.local.tags);
    let mut main = families
        .iter()
        .find(|family| family.prefix.is_empty())
        .cloned()
        .unwrap_or_default();
    let mut components = Vec::new();
    if !policy.has_own_images() {
        components = components::components(&families, &main.versions, &live, &branches);
    }
    // With one product and a prefix to its tags, there is no need of components.
    if main.versions.is_empty() && components.len() <= 1 {
        let largest = families
            .iter()
            .max_by_key(|family| family.versions.len())
            .cloned();
        main = components
            .pop()
            .map(|only| only.family)
            .or(largest)
            .unwrap_or_default();
    }
    let tagged = &main.versions;
    let objects = match &checkout.git {
        Some(git) if !git.is_filtered(checkout.remote()) => Some((git, ObjectReader::open(git)?)),
        _ => None,
    };
    let mut history = match &objects {
        Some((git, objects)) => History::open(git, objects, &main)?,
        None => History::default(),
    };
    history.scan(&live, &scanner, policy);

    let mut images: Vec<Image> = if policy.has_own_images() {
        let given = |name| Image {
            name: Guess::new(name, "--image names it"),
            staging: None,
        };
        policy.repositories().into_iter().map(given).collect()
    } else {
        let mut build_paths: Vec<&TreePath> = scanned
            .fingerprints
            .keys()
            .filter(|path| is_build_file(path))
            .collect();
        build_paths.sort();
        let read = |path: &&TreePath| Document::new(path, &worktree.read(path)?);
        let evidence = Evidence {
            urls: &urls(checkout),
            live: &live,
            past: &scanned
                .pins
                .iter()
                .filter_map(Pin::image)
                .collect::<Vec<_>>(),
            charts: &versions::charts_in(&scanned, worktree),
            tagged,
            releases: &history.releases,
            build_files: &build_paths.iter().filter_map(read).collect::<Vec<_>>(),
        };
        evidence.own_images()
    };
    let is_claimed = |image: &Image| {
        let mut claimed = components.iter().flat_map(|component| &component.images);
        claimed.any(|other| other.name.value == image.name.value)
    };
    // Where every release has a prefix, an image that fits none is a guess too many.
    images.retain(|image| !is_claimed(image) && (components.is_empty() || !tagged.is_empty()));
    let mut versions = tagged.clone();
    let own = live.iter().filter(|live| {
        images
            .iter()
            .any(|image| image.name.value == live.image.repository)
    });
    versions.extend(own.filter_map(|live| Exact::parse(live.tag())));
    let mut draft = Draft {
        images,
        branches: init::branch_scheme(&branches, &versions, |words| {
            words.is_empty() || main.is_called(words)
        }),
        tag_prefix: main.prefix.clone(),
        gap: gap(checkout, &history, !components.is_empty()),
        components,
        ..Draft::default()
    };

    let policy = policy_of(&draft)?;
    draft.style = init::style(&live, &history.releases, &policy);
    if !history.releases.is_empty() && (draft.components.is_empty() || !draft.images.is_empty()) {
        learn_from_releases(&mut draft, checkout, &mut history, tagged)?;
    }
    Ok(draft)
}

/// Each guess goes by the rules of the config so far.
fn policy_of(draft: &Draft) -> Result<Policy, Cause> {
    Ok(config::parse(config::FILE_NAME, draft.text().as_bytes())?)
}

/// The same for the top-level images alone, whose releases the history holds.
fn main_policy(draft: &Draft) -> Result<Policy, Cause> {
    let mut policy = policy_of(draft)?;
    policy.keep_components(|component| component.name.is_empty());
    Ok(policy)
}

/// Adds what earlier releases changed, and what they left as it was.
fn learn_from_releases(
    draft: &mut Draft,
    checkout: &Checkout,
    history: &mut History,
    tagged: &BTreeSet<Exact>,
) -> Result<(), Cause> {
    // In prose and scripts, an image is found only once it is known to be an own one.
    let worktree = &checkout.worktree;
    let policy = main_policy(draft)?;
    let scanner = Scanner::new(&policy, Purpose::Editing)?;
    let mut scanned = scanner.worktree(
        checkout,
        &[TreePath::root()],
        &policy.exclude,
        &mut Diagnostics::default(),
    );
    let mut live = Live::among(&scanned.pins, &policy);
    live.retain(|live| policy.is_ours(&live.image.repository));
    history.scan(&live, &scanner, &policy);
    draft.kept_tags = init::kept_tags(&live, &history.releases, &policy);

    let policy = main_policy(draft)?;
    let inventory = Inventory {
        branch: None,
        revision: Revision::Unknown,
        pins: std::mem::take(&mut scanned.pins),
    };
    let versions = Versions {
        checkout,
        policy: &policy,
        scanner: &scanner,
        scanned: &scanned,
        tree: worktree,
    };
    let charts = versions.identity(&inventory.pins).charts;
    let named = CurrentVersions::of(&inventory.pins, &charts, &policy);
    if let Some(current) = named.exact.last() {
        let read = |path: &TreePath| decode(&worktree.read(path)?);
        draft.left_behind = init::left_behind(&live, current, tagged, &policy, read);
    }
    for file in unmoved(&versions, &inventory, &named, history) {
        draft
            .version_files
            .extend(version_files::guess(&file, &history.of_file(&file)));
    }
    Ok(())
}

/// With no remote, the folder's name is all there is.
fn urls(checkout: &Checkout) -> ProjectUrls {
    let mut paths = checkout.hosted_paths();
    if paths.is_empty() {
        paths.extend(
            checkout
                .worktree
                .root
                .file_name()
                .map(|name| name.to_string_lossy().into_owned()),
        );
    }
    ProjectUrls::new(paths, &Policy::default())
}

fn gap(checkout: &Checkout, history: &History, has_components: bool) -> Option<String> {
    let git = checkout.git.as_ref()?;
    let (cause, remedy) = if git.is_shallow() {
        (
            "this clone is shallow",
            "run `git fetch --unshallow --tags` and then `tagbuoy init` again",
        )
    } else if git.is_filtered(checkout.remote()) {
        (
            "this clone lacks the files of earlier commits",
            "run `tagbuoy init` in one made without --filter",
        )
    } else if has_components {
        return Some(
            "`version-files` was not worked out for the components; give each its own".into(),
        );
    } else if history.releases.is_empty() {
        ("no git tag names a release", "list them by hand")
    } else {
        return None;
    };
    Some(format!(
        "{cause}, so earlier releases could not show the own images and `version-files`; {remedy}"
    ))
}

/// The files in which a release would leave the current version behind.
fn unmoved(
    versions: &Versions<Worktree>,
    inventory: &Inventory,
    named: &CurrentVersions,
    history: &History,
) -> Vec<Unmoved> {
    // Later than any release, so that all of them give way to it.
    let Some(goal) = Goal::parse("99999.0.0", &Scheme::default()) else {
        return Vec::new();
    };

    let newest = history
        .releases
        .iter()
        .map(|release| &release.version)
        .max();
    let nearest = history.releases.first().map(|release| &release.version);
    let current: BTreeSet<&Exact> = [named.exact.last(), nearest, newest]
        .into_iter()
        .flatten()
        .collect();
    let mut bumps: Vec<Bump> = current
        .iter()
        .map(|version| Bump::new(version.as_str(), &goal, Confidence::Certain))
        .collect();
    bumps.extend(named.development_bumps(&goal));
    let preparation = Preparation { goal, bumps };
    let request = Request {
        inventory,
        selection: &[TreePath::root()],
        may_edit_workflows: true,
        unconfirmed: &[],
        preparation: Some(&preparation),
    };
    // No registry is asked: what it would say decides only whether an edit is pending.
    let snapshot = Snapshot::default();
    let mut plan = rewrite::plan(&request, versions.policy, &snapshot);
    let followers = versions.followers(&request, &plan);
    plan.extend(rewrite::follow(&followers, &request, &plan, &snapshot));

    let mut files: BTreeMap<TreePath, BTreeMap<String, Vec<usize>>> = BTreeMap::new();
    for left in plan
        .left
        .iter()
        .filter(|left| left.reason.yields_to_version_files())
    {
        if let Some(bump) = preparation
            .bumps
            .iter()
            .find(|bump| left.text.ends_with(&bump.old))
        {
            let lines = files.entry(left.place.path.clone()).or_default();
            lines
                .entry(bump.old.clone())
                .or_default()
                .push(left.place.line);
        }
    }
    let with_text = |(path, lines)| {
        Some(Unmoved {
            text: decode(&versions.tree.read(&path)?)?,
            path,
            lines,
        })
    };
    files.into_iter().filter_map(with_text).collect()
}
