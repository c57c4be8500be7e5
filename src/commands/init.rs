//! `init`: a first config.

use super::error::{Cause, usage};
use super::scan::Extras;
use super::{Error, Project};
use crate::plan::init;
use crate::report::{CommandName, Diff, Report};
use crate::text::counted;
use crate::{config, forge, worktree};

impl Project {
    /// Writes a config drawn from the repository, to `file` or the usual place. It never overwrites one.
    pub(crate) fn init(&self, file: Option<&std::path::Path>) -> Result<Report, Error> {
        let mut report = self.report(CommandName::Init);
        let root = &self.worktree.root;
        let path = file.map_or(root.join(config::FILE_NAME), |file| {
            root.join(&self.folder).join(file)
        });
        let name = self.worktree.relative(&path);
        if path.symlink_metadata().is_ok() {
            return Err(usage(format!(
                "{} exists already; edit it, or remove it first",
                report.shown(&name)
            ))
            .into());
        }
        let scanned = self.scan_worktree(&[String::new()], Extras::default(), &mut report)?;
        report.findings.clear();
        let url = self
            .git
            .as_ref()
            .and_then(|git| git.remote_url(self.remote()));
        let folder_name = root.file_name().unwrap_or_default().to_string_lossy();
        let (owner, project) = url
            .as_deref()
            .and_then(forge::owner_and_name)
            .map_or((None, &*folder_name), |(owner, name)| (Some(owner), name));
        let images = if self.policy.images.is_empty() {
            init::own_images(&scanned.tree.occurrences, owner, project)
        } else {
            self.own()
        };
        let (local, tracked) = self
            .git
            .as_ref()
            .map(|git| git.known_refs(self.remote()))
            .transpose()
            .map_err(Cause::Git)?
            .unwrap_or_default();
        let branches: std::collections::BTreeSet<String> = local
            .branches
            .into_keys()
            .chain(tracked.branches.into_keys())
            .collect();
        let text = init::config(&images, &Vec::from_iter(branches));
        if !self.options.dry_run {
            worktree::create_new(&path, &text).map_err(|source| Cause::Path { path, source })?;
        }
        let verb = if self.options.dry_run {
            "would write"
        } else {
            "wrote"
        };
        let advice = if images.is_empty() {
            "add the images that this project publishes"
        } else {
            "check the list, since these get tagged"
        };
        report.notes.push(format!(
            "{verb} {} with {}; {advice}",
            report.shown(&name),
            counted(images.len(), "own image")
        ));
        let hunks = similar::TextDiff::from_lines("", &text)
            .unified_diff()
            .to_string();
        report.diffs.push(Diff {
            path: name.into(),
            branch: None,
            hunks,
        });
        Ok(self.conclude(report))
    }
}
