//! What the last releases did beside editing versions.

use std::collections::BTreeSet;

use super::releases::Releases;
use crate::extract::versions::whole;
use crate::image::Exact;
use crate::source::TreePath;

/// Something that each of the last releases did, and this one has not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    /// Add this file or folder, as `like` was added.
    Add { path: String, like: String },
    /// Add an entry for the release to this file, as to a changelog.
    Extend(TreePath),
}

/// The files and folders that are named after the last release, and that the goal lacks.
/// `released` are the files of each sampled release.
pub fn added_files(
    released: &[Vec<TreePath>],
    now: &[&TreePath],
    releases: &Releases,
) -> Vec<Chore> {
    let [(last, last_files), earlier @ ..] =
        &releases.sampled.iter().zip(released).collect::<Vec<_>>()[..]
    else {
        return Vec::new();
    };
    let named_after =
        |files: &mut dyn Iterator<Item = &TreePath>, version: &Exact| -> BTreeSet<String> {
            files
                .filter_map(|file| template(file.as_str(), version))
                .collect()
        };
    let mut habits = named_after(&mut last_files.iter(), &last.version);
    if let Some((release, files)) = earlier.first() {
        habits = &habits & &named_after(&mut files.iter(), &release.version);
    }
    let done = named_after(&mut now.iter().copied(), &releases.goal);
    let chore = |template: &String| Chore::Add {
        path: template.replace('\0', releases.goal.as_str()),
        like: template.replace('\0', last.version.as_str()),
    };
    habits.difference(&done).map(chore).collect()
}

/// `path` up to the end of the part that names `version`, with a NUL in place of that.
fn template(path: &str, version: &Exact) -> Option<String> {
    let span = whole(path, version.as_str()).next()?;
    let end = path[span.end..]
        .find('/')
        .map_or(path.len(), |slash| span.end + slash + 1);
    Some(format!("{}\0{}", &path[..span.start], &path[span.end..end]))
}

/// Whether the last release added its version to a file that kept the one before, and the goal's is
/// not there yet. `earlier` is its text at each sampled release.
pub fn is_extended(now: &str, earlier: &[Option<String>], releases: &Releases) -> bool {
    let names = |text: &str, version: &Exact| whole(text, version.as_str()).next().is_some();
    let ([last, before, ..], [Some(at_last), Some(at_before), ..]) =
        (&releases.sampled[..], earlier)
    else {
        return false;
    };
    names(at_before, &before.version)
        && !names(at_before, &last.version)
        && names(at_last, &before.version)
        && names(at_last, &last.version)
        && !names(now, &releases.goal)
}
