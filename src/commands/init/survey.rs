//! Gathering the evidence for a first config.

use std::collections::BTreeSet;

use super::history::History;
use crate::commands::scanner::{Purpose, Scanner};
use crate::commands::versions;
use crate::commands::{Cause, Checkout, Context};
use crate::config::{self, Policy};
use crate::extract::versions::ProjectUrls;
use crate::extract::{Files, Pin, ReferenceKind};
use crate::git::ObjectReader;
use crate::image::Exact;
use crate::plan::init::components::{self, Family};
use crate::plan::init::images::{Evidence, Image, is_build_file};
use crate::plan::init::{self, Draft, Guess, Live};
use crate::report::Diagnostics;
use crate::source::{Document, TreePath};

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
                .filter(|pin| pin.kind == ReferenceKind::Image)
                .filter_map(Pin::image)
                .collect::<Vec<_>>(),
            charts: &versions::charts_in(&scanned, worktree),
            tagged,
            paths: &scanned.paths,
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
        gap: gap(checkout, &history),
        components,
        ..Draft::default()
    };

    let policy = policy_of(&draft)?;
    draft.style = init::style(&live, &history.releases, &policy);
    Ok(draft)
}

/// Each guess goes by the rules of the config so far.
fn policy_of(draft: &Draft) -> Result<Policy, Cause> {
    Ok(config::parse(config::FILE_NAME, draft.text().as_bytes())?)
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

fn gap(checkout: &Checkout, history: &History) -> Option<String> {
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
    } else if history.releases.is_empty() {
        ("no git tag names a release", "list them by hand")
    } else {
        return None;
    };
    Some(format!(
        "{cause}, so earlier releases could not show the own images; {remedy}"
    ))
}
