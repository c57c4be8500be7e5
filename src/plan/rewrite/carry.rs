//! Keeping what an earlier run proposed for images that this run has no say on.
//!
//! Runs with other configs, or another `--image`, share one `tagbuoy/<base>` branch. Their edits are
//! read back from the commit's text, so the branch needs no record of who made which.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{DiffOp, TextDiff};

use super::conflicts::touching;
use super::{Basis, Change, Subject, merged_edits};
use crate::config::Policy;
use crate::extract::{Pin, Setting};
use crate::image::{ImageRef, Layout, without_v};
use crate::plan::successor::may_be_repaired;
use crate::plan::{Failure, Snapshot};
use crate::source::{Document, Edit, Spot, lines};

/// What an earlier commit did to a file, from `before` to `after`, as changes to the file as it is `now`.
///
/// A line that the base has changed since is left out.
pub fn earlier_changes(before: &str, after: &str, now: &Document) -> Vec<Change> {
    // No edit adds or removes a line.
    let edited: Vec<&str> = lines(after).map(|(_, line)| line).collect();
    let current: Vec<(usize, &str)> = lines(now.text.as_str()).collect();
    let mut changes = Vec::new();
    for operation in TextDiff::from_lines(before, now.text.as_str()).ops() {
        let DiffOp::Equal {
            old_index,
            new_index,
            len,
        } = *operation
        else {
            continue;
        };
        let pairs = current
            .iter()
            .skip(new_index)
            .zip(edited.iter().skip(old_index));
        for (&(start, old), new) in pairs.take(len) {
            changes.extend(changes_in_line(now, start, old, new));
        }
    }
    changes
}

/// No edit adds or removes a space or a comma either, so the words pair up.
fn changes_in_line(file: &Document, mut start: usize, old: &str, new: &str) -> Vec<Change> {
    let separators = [' ', '\t', ','];
    let mut changes = Vec::new();
    for (old, new) in old.split(separators).zip(new.split(separators)) {
        if old != new {
            changes.push(change_in_word(file, start, old, new));
        }
        start += old.len() + 1;
    }
    changes
}

fn change_in_word(file: &Document, start: usize, old: &str, new: &str) -> Change {
    let before = shared_length(old.chars(), new.chars());
    let after = shared_length(old[before..].chars().rev(), new[before..].chars().rev());
    let replaced = before..old.len() - after;
    let inserted = before..new.len() - after;

    let text = &new[inserted.clone()];
    let quote = ['"', '\'']
        .into_iter()
        .find(|quote| text.len() > 1 && text.starts_with(*quote) && text.ends_with(*quote));
    let spot = Spot {
        path: file.path.clone(),
        start: start + replaced.start,
        end: start + replaced.end,
    };
    let place = file.place(spot.start..spot.end);
    Change {
        site: place.clone(),
        place,
        subject: Subject::Reference,
        basis: Basis::Structure,
        is_pending: false,
        moves: Vec::new(),
        from: reference_around(old, replaced).to_owned(),
        to: reference_around(new, inserted).to_owned(),
        digest: None,
        edits: vec![Edit {
            spot,
            text: quote
                .map_or(text, |quote| text.trim_matches(quote))
                .to_owned(),
            quote,
        }],
    }
}

fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b)
        .take_while(|(a, b)| a == b)
        .map(|(shared, _)| shared.len_utf8())
        .sum()
}

fn reference_around(word: &str, part: Range<usize>) -> &str {
    let is_reference = |c: char| c.is_ascii_alphanumeric() || "._-:/@".contains(c);
    let start = word[..part.start].trim_end_matches(is_reference).len();
    let end = word.len() - word[part.end..].trim_start_matches(is_reference).len();
    word[start..end].trim_end_matches('.')
}

/// Those of the `earlier` changes that are about other images than this run's, and still lead to one
/// that exists. `pins` are those of the files as they are now.
pub fn of_other_images(
    earlier: &[Change],
    pins: &[&Pin],
    policy: &Policy,
    snapshot: &Snapshot,
) -> Vec<Change> {
    let all = merged_edits(earlier.iter());
    let mut ours = BTreeSet::new();
    let mut theirs = Vec::new();
    for found in pins {
        let mut edits = touching(found, &all);
        edits.extend(
            all.iter()
                .filter(|edit| is_digest_beside(found, edit))
                .cloned(),
        );
        edits.sort();
        if is_decided_by(found, &edits, policy) {
            ours.extend(edits);
        } else if !edits.is_empty() {
            theirs.push(Change::new(found, edits, None));
        }
    }
    // Outside manifests an image is found only by a run that owns it, so there the text must serve.
    let placed: BTreeSet<Edit> = theirs
        .iter()
        .flat_map(|change| change.edits.clone())
        .collect();
    theirs.extend(
        earlier
            .iter()
            .filter(|change| !change.edits.iter().any(|edit| placed.contains(edit)))
            .cloned(),
    );

    let mut listed = BTreeSet::new();
    let mut kept = Vec::new();
    for mut change in theirs {
        if change.edits.iter().any(|edit| ours.contains(edit))
            || !listed.insert(change.edits.clone())
        {
            continue;
        }
        match as_reference(&change.to).map(|image| snapshot.digest(&image)) {
            Some(Err(Failure::Missing)) => continue,
            answer => change.digest = answer.and_then(Result::ok),
        }
        kept.push(change);
    }
    without_stray_versions(kept, &placed)
}

/// A version outside any reference moved with some image, and is kept only if that image's edit is.
fn without_stray_versions(changes: Vec<Change>, placed: &BTreeSet<Edit>) -> Vec<Change> {
    let is_reference = |change: &Change| {
        change.edits.iter().any(|edit| placed.contains(edit)) || as_reference(&change.to).is_some()
    };
    let (mut kept, versions): (Vec<Change>, Vec<Change>) =
        changes.into_iter().partition(is_reference);
    let tags: BTreeSet<String> = kept
        .iter()
        .filter_map(|change| Some(without_v(&change.to[Layout::of(&change.to).tag?]).to_owned()))
        .collect();
    for change in versions {
        if tags.iter().any(|tag| change.to.contains(tag)) {
            kept.push(Change {
                subject: Subject::Version(Setting::Bare),
                ..change
            });
        }
    }
    kept
}

/// Whether a run with `policy` has the say on `edits` to `found`.
fn is_decided_by(found: &Pin, edits: &[Edit], policy: &Policy) -> bool {
    let Some(image @ ImageRef { repository, .. }) = found.image() else {
        return false;
    };
    let edited = found.spelling.after(edits).parse::<ImageRef>();
    let is_repair =
        may_be_repaired(image, policy) && edited.is_ok_and(|new| new.repository != *repository);
    is_repair
        || policy.own_or_promoted(repository).is_some()
        || policy.moves.first_step(repository).is_some()
}

/// Whether `edit` is to a digest that belongs to `found` without being a part of it.
fn is_digest_beside(found: &Pin, edit: &Edit) -> bool {
    let is_idle = found
        .idle_digest()
        .is_some_and(|idle| idle.spots().any(|spot| spot.overlaps(&edit.spot)));
    is_idle || found.spare_digest() == Some(&edit.spot)
}

/// `None` if `text` is no whole reference.
fn as_reference(text: &str) -> Option<ImageRef> {
    let image: ImageRef = text.parse().ok()?;
    if !text.contains('/') || image.implies_latest() {
        return None;
    }
    Some(image)
}
