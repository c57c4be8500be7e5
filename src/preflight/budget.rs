//! The bound on the work that YAML aliases can cause.

/// How many entries aliases may add to a YAML document, beyond one for each of its bytes.
pub(super) const MAX_EXPANSION: usize = 10_000;
/// Text of this length costs as much as one entry.
const BYTES_PER_ENTRY: usize = 512;

/// The entries that may still be read from one YAML document. One without aliases never runs out.
///
/// Once it is spent, readers see no more entries, so what they return is incomplete: check
/// [`Budget::is_spent`] before using it.
pub(super) struct Budget {
    entries_left: usize,
}

impl Budget {
    pub fn for_document(text: &str) -> Self {
        Self {
            entries_left: text.len() + MAX_EXPANSION,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.entries_left == 0
    }

    /// As many of `entries` as are left.
    pub fn take<T>(&mut self, entries: impl IntoIterator<Item = T>) -> Vec<T> {
        let entries: Vec<T> = entries.into_iter().take(self.entries_left).collect();
        self.charge(entries.len());
        entries
    }

    pub fn charge(&mut self, entries: usize) {
        self.entries_left = self.entries_left.saturating_sub(entries);
    }

    pub fn charge_text(&mut self, text: &str) {
        self.charge(text.len() / BYTES_PER_ENTRY);
    }
}
