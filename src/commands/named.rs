//! Paths that the user named, and of which less is read than they may think.

use super::Checkout;
use super::unpacked::is_packed_chart;
use crate::extract::{self, FileKind, Files, Syntax};
use crate::finding::Finding;
use crate::report::Diagnostics;
use crate::source::archive::{OTHER_ARCHIVE, is_archive, is_other_archive};
use crate::source::{Store, TreePath, decode};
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
        if !checkout.worktree.exists(start) {
            continue;
        }
        let text = checkout
            .worktree
            .load(start)
            .map(|bytes| (decode(&bytes), bytes));
        let cause = match &text {
            Err(error) => Some(error.to_string()),
            Ok((_, bytes)) if is_other_archive(start.name(), bytes) => Some(OTHER_ARCHIVE.into()),
            Ok((None, _)) => Some("it is binary data".into()),
            Ok(_) if FileKind::by_path(start).is_doc() => None,
            Ok((Some(text), _)) => extract::why_stand_in(text).map(Into::into),
        };
        if let Some(cause) = cause {
            findings.push(extract::unreadable(start, &cause));
        } else if let Ok((Some(text), _)) = text
            && FileKind::of(start, &text).holds_only_own_images()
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
