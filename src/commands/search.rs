//! Finding the files of a tree that hold some text.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::source::{Document, Store, TreePath};

/// Those of `paths` that hold any of `words`, or are among `wanted`.
pub fn documents(
    store: &dyn Store,
    paths: &[TreePath],
    words: &BTreeSet<&str>,
    wanted: &BTreeSet<&TreePath>,
) -> Vec<Document> {
    if words.is_empty() && wanted.is_empty() {
        return Vec::new();
    }
    let read = |path: &TreePath| {
        let document = Document::new(path, &store.load(path).ok()?)?;
        let holds = |word: &&str| document.text.as_str().contains(word);
        (wanted.contains(path) || words.iter().any(holds)).then_some(document)
    };
    paths.par_iter().filter_map(read).collect()
}
