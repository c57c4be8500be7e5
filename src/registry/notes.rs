//! What the user should hear of, though no request failed for it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::locked;

/// A registry can send a different warning with every response.
const MAX_NOTES: usize = 20;

/// The distinct notes of all hosts.
#[derive(Default)]
pub struct Notes(Mutex<BTreeSet<String>>);

impl Notes {
    pub fn add(&self, note: String) {
        let mut notes = locked(&self.0);
        if notes.len() < MAX_NOTES {
            notes.insert(note);
        }
    }

    pub fn to_vec(&self) -> Vec<String> {
        locked(&self.0).iter().cloned().collect()
    }
}
