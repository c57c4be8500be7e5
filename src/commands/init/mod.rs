//! `init`: a first config.

mod history;
mod survey;

use std::path::Path;

use super::{Cause, Context, usage};
use crate::report::{Diagnostics, NewFile, Outcome};
use crate::text::counted;
use crate::{config, worktree};

/// Writes a config drawn from the repository, to `file` or the usual place. It never overwrites one.
pub fn run(
    context: Context,
    file: Option<&Path>,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let (checkout, options) = (context.checkout, context.options);
    let on_disk = match file {
        Some(file) => checkout.here().join(file),
        None => checkout.worktree.root.join(config::FILE_NAME),
    };
    let path = checkout.worktree.locate(&on_disk);
    let shown = checkout.shown(&path);
    if on_disk.symlink_metadata().is_ok() {
        return Err(usage(format!(
            "{shown} exists already; edit it, or remove it first"
        )));
    }

    let draft = survey::draft(context, diagnostics)?;
    if let Some(gap) = &draft.gap {
        diagnostics.note(gap);
    }
    let text = draft.text();
    let of_components = draft
        .components
        .iter()
        .flat_map(|component| &component.images);
    let images: Vec<_> = draft.images.iter().chain(of_components).collect();
    if !options.dry_run {
        worktree::create_new(&on_disk, &text).map_err(|source| Cause::Path {
            path: on_disk,
            source,
        })?;
    }

    let verb = if options.dry_run {
        "would write"
    } else {
        "wrote"
    };
    let advice = if images.is_empty() {
        "add the images that this project publishes"
    } else {
        "check the list, since these get tagged"
    };
    diagnostics.note(format!(
        "{verb} {shown} with {}; {advice}",
        counted(images.len(), "own image")
    ));
    let config = NewFile {
        path,
        before: Vec::new(),
        after: text.into(),
        is_written: !options.dry_run,
    };
    Ok(Outcome::Initialised {
        config,
        dry_run: options.dry_run,
    })
}
