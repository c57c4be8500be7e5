//! Harm that a set of edits would do on the side.

use std::collections::{BTreeSet, HashMap};

use super::Change;
use super::skip::edits_left_out;
use crate::config::Policy;
use crate::extract::Pin;
use crate::finding::{Finding, Rule};
use crate::image::ImageRef;
use crate::judge::{Evidence, Verdict};
use crate::plan::Snapshot;
use crate::source::{Edit, Place};

/// Every reference that an edit could reach, and what is known of them.
pub struct Scope<'a> {
    pub pins: &'a [Pin],
    pub verdicts: &'a [Verdict],
    /// Own images may come to name a release that is not pushed yet.
    pub is_preparing: bool,
    pub policy: &'a Policy,
    pub snapshot: &'a Snapshot,
}

/// Edits that may not be made, and why. There is at least one.
pub struct Conflict {
    edits: Vec<Edit>,
    pub finding: Finding,
}

impl Conflict {
    pub fn involves(&self, change: &Change) -> bool {
        change.edits.iter().any(|edit| self.edits.contains(edit))
    }
}

/// Edits that collide, or else those that would spoil a reference. `edits` are sorted.
pub fn find(edits: &[Edit], scope: &Scope) -> Vec<Conflict> {
    let mut conflicts = collisions(edits);
    if !conflicts.is_empty() {
        return conflicts;
    }
    for (found, verdict) in scope.pins.iter().zip(scope.verdicts) {
        let text = found.spelling.after(edits);
        if text != found.text()
            && let Some(finding) = harm(found, *verdict, &text, scope)
        {
            let edits = touching(found, edits);
            if !edits.is_empty() {
                conflicts.push(Conflict {
                    edits,
                    finding: finding.at(&found.place),
                });
            }
        }
    }
    conflicts
}

/// The places of the keys of one map that `edits` would make equal.
pub fn duplicate_keys<'a>(edits: &[Edit], pins: &'a [Pin]) -> BTreeSet<&'a Place> {
    let mut keys: HashMap<_, Vec<&Pin>> = HashMap::new();
    for found in pins.iter().filter(|found| found.details().is_key) {
        keys.entry((&found.place.path, found.spelling.after(edits)))
            .or_default()
            .push(found);
    }
    keys.retain(|_, alike| {
        alike
            .windows(2)
            .any(|pair| pair[0].text() != pair[1].text())
    });
    keys.into_values()
        .flatten()
        .map(|found| &found.place)
        .collect()
}

/// Those of `edits`, which are sorted, that change how `found` reads.
pub fn touching(found: &Pin, edits: &[Edit]) -> Vec<Edit> {
    if found.spelling.after(edits) == found.text() {
        return Vec::new();
    }
    let changes_it =
        |edit: &&Edit| found.spelling.after(std::slice::from_ref(edit)) != found.text();
    edits.iter().filter(changes_it).cloned().collect()
}

fn collisions(edits: &[Edit]) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    for pair in edits.windows(2) {
        if let [a, b] = pair
            && (a.spot.overlaps(&b.spot) || a.spot == b.spot)
        {
            let message = format!(
                "in {}, one value would have to become both `{}` and `{}`",
                a.spot.path, a.text, b.text
            );
            conflicts.push(Conflict {
                edits: pair.to_vec(),
                finding: refusal(message),
            });
        }
    }
    conflicts
}

/// What is wrong with `found` coming to read `text`, if anything is.
fn harm(found: &Pin, verdict: Verdict, text: &str, scope: &Scope) -> Option<Finding> {
    if verdict.spared_by() == Some(Evidence::IgnoreMarker) {
        return Some(refusal(format!(
            "an edit would also change `{}`, which a comment protects",
            found.text()
        )));
    }
    if verdict.spared_by().is_some() {
        return None;
    }
    let (Some(old), Ok(new)) = (found.image(), text.parse::<ImageRef>()) else {
        return Some(refusal(format!(
            "an edit would also change `{}`, which cannot be verified",
            found.text()
        )));
    };
    // A test gets its image from the project's own build, under whatever name.
    let will_be_built =
        scope.policy.is_ours(&new.repository) || verdict.held_by() == Some(Evidence::Test);
    if scope.is_preparing && new.digest.is_none() && will_be_built {
        return None;
    }
    // A digest that stays while its tag changes must be the new tag's too.
    let mut asked = new.clone();
    if new.digest == old.digest && new.tag != old.tag {
        asked.digest = None;
    }
    match scope.snapshot.digest(&asked) {
        Ok(digest) if new.digest.as_ref().is_none_or(|written| *written == digest) => None,
        Ok(_) => Some(refusal(format!(
            "an edit would change the tag of `{old}` but not its digest"
        ))),
        Err(failure) => Some(edits_left_out(&failure, &new)),
    }
}

pub fn refusal(message: String) -> Finding {
    Finding::new(Rule::RefusedChange, message)
        .with_help("give each image a tag of its own, or edit this one by hand")
}
