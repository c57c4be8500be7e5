//! Notes for the user about problems that failed no request.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::locked;

/// A registry can send a different warning with every response.
const MAX_NOTES: usize = 20;

/// The distinct notes of all hosts.
#[derive(Default)]
pub struct Notes {
    kept: Mutex<BTreeSet<String>>,
    has_dropped_any: AtomicBool,
}

impl Notes {
    pub fn add(&self, note: String) {
        let mut kept = locked(&self.kept);
        if kept.len() < MAX_NOTES {
            kept.insert(note);
        } else if !kept.contains(&note) {
            self.has_dropped_any.store(true, Ordering::Relaxed);
        }
    }

    pub fn to_vec(&self) -> Vec<String> {
        let mut notes: Vec<String> = locked(&self.kept).iter().cloned().collect();
        if self.has_dropped_any.load(Ordering::Relaxed) {
            notes.push(format!(
                "more notes about registries were left out, past the limit of {MAX_NOTES}"
            ));
        }
        notes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_that_are_left_out_are_mentioned() {
        let notes = Notes::default();
        for number in (0..MAX_NOTES).chain([0]) {
            notes.add(number.to_string());
        }
        assert_eq!(notes.to_vec().len(), MAX_NOTES);
        notes.add("one more".into());
        assert!(notes.to_vec()[MAX_NOTES].contains("left out"));
    }
}
