//! `preflight`, alone and as a part of `check`.

use std::path::PathBuf;

use super::scanner::{Purpose, Scanner};
use super::since::{Head, MergeBase};
use super::trees::{Origin, ScannedTree};
use super::{Cause, Context, trees};
use crate::config::Policy;
use crate::finding::{Finding, Severity};
use crate::judge;
use crate::preflight::{self, JudgeSettings, Placement, Profile};
use crate::report::{Diagnostics, Outcome};
use crate::source::TreePath;

pub fn run(
    context: Context,
    paths: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let clusters = Clusters::new(context)?;
    let merge_base = MergeBase::find(context, paths)?;
    let scanner = Scanner::new(context.policy, Purpose::Preflight)?;
    let mut scans = trees::scan(paths, context, &scanner, diagnostics)?;
    if context.policy.preflight.lines_follow_kubernetes || context.policy.depends_on_line() {
        trees::find_revision(context, &mut scans)?;
    }
    let mut placements = Vec::new();
    for tree in &mut scans {
        diagnostics.extend_on(tree.branch.as_ref(), tree.scanned.take_reading_problems());
        placements.extend(clusters.place(tree, context.options.render, diagnostics));
    }
    if let (Some(merge_base), Some(head)) = (merge_base, scans.first().map(Head::of)) {
        merge_base.mark_old(
            context,
            &scanner,
            &head,
            diagnostics,
            |mut base, earlier| {
                earlier.extend(base.scanned.take_reading_problems());
                clusters.place(&mut base, false, earlier);
            },
        )?;
    }
    Ok(Outcome::Judged(placements))
}

/// The kinds of cluster that workloads must fit.
pub(super) struct Clusters<'a> {
    context: Context<'a>,
    profiles: Vec<Profile>,
}

impl<'a> Clusters<'a> {
    fn new(context: Context<'a>) -> Result<Self, Cause> {
        let profiles = preflight::profiles(&context.options.profiles, &context.policy.preflight)?;
        Ok(Self { context, profiles })
    }

    /// `None` unless the command line or the config names a profile.
    pub fn if_asked_for(context: Context<'a>) -> Result<Option<Self>, Cause> {
        if context.options.profiles.is_empty() && context.policy.preflight.profiles.is_empty() {
            return Ok(None);
        }
        Self::new(context).map(Some)
    }

    /// Says where each workload of `tree` fits, and reports those that do not.
    pub fn place(
        &self,
        tree: &mut ScannedTree,
        is_rendered: bool,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Placement> {
        let settings = JudgeSettings {
            profiles: &self.profiles,
            kubernetes: self.context.kubernetes(&tree.revision),
            config: &self.context.policy.preflight,
        };
        let policy = &*self
            .context
            .policy
            .on_line(tree.revision.release_line(self.context.policy));
        let objects = &mut tree.scanned.objects;
        let history = objects.take_files(|file| is_unnamed_history(file, &tree.starts, policy));
        let live = preflight::judge(objects, &settings);
        let old = preflight::judge(&history, &settings);
        let lower = |finding: Finding| match &finding.place {
            Some(place) => judge::deploy_file(&place.path, policy).lower(finding),
            None => finding,
        };
        diagnostics.extend_on(tree.branch.as_ref(), live.findings.into_iter().map(lower));

        let mut old_alarms = old
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Note);
        if let Some(place) = old_alarms.find_map(|finding| finding.place.as_ref()) {
            let file = self.context.checkout.shown(&place.path);
            diagnostics.note(format!("preflight left out the findings in history, such as {file}; name a path to see them"));
        }
        if !is_rendered && !tree.scanned.linked.charts.is_empty() {
            diagnostics.note(match tree.origin {
                Origin::Repository => "preflight judges a chart's templates only with --render",
                Origin::Downloads(_) | Origin::Tag => "preflight did not judge the chart's templates; download the chart, and give its archive with --render",
            });
        }

        let mut placements = live.placements;
        placements.extend(old.placements);
        for placement in &mut placements {
            placement.branch.clone_from(&tree.branch);
        }
        placements
    }
}

/// An old release's files were written for the clusters of their day, and can no longer be mended.
fn is_unnamed_history(file: &TreePath, starts: &[TreePath], policy: &Policy) -> bool {
    let is_history = |file: &TreePath| judge::deploy_file(file, policy).is_past();
    let names_it = |start: &TreePath| {
        start == file || (file.is_within(start) && is_history(&start.join("file")))
    };
    is_history(file) && !starts.iter().any(names_it)
}
