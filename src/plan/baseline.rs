//! Which findings a change did not add.

use std::collections::{BTreeSet, HashMap};
use std::iter::repeat_n;

use crate::finding::{Finding, Rule, Severity};
use crate::source::{Place, TreePath};

/// How the files differ between the base and now.
pub struct Trees<'a> {
    pub is_gone: &'a dyn Fn(&TreePath) -> bool,
    pub is_added: &'a dyn Fn(&TreePath) -> bool,
    pub changed: &'a BTreeSet<TreePath>,
}

/// The ways in which a finding can be one of the base's, the surest first.
#[derive(Clone, Copy)]
enum Likeness {
    SameLine,
    SameFile,
    RenamedFile,
}

/// Each place that pulled in the base excuses one, so a further use of a dead image is new.
pub fn mark_old(findings: &mut [Finding], base: &[Finding], trees: &Trees) {
    let mut unmatched: Vec<&Finding> = base
        .iter()
        .flat_map(|old| repeat_n(old, uses(old)))
        .collect();
    for likeness in [
        Likeness::SameLine,
        Likeness::SameFile,
        Likeness::RenamedFile,
    ] {
        let mut waiting: HashMap<_, Vec<&Finding>> = HashMap::new();
        for old in unmatched {
            waiting
                .entry(key(old, likeness, trees.is_gone))
                .or_default()
                .push(old);
        }
        for finding in findings
            .iter_mut()
            .filter(|finding| !finding.is_old && may_be_old(finding, trees))
        {
            let key = key(finding, likeness, trees.is_added);
            let alike = waiting.get_mut(&key);
            finding.is_old = alike.is_some_and(|alike| take_uses(alike, uses(finding)));
        }
        unmatched = waiting.into_values().flatten().collect();
    }
}

fn uses(finding: &Finding) -> usize {
    finding.uses.len().max(1)
}

/// Takes `count` of `alike`, if there are so many.
fn take_uses(alike: &mut Vec<&Finding>, count: usize) -> bool {
    let left = alike.len().checked_sub(count);
    left.map(|left| alike.truncate(left)).is_some()
}

/// `is_renamed` says whether a file is on one side alone.
fn key(
    finding: &Finding,
    likeness: Likeness,
    is_renamed: &dyn Fn(&TreePath) -> bool,
) -> (Rule, Severity, String, Option<TreePath>, Option<String>) {
    let subject = match (&finding.image, &finding.place) {
        (Some(image), Some(_)) => image.clone(),
        _ => finding.message.clone(),
    };
    let (path, line) = match (&finding.place, likeness) {
        (None, _) => (None, None),
        (Some(Place { path, excerpt, .. }), Likeness::SameLine) => {
            (Some(path), Some(excerpt.trim().to_owned()))
        }
        (Some(Place { path, .. }), Likeness::RenamedFile) if is_renamed(&path.stored_as()) => {
            (None, None)
        }
        (Some(Place { path, .. }), _) => (Some(path), None),
    };
    (finding.rule, finding.severity, subject, path.cloned(), line)
}

/// Nobody knows what a change did to a file that could not be read.
fn may_be_old(finding: &Finding, trees: &Trees) -> bool {
    let is_changed = finding
        .place
        .as_ref()
        .is_some_and(|place| trees.changed.contains(&place.path.stored_as()));
    !(finding.rule == Rule::Unreadable && is_changed)
}
