//! Own charts and artifacts that a registry serves. Without `--to`, only a pushed version is written.

use crate::image::ImageRef;
use crate::plan::Snapshot;
use crate::plan::rewrite::{Change, Left, Request, SkipReason, Subject, merged_edits};

/// Those of `changes` to a version that would make a reference name what the registry has not confirmed.
pub fn unconfirmed(request: &Request, changes: &[Change], snapshot: &Snapshot) -> Vec<Left> {
    if request.preparation.is_some() {
        return Vec::new();
    }
    let versions = changes
        .iter()
        .filter(|change| change.subject == Subject::Version);
    let edits = merged_edits(versions.clone());
    let mut left = Vec::new();
    for found in &request.inventory.occurrences {
        let text = found.spelling.after(&edits);
        let is_confirmed = |image: ImageRef| snapshot.digest(&image).is_ok();
        let Some(image) = found.image() else { continue };
        if text == found.text() || text.parse().is_ok_and(is_confirmed) {
            continue;
        }
        // `helm pull` saves it under this name, which later commands use.
        let is_its_archive = |change: &Change| {
            let name = format!("{}-{}.tgz", image.repository.last_segment(), change.from);
            change.place.path == found.place.path && change.place.excerpt.contains(&name)
        };
        for change in versions.clone() {
            if found.spelling.after(&change.edits) != found.text() || is_its_archive(change) {
                left.push(Left {
                    place: change.place.clone(),
                    text: change.from.clone(),
                    reason: SkipReason::NotPushed,
                });
            }
        }
    }
    left
}
