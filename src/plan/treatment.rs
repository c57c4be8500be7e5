//! Which references are live, and which are meant to stay as they are.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::config::Policy;
use crate::extract::{Occurrence, PullPolicy, Role};
use crate::image::{ImageRef, Line, Repository, VersionTag, is_one_off_build};
use crate::pattern;
use crate::source::{Mark, path};

/// Each reason completes "left alone:".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Live,
    /// Checked and never rewritten.
    History(&'static str),
    /// Checked, with warnings.
    Script,
    Ignored(&'static str),
}

impl Standing {
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Live => None,
            Self::History(reason) | Self::Ignored(reason) => Some(reason),
            Self::Script => Some("scripts and CI files are only checked, unless `live` names them"),
        }
    }
}

/// The standing of each occurrence; they come sorted by path.
pub fn standings(occurrences: &[Occurrence], policy: &Policy) -> Vec<Standing> {
    occurrences
        .chunk_by(|a, b| a.place.path == b.place.path)
        .flat_map(|file| in_file(file, policy))
        .collect()
}

fn in_file(file: &[Occurrence], policy: &Policy) -> Vec<Standing> {
    let Some(first) = file.first() else {
        return Vec::new();
    };
    let is_listed = policy.file.history.matches(&first.place.path);
    let is_live = policy.file.live.matches(&first.place.path);
    let by_path = history_by_path(&first.place.path, first.role);
    let several = if first.role == Role::Doc {
        with_several_releases(file)
    } else {
        HashSet::new()
    };
    let lists_own_releases = several
        .iter()
        .any(|repository| policy.own(repository).is_some());
    let standing = |found: &Occurrence| {
        let image = found.image();
        let is_one_off = || {
            image
                .and_then(|image| image.tag.as_ref())
                .is_some_and(|tag| is_one_off_build(tag.as_str()))
        };
        match (found.mark, by_path) {
            (Some(Mark::Ignore), _) => Standing::Ignored("a `tagbuoy: ignore` comment covers it"),
            _ if policy.ignores(found.text(), image) => {
                Standing::Ignored("`ignore-images` names it")
            }
            _ if found.pull_policy == PullPolicy::Never => {
                Standing::Ignored("its pull policy is Never")
            }
            (Some(Mark::Live), _) => Standing::Live,
            _ if is_listed => Standing::History("history: `history` names this file"),
            _ if is_live => Standing::Live,
            _ if found.role == Role::Script => Standing::Script,
            (_, Some(reason)) => Standing::History(reason),
            _ if found.role == Role::Doc && is_one_off() => {
                Standing::History("history: a one-off build in a doc")
            }
            _ if lists_own_releases
                || image.is_some_and(|image| several.contains(&image.repository)) =>
            {
                Standing::History("history: this doc lists several releases of one image")
            }
            _ => Standing::Live,
        }
    };
    file.iter().map(standing).collect()
}

pub fn history_by_path(file: &str, role: Role) -> Option<&'static str> {
    static NOTES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(^|[-_.])(change-?logs?|release[-_ ]?notes?|changesets?|chloggen)([-_.]|$)")
    });
    static DOC_NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(changes|history|news|releases|whats[-_]?new)(\.|$)"));
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^((version|release)[-_])?v?[0-9]+\.[0-9]+(\.([0-9]+|x))?(-(rc|alpha|beta)[.0-9]*)?$|[-_]v[0-9]+\.[0-9]+(\.[0-9]+)?$",
        )
    });
    // What lies above the project says nothing about a file that was named from outside it.
    let file = if file.starts_with("../") {
        path::file_name(file)
    } else {
        file
    }
    .to_ascii_lowercase();
    let name = path::file_name(&file);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let folders = || path::parent(&file).split('/');
    // A deploy file may belong to a service called `release-notes-api`, so there the whole name must fit.
    let is_notes = |segment: &str| {
        NOTES
            .find(segment)
            .is_some_and(|found| role == Role::Doc || found.as_str() == segment)
    };
    if (role == Role::Doc && DOC_NAME.is_match(name)) || folders().chain([stem]).any(is_notes) {
        return Some("history: a changelog or release notes");
    }
    folders()
        .chain([stem])
        .any(|segment| VERSION.is_match(segment))
        .then_some("history: its path names a version")
}

/// `v1.34` beside `v1.34.2` is one release; two patches or two lines are several.
fn with_several_releases(file: &[Occurrence]) -> HashSet<&Repository> {
    let mut seen: HashMap<&Repository, (Line, Option<u32>)> = HashMap::new();
    let mut several = HashSet::new();
    // In a table, `latest` beside a version stands for another release.
    let mut in_tables = HashMap::new();
    let rows = file
        .iter()
        .filter(|found| found.mark.is_none() && found.place.excerpt.trim_start().starts_with('|'));
    for image in rows.filter_map(Occurrence::image) {
        let version = image
            .tag
            .as_ref()
            .and_then(|tag| VersionTag::parse(tag.as_str()));
        if *in_tables
            .entry(&image.repository)
            .or_insert(version.is_some())
            != version.is_some()
        {
            several.insert(&image.repository);
        }
    }
    for ImageRef {
        repository, tag, ..
    } in file
        .iter()
        .filter(|found| found.mark.is_none())
        .filter_map(Occurrence::image)
    {
        let tag = tag
            .as_ref()
            .map(|tag| tag.as_str())
            .filter(|tag| !is_one_off_build(tag));
        let Some(version) = tag.and_then(VersionTag::parse) else {
            continue;
        };
        let (line, patch) = seen
            .entry(repository)
            .or_insert((version.line, version.patch));
        if *line != version.line || patch.zip(version.patch).is_some_and(|(a, b)| a != b) {
            several.insert(repository);
        }
        *patch = patch.or(version.patch);
    }
    several
}
