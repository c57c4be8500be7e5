//! The change to a dead reference that its vendor moved. It stands alone: one that cannot be made holds back no other.

use super::conflicts::{Scope, touching};
use super::skip::Skip;
use super::{Change, merged_edits, spell, vendor_moves};
use crate::config::{Policy, VendorMove};
use crate::extract::Pin;
use crate::finding::{Finding, Rule};
use crate::image::ImageRef;
use crate::judge::Evidence;
use crate::plan::successor::{Abandoned, FROZEN, Obstacle, WriteObstacle};
use crate::plan::{Failure, Snapshot};
use crate::source::{Edit, Place};

/// `None` if `image`, which `found` names, is alive.
pub fn change(
    found: &Pin,
    image: &ImageRef,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Result<Option<Change>, Skip> {
    if let Err(failure @ Failure::Unknown(_)) = snapshot.digest(image) {
        return Err(Skip::Unrepaired(failure.finding(image).into()));
    }
    let Some(abandoned) = Abandoned::of(image, found.kind, policy, snapshot) else {
        return Ok(None);
    };
    let unrepaired = |why: String| {
        let help: Vec<String> = abandoned
            .story()
            .into_iter()
            .chain([why])
            .chain(abandoned.advice())
            .collect();
        let finding = Finding::new(
            Rule::MovedRegistry,
            format!("`{image}` is gone, and was not repaired"),
        );
        Skip::Unrepaired(finding.about(image).with_help(help.join("\n")).into())
    };
    let new = match &abandoned.successor {
        Ok(new) => new,
        Err(Obstacle::Unverified(new, failure)) => {
            return Err(Skip::Unrepaired(failure.finding(new).into()));
        }
        Err(obstacle) => return Err(unrepaired(obstacle.text())),
    };
    let mut edits = edits(found, &abandoned, &new.image).map_err(|obstacle| {
        unrepaired(format!("it is now `{}`\n{}", new.image, obstacle.text()))
    })?;
    edits.sort();
    Ok(Some(Change {
        moves: abandoned.moves.clone(),
        ..Change::new(found, edits, Some(new.digest.clone()))
    }))
}

/// The edits that make `found` name `new`.
pub fn edits(
    found: &Pin,
    abandoned: &Abandoned,
    new: &ImageRef,
) -> Result<Vec<Edit>, WriteObstacle> {
    if let Some(obstacle) = abandoned.write_obstacle(found, new) {
        return Err(obstacle);
    }
    // A variable that holds just the vendor may name its folders and hosts too.
    let is_lone_word = |edit: &Edit| {
        let mut pieces = found.spelling.pieces();
        pieces.any(|(text, spot, _)| spot.overlaps(&edit.spot) && !text.contains(['/', '.']))
    };
    let edits = spell::rename(&found.spelling, &new.repository);
    edits
        .filter(|edits| found.is_split || !edits.iter().any(is_lone_word))
        .ok_or(WriteObstacle::NameIsNeeded)
}

/// The places of the `repairs` that would also rename a reference that needs none, or another.
pub fn overreaching(repairs: &[&Change], scope: &Scope) -> Vec<Place> {
    if repairs.is_empty() {
        return Vec::new();
    }
    let all = merged_edits(repairs.iter().copied());
    let mut harmful: Vec<Edit> = Vec::new();
    for (found, verdict) in scope.pins.iter().zip(scope.verdicts) {
        let text = found.spelling.after(&all);
        let is_unused = verdict
            .spared_by()
            .is_some_and(|why| matches!(why, Evidence::Replaced | Evidence::Overridden));
        if text == found.text() || is_unused {
            continue;
        }
        let own_repair = found
            .image()
            .filter(|_| verdict.spared_by().is_none())
            .map(|image| change(found, image, scope.policy, scope.snapshot));
        if !matches!(own_repair, Some(Ok(Some(repair))) if repair.to == text) {
            harmful.extend(touching(found, &all));
        }
    }
    let is_harmful = |repair: &&&Change| repair.edits.iter().any(|edit| harmful.contains(edit));
    repairs
        .iter()
        .filter(is_harmful)
        .map(|repair| repair.place.clone())
        .collect()
}

/// What a user should know of each move that the repairs among `changes` follow.
pub fn repair_notes(changes: &[Change]) -> Vec<String> {
    let note = |row: &VendorMove| {
        let mut lines = Vec::from(row.story_and_source());
        lines.extend(row.is_frozen.then(|| FROZEN.to_owned()));
        lines.extend(row.advice.clone());
        lines.join("\n")
    };
    let repairs = changes.iter().filter(|change| change.is_repair());
    vendor_moves(repairs).into_iter().map(note).collect()
}
