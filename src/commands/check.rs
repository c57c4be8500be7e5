//! `check`: whether each reference can be pulled, and is on its branch's line.

use std::path::PathBuf;

use super::preflight::Clusters;
use super::scanner::Purpose;
use super::since::{Head, MergeBase};
use super::trees::Origin;
use super::{Cause, Context, trees, usage, wait};
use crate::finding::{Finding, Rule};
use crate::plan::check::{self, Pending};
use crate::plan::tags::expect::Lacking;
use crate::plan::{Failure, Requirements, Snapshot};
use crate::report::{Diagnostics, Outcome};
use crate::source::TreePath;

pub async fn run(
    context: Context<'_>,
    paths: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let requirements = context.options.requirements()?;
    let policy = &context.policy_with_git_tags()?;
    let merge_base = MergeBase::find(context, paths)?;
    let mut request = request(context, requirements, diagnostics).await?;
    let clusters = Clusters::if_asked_for(context)?;
    let purpose = if clusters.is_some() {
        Purpose::Preflight
    } else {
        Purpose::References
    };
    let mut trees = trees::scan(paths, context, purpose, diagnostics)?;
    if policy.has_own_images() || clusters.is_some() {
        trees::find_revision(context, &mut trees)?;
    }
    let sees_everything = trees
        .iter()
        .all(|tree| tree.starts.iter().any(TreePath::is_root));

    for tree in &trees {
        if let Origin::Downloads(Some(tag)) = &tree.origin
            && policy.has_own_images()
            && request.expected.is_none()
        {
            request.expected = Some(context.release("--release", tag)?);
        }
    }
    let head = trees.first().map(Head::of);
    let mut placements = Vec::new();
    let mut inventories = Vec::new();
    for mut tree in trees {
        if let Some(clusters) = &clusters {
            placements.extend(clusters.place(&mut tree, context.options.render, diagnostics));
        }
        if policy.has_own_images()
            && request.expected.is_none()
            && tree.origin == Origin::Repository
            && let Err(reason) = tree.revision.any_line(policy.components())
        {
            diagnostics.note(format!(
                "{reason}, so it has no line and only existence was checked; --branch names one"
            ));
        }
        inventories.push(tree.into_inventory(diagnostics));
    }
    if sees_everything {
        diagnostics.extend(check::unreferenced(&inventories, policy));
    }

    let mut snapshot = Snapshot::default();
    let plan = context
        .fetcher
        .settle(&mut snapshot, |snapshot| {
            check::plan(&inventories, &request, policy, snapshot)
        })
        .await;
    diagnostics.extend(plan.findings);
    if let (Some(merge_base), Some(head)) = (merge_base, head) {
        merge_base.mark_old(context, purpose, &head, diagnostics, |mut base, earlier| {
            if let Some(clusters) = &clusters {
                clusters.place(&mut base, false, earlier);
            }
            let base = [base.into_inventory(earlier)];
            earlier.extend(check::unreferenced(&base, policy));
            // An image that the files no longer name has no finding to excuse, so nothing more is asked.
            earlier.extend(check::plan(&base, &request, policy, &snapshot).findings);
        })?;
    }
    Ok(Outcome::Checked {
        inventories,
        verdicts: plan.verdicts,
        answers: plan.answers,
        placements,
    })
}

/// Reads the flags, and waits for the release that is expected.
async fn request(
    context: Context<'_>,
    requirements: Requirements,
    diagnostics: &mut Diagnostics,
) -> Result<check::Request, Cause> {
    let options = context.options;
    let pending = match options.pending.as_deref() {
        Some("next") => Some(Pending::Next),
        Some(text) => Some(Pending::Version(context.release("--pending", text)?)),
        None => None,
    };
    if pending.is_some() {
        context.require_own_images()?;
    }
    let mut expected = None;
    if let Some(tag) = &options.expect {
        if pending.is_some() || options.all_branches {
            return Err(usage(
                "--expect checks one finished release, so it takes neither --pending nor --all-branches",
            ));
        }
        context.require_own_images()?;
        let (release, lacking) = wait::for_release(tag, context).await?;
        diagnostics.extend(lacking.iter().map(not_released));
        expected = Some(release);
    }
    Ok(check::Request {
        requirements,
        pending,
        expected,
    })
}

fn not_released(Lacking { image, failure }: &Lacking) -> Finding {
    if *failure != Failure::Missing {
        return failure.finding(image);
    }
    Finding::new(
        Rule::WrongVersion,
        format!("the expected `{image}` does not exist"),
    )
    .about(image)
    .with_help("look at its build, or give it longer with `--wait`")
}
