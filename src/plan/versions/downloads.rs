//! The files that a doc's commands fetch. Later commands name them, with the version.

use std::collections::HashSet;

use super::charts;
use super::links::{ARCHIVE_ENDINGS, Homes};
use super::mention::Mention;

/// Those of one doc so far whose version moves.
#[derive(Default)]
pub struct Downloads {
    /// How their names start, up to the version: `app_` in `app_1.2.1.deb`.
    stems: HashSet<String>,
    has_source_archive: bool,
}

impl Downloads {
    /// `mention` moves.
    pub fn add(&mut self, mention: &Mention, homes: &Homes) {
        if let Some(pin) = charts::pinned(mention) {
            self.stems.insert(format!("{}-", pin.name));
        }
        if !homes.is_in_link(mention) {
            return;
        }
        if stem(mention).len() > 1 {
            self.stems.insert(stem(mention).to_owned());
        }
        // It is saved under its tag, and unpacks into a folder that is named after the repository.
        if mention.word_before().contains("/archive/") {
            self.has_source_archive = true;
            self.stems
                .extend(homes.names().map(|name| format!("{name}-")));
        }
    }

    pub fn has(&self, mention: &Mention) -> bool {
        if matches!(mention.word_before(), "" | "./") {
            return self.has_source_archive && ARCHIVE_ENDINGS.contains(&mention.word_after());
        }
        self.stems.contains(stem(mention))
    }
}

fn stem<'a>(mention: &Mention<'a>) -> &'a str {
    mention
        .word_before()
        .rsplit(['/', '='])
        .next()
        .unwrap_or_default()
}
