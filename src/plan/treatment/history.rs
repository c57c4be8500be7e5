//! Signs that a file is about past releases.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::Reason;
use crate::extract::{Occurrence, Role};
use crate::image::{ImageRef, Line, Repository, VersionTag, is_one_off_build};
use crate::pattern;
use crate::plan::versions::past;
use crate::source::{Place, TreePath};

const POST_FOLDERS: [&str; 5] = ["blog", "blogs", "_posts", "news", "announcements"];

pub fn by_path(path: &TreePath, role: Role) -> Option<Reason> {
    static DOC_NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(changes|history|news|releases|whats[-_]?new)(\.|$)"));

    let name = path.name().to_ascii_lowercase();
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let mut segments = vec![stem.to_owned()];
    // What lies above the project says nothing about a file that was named from outside it.
    if !path.is_outside() {
        segments.extend(path.folder_names().map(str::to_ascii_lowercase));
    }

    let folders = &segments[1..];
    let tells_of_faults =
        |segment: &String| matches!(&**segment, "known-issues" | "known_issues" | "advisories");
    let is_named_as_notes =
        role == Role::Doc && (DOC_NAME.is_match(&name) || segments.iter().any(tells_of_faults));
    if is_named_as_notes
        || segments
            .iter()
            .any(|segment| is_release_notes(segment, role))
    {
        Some(Reason::ReleaseNotes)
    } else if segments.iter().any(|segment| names_a_version(segment)) {
        Some(Reason::VersionedPath)
    } else if role == Role::Doc
        && folders
            .iter()
            .any(|folder| POST_FOLDERS.contains(&folder.as_str()))
    {
        Some(Reason::ReleaseNotes)
    } else if is_design(folders, role) || (role == Role::Doc && stem == "design") {
        Some(Reason::DesignDocument)
    } else if is_upgrade_guide(&segments, role) {
        Some(Reason::UpgradeGuide)
    } else {
        None
    }
}

/// A service may be called `design`, so a deploy file counts only where such folders are kept:
/// at the top, or among the docs.
fn is_design(folders: &[String], role: Role) -> bool {
    static FOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(designs?|(design[-_])?proposals?|design[-_]docs?|enhancements?|keps?|teps?|rfcs?|adrs?|decisions)$",
        )
    });
    let Some(depth) = folders.iter().position(|folder| FOLDER.is_match(folder)) else {
        return false;
    };
    role == Role::Doc || depth == 0 || folders[..depth].iter().any(|folder| is_docs_folder(folder))
}

fn is_upgrade_guide(segments: &[String], role: Role) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(^|[-_. ])(upgrad(es?|ing)|migrat(e|ions?|ing)|downgrad(es?|ing)|rollback)([-_. ]|$)",
        )
    });
    // "Installation and upgrades" is where a new user starts.
    let is_guide = |segment: &String| NAME.is_match(segment) && !segment.contains("install");
    if role == Role::Doc {
        return segments.iter().any(is_guide);
    }
    // A job that migrates a database is deployed, so only a guide's own examples count.
    let mut below_docs = segments
        .iter()
        .skip(1)
        .skip_while(|folder| !is_docs_folder(folder));
    below_docs.any(is_guide)
}

fn is_docs_folder(name: &str) -> bool {
    matches!(name, "doc" | "docs" | "documentation" | "site" | "website")
}

fn is_release_notes(segment: &str, role: Role) -> bool {
    static NOTES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(^|[-_.])(change-?logs?|release[-_ ]?notes?|changesets?|chloggen)([-_.]|$)")
    });
    // A deploy file may belong to a service called `release-notes-api`, so there the whole name must fit.
    NOTES
        .find(segment)
        .is_some_and(|found| role == Role::Doc || found.as_str() == segment)
}

fn names_a_version(segment: &str) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^((version|release)[-_])?v?[0-9]+\.[0-9]+(\.([0-9]+|x))?(-(rc|alpha|beta)[.0-9]*)?$",
            // With no `v` it may be the version of what it runs on, so two numbers are not enough.
            r"|[-_](v[0-9]+\.[0-9]+(\.[0-9]+)?|[0-9]+\.[0-9]+\.[0-9]+)(-(rc|alpha|beta)[.0-9]*)?$",
            r"|[-_]v?[0-9]+\.[0-9]+\.[0-9]+[-_]|^v[0-9]+_[0-9]+(_[0-9]+)?$",
        ))
    });
    VERSION.is_match(segment)
}

/// Whether a doc names the image at `place` for the sake of that very version.
pub fn is_dated(
    Place {
        excerpt, underline, ..
    }: &Place,
) -> bool {
    let before = excerpt.get(..underline.0).unwrap_or_default();
    let after = excerpt.get(underline.1..).unwrap_or_default();
    past::singles_out(before, after) || past::is_headed_by_version(excerpt)
}

/// What a doc has shown of one image so far.
#[derive(Default)]
struct Shown {
    lines: HashSet<Line>,
    patches: HashSet<u32>,
    has_version_in_table: bool,
    has_other_tag_in_table: bool,
}

impl Shown {
    fn add(&mut self, image: &ImageRef, is_in_table: bool) {
        let tag = image.tag.as_ref().map_or("", |tag| tag.as_str());
        let version = VersionTag::parse(tag);
        if is_in_table {
            self.has_version_in_table |= version.is_some();
            self.has_other_tag_in_table |= version.is_none();
        }
        if let Some(version) = version
            && !is_one_off_build(tag)
        {
            self.lines.insert(version.line);
            self.patches.extend(version.patch);
        }
    }

    /// `v1.34` beside `v1.34.2` is one release. In a table, `latest` beside a version is another.
    fn is_several(&self) -> bool {
        self.lines.len() > 1
            || self.patches.len() > 1
            || (self.has_version_in_table && self.has_other_tag_in_table)
    }
}

/// The images of which a doc shows more than one release.
pub fn with_several_releases(in_file: &[Occurrence]) -> HashSet<&Repository> {
    let mut shown: HashMap<&Repository, Shown> = HashMap::new();
    for found in in_file {
        if let Some(image) = found.image()
            && found.mark.is_none()
        {
            let is_in_table = found.place.excerpt.trim_start().starts_with('|');
            shown
                .entry(&image.repository)
                .or_default()
                .add(image, is_in_table);
        }
    }
    shown.retain(|_, shown| shown.is_several());
    shown.into_keys().collect()
}
