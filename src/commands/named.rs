//! Paths that the user named, and of which less is read than they may think.

use super::Checkout;
use super::unpacked::is_packed_chart;
use crate::extract::{self, FileKind, Files, Syntax};
use crate::finding::Finding;
use crate::report::Diagnostics;
use crate::source::archive::{is_archive, is_other_archive};
use crate::source::{TreePath, decode};
use crate::text::counted;

/// Notes what is read only in part, and returns a finding for what is not read at all. `files` are
/// those that were found under `starts`.
pub fn inspect(
    checkout: &Checkout,
    starts: &[TreePath],
    files: &[TreePath],
    diagnostics: &mut Diagnostics,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for start in starts {
        if Syntax::of(start) != Syntax::Text || is_archive(start.name()) {
            continue;
        }
        let Some(bytes) = checkout.worktree.read(start) else {
            continue;
        };
        if is_other_archive(start.name(), &bytes) {
            let cause = "of archives, only those named .tgz or .tar.gz are opened";
            findings.push(extract::unreadable(start, &cause));
        } else if decode(&bytes)
            .is_some_and(|text| FileKind::of(start, &text).syntax == Syntax::Text)
        {
            diagnostics.note(format!(
                "{} is no manifest, script or doc by its name or its content, \
                 so only own images were looked for in it",
                checkout.shown(start)
            ));
        }
    }
    let is_closed = |file: &&TreePath| {
        is_archive(file.name())
            && !is_packed_chart(file)
            && !starts.contains(file)
            && !file.folder().is_root()
            && starts.contains(&file.folder())
    };
    let closed: Vec<&TreePath> = files.iter().filter(is_closed).collect();
    if let Some(first) = closed.first() {
        diagnostics.note(format!(
            "did not open {}, such as {}; name one to have it read",
            counted(closed.len(), "archive"),
            checkout.shown(first)
        ));
    }
    findings
}
