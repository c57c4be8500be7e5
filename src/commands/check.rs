//! `check`: whether each reference can be pulled, and is on its branch's line.

use std::path::PathBuf;

use super::charts::Charts;
use super::git_tags::GitTags;
use super::history::Present;
use super::preflight::Clusters;
use super::scanner::{Purpose, Scanner};
use super::since::{Head, MergeBase};
use super::trees::Origin;
use super::{Cause, Context, expect, published, trees, usage, wait};
use crate::finding::{Finding, Rule};
use crate::git::{CommitTree, ObjectReader};
use crate::plan::check::{self, Pending};
use crate::plan::tags::expect::Lacking;
use crate::plan::{Failure, Inventory, Requirements, Snapshot};
use crate::report::{Diagnostics, Outcome};
use crate::source::{Store, TreePath};

pub async fn run(
    context: Context<'_>,
    paths: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let requirements = context.options.requirements()?;
    let tags = context
        .options
        .expect
        .as_ref()
        .map(|_| GitTags::all(context.checkout));
    let policy = &match &tags {
        Some(tags) => context.policy.with_git_tags(&tags.names()),
        None => context.policy_with_git_tags()?,
    };
    let merge_base = MergeBase::find(context, paths)?;
    let mut request = request(context, requirements, tags.as_ref(), diagnostics).await?;
    let clusters = Clusters::if_asked_for(context)?;
    let purpose = if clusters.is_some() {
        Purpose::Preflight
    } else {
        Purpose::References
    };
    let charts = Charts::new(context.fetcher.client.settings().clone());
    let scanner = Scanner::new(context.policy, purpose)?.fetching(charts, policy);
    let mut trees = match context.options.published {
        true => published::scan(paths, context, &scanner, diagnostics)?,
        false => trees::scan(paths, context, &scanner, diagnostics)?,
    };
    if policy.has_own_images() || clusters.is_some() {
        trees::find_revision(context, &mut trees)?;
    }
    let sees_everything = trees
        .iter()
        .all(|tree| tree.origin != Origin::Tag && tree.starts.iter().any(TreePath::is_root));

    for tree in &trees {
        if let Origin::Downloads(Some(tag)) = &tree.origin
            && policy.has_own_images()
            && request.expected.is_none()
            && !context.options.published
        {
            request.expected = Some(context.release("--release", tag)?);
        }
    }
    let head = trees.first().map(Head::of);
    let mut placements = Vec::new();
    let (mut inventories, mut sources) = (Vec::new(), Vec::new());
    let mut snapshot = Snapshot::default();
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
        if let (Some(release), Some(tags)) = (&request.expected, &tags)
            && tree.origin == Origin::Repository
            && !tree.scanned.paths.is_empty()
        {
            let context = Context { policy, ..context };
            diagnostics.extend(
                expect::search(context, release, tags, &mut tree.scanned, &mut snapshot).await,
            );
        }
        sources.push((tree.commit.take(), std::mem::take(&mut tree.scanned.paths)));
        inventories.push(tree.into_inventory(diagnostics));
    }
    if sees_everything {
        diagnostics.extend(check::unreferenced(&inventories, policy));
    }

    let mut plan = context
        .fetcher
        .settle(&mut snapshot, |snapshot| {
            check::plan(&inventories, &request, policy, snapshot)
        })
        .await;
    // Reading the past takes time, and can only show that an image is meant to be off its line.
    if plan
        .findings
        .iter()
        .any(|finding| finding.rule == Rule::WrongLine)
    {
        recall(
            Context { policy, ..context },
            &mut inventories,
            &sources,
            &mut snapshot,
        )
        .await?;
        plan = context
            .fetcher
            .settle(&mut snapshot, |snapshot| {
                check::plan(&inventories, &request, policy, snapshot)
            })
            .await;
    }
    diagnostics.extend(plan.findings);
    if let (Some(merge_base), Some(head)) = (merge_base, head) {
        merge_base.mark_old(
            context,
            &scanner,
            &head,
            diagnostics,
            |mut base, earlier| {
                if let Some(clusters) = &clusters {
                    clusters.place(&mut base, false, earlier);
                }
                let base = [base.into_inventory(earlier)];
                earlier.extend(check::unreferenced(&base, policy));
                // An image that the files no longer name has no finding to excuse, so nothing more is asked.
                earlier.extend(check::plan(&base, &request, policy, &snapshot).findings);
            },
        )?;
    }
    Ok(Outcome::Checked {
        inventories,
        verdicts: plan.verdicts,
        answers: plan.answers,
        placements,
    })
}

/// Tells the own images of each inventory what this clone knows of their past. `sources` has the
/// commit of each, unless it is the working tree, and its files.
async fn recall(
    context: Context<'_>,
    inventories: &mut [Inventory],
    sources: &[(Option<String>, Vec<TreePath>)],
    snapshot: &mut Snapshot,
) -> Result<(), Cause> {
    let Context {
        checkout, policy, ..
    } = context;
    let Some(git) = &checkout.git else {
        return Ok(());
    };
    let (tags, objects) = (GitTags::local(checkout), ObjectReader::open(git)?);
    for (inventory, (commit, paths)) in inventories.iter_mut().zip(sources) {
        let tree = commit
            .as_ref()
            .map(|commit| CommitTree::open(git, &objects, commit))
            .transpose()?;
        let present = Present {
            checkout,
            policy,
            tags: &tags,
            store: tree
                .as_ref()
                .map_or(&checkout.worktree, |tree| tree as &dyn Store),
            paths,
            commit: commit.as_deref(),
        };
        present
            .before_next(inventory, context.fetcher, snapshot)
            .await;
    }
    Ok(())
}

/// Reads the flags, and waits for the release that is expected.
async fn request(
    context: Context<'_>,
    requirements: Requirements,
    tags: Option<&GitTags>,
    diagnostics: &mut Diagnostics,
) -> Result<check::Request, Cause> {
    let options = context.options;
    let pending = match options.pending.as_deref() {
        Some("next") => Some(Pending::Next),
        Some(text) => Some(Pending::Version(context.target("--pending", text)?)),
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
        // With no image, the last releases can still show what this one has left behind.
        if tags.is_none_or(GitTags::is_empty) {
            context.require_own_images()?;
        }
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
