//! Turning planned changes into new file contents.

use std::collections::HashMap;

use super::scanner::Fingerprint;
use crate::extract::Syntax;
use crate::finding::{Finding, Rule};
use crate::plan::rewrite::{Change, merged_edits};
use crate::report::NewFile;
use crate::source::{Document, Edit, Place, Store, TreePath, splice};
use crate::worktree::WriteError;
use crate::yaml::{self, Tree};

/// The files as `changes` leave them, sorted.
#[derive(Default)]
pub struct NewFiles {
    pub files: Vec<NewFile>,
    /// One for each file that is left out, as it is no longer what was scanned or would not parse.
    pub findings: Vec<Finding>,
}

pub fn new_files<'a>(
    changes: impl Iterator<Item = &'a Change>,
    fingerprints: &HashMap<TreePath, Fingerprint>,
    store: &dyn Store,
) -> NewFiles {
    let mut result = NewFiles::default();
    for edits in merged_edits(changes).chunk_by(|a, b| a.spot.path == b.spot.path) {
        let Some(path) = edits.first().map(|edit| &edit.spot.path) else {
            continue;
        };
        match edited(path, edits, fingerprints.get(path), store) {
            Some(file) if is_spoiled(&file) => result
                .findings
                .push(not_written(path, &WriteError::Spoiled)),
            Some(file) => result.files.push(file),
            None => result
                .findings
                .push(not_written(path, &WriteError::Changed)),
        }
    }
    result
}

fn edited(
    path: &TreePath,
    edits: &[Edit],
    scanned: Option<&Fingerprint>,
    store: &dyn Store,
) -> Option<NewFile> {
    let before = store.load(path).ok()?;
    if scanned != Some(&Fingerprint::of(&before)) {
        return None;
    }
    Some(NewFile {
        path: path.clone(),
        after: splice(&before, edits)?,
        before,
        is_written: false,
    })
}

/// The last guard, against a fault of our own.
fn is_spoiled(file: &NewFile) -> bool {
    let parses = |bytes: &[u8]| {
        Document::new(&file.path, bytes).is_some_and(|Document { text, .. }| {
            yaml::documents(text.as_str()).all(|range| Tree::parse(&text, range).is_ok())
        })
    };
    matches!(Syntax::of(&file.path), Syntax::Yaml | Syntax::Json)
        && !parses(&file.after)
        && parses(&file.before)
}

/// Gives each change whose edits are in another file than its reference the line that they are on.
pub fn locate_sites(changes: &mut [Change], files: &[NewFile]) {
    let mut documents = HashMap::new();
    for change in changes {
        if change
            .edits
            .iter()
            .any(|edit| edit.spot.path == change.place.path)
        {
            continue;
        }
        let Some(spot) = change.edits.first().map(|edit| &edit.spot) else {
            continue;
        };
        let document = documents.entry(spot.path.clone()).or_insert_with(|| {
            let file = files.iter().find(|file| file.path == spot.path)?;
            Document::new(&file.path, &file.before)
        });
        if let Some(document) = document {
            change.site = document.place(spot.start..spot.end);
        }
    }
}

pub fn not_written(file: &TreePath, error: &WriteError) -> Finding {
    let rule = match error {
        WriteError::Io(_) => Rule::Unverified,
        WriteError::Changed | WriteError::Outside | WriteError::Spoiled => Rule::RefusedChange,
    };
    Finding::new(rule, format!("this file was left alone: {error}"))
        .at(&Place::top(file))
        .with_help("run the command again once that is settled")
        .refusing()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_spoiled_if_it_parsed_before_and_no_longer_does() {
        let spoils = |path: &str, before: &str, after: &str| {
            is_spoiled(&NewFile {
                path: path.into(),
                before: before.into(),
                after: after.into(),
                is_written: false,
            })
        };
        let (good, bad) = (r#"a: "b: 1""#, r#"a: "b: "1"""#);
        assert!(spoils("a.yaml", good, bad));
        assert!(
            !spoils("a.yaml", good, good)
                && !spoils("a.yaml", bad, bad)
                && !spoils("a.md", good, bad)
        );
    }
}
