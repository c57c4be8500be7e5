//! A label and the selectors for it move together or not at all. Apart, a Service loses its pods.

use std::collections::HashMap;

use super::skip::SkipReason;
use crate::extract::{Labels, Pin, Role};
use crate::judge::Evidence;

/// Whether a pin moves, and if not, why.
pub type Decision = Result<(), SkipReason>;

/// Puts the `decisions` on `pins` right.
pub fn reconcile(pins: &[&Pin], decisions: &mut [Decision]) {
    let mut groups: HashMap<&Labels, Vec<usize>> = HashMap::new();
    for (index, pin) in pins.iter().enumerate() {
        // The objects of a test or of an old release are not deployed with today's.
        if let Some(labels) = pin.mention().and_then(|mention| mention.labels.as_ref())
            && (decisions[index].is_ok() || !matches!(pin.file.role, Role::Test | Role::Record(_)))
        {
            groups.entry(labels).or_default().push(index);
        }
    }
    let (selectors, labels): (Vec<_>, Vec<_>) =
        groups.iter().partition(|(labels, _)| labels.is_selector);
    let selected = |selector: &Labels| -> Vec<usize> {
        let matching = labels
            .iter()
            .filter(|(labels, _)| selector.pairs.is_subset(&labels.pairs));
        matching
            .flat_map(|(_, indexes)| indexes.iter().copied())
            .collect()
    };
    // A selector that only lacks evidence of its own goes along. Any other holds its labels.
    let is_free = |decision: &Decision| {
        matches!(
            decision,
            Ok(())
                | Err(SkipReason::Held(
                    Evidence::UnknownNumber | Evidence::OtherNumber
                ))
        )
    };
    for (selector, indexes) in &selectors {
        if !indexes.iter().all(|index| is_free(&decisions[*index])) {
            for label in selected(selector) {
                decisions[label] = decisions[label].and(Err(SkipReason::Selector));
            }
        }
    }
    for (selector, indexes) in &selectors {
        let labels = selected(selector);
        let do_labels_move = labels.iter().any(|label| decisions[*label].is_ok());
        for index in indexes.iter().filter(|_| !labels.is_empty()) {
            decisions[*index] = if do_labels_move {
                Ok(())
            } else {
                decisions[*index].and(Err(SkipReason::Selector))
            };
        }
    }
}
