//! Which lines `audit`, `publish` and `release` work on.

use super::branches::{AskRemote, Branches};
use super::{Cause, Context, usage};
use crate::image::Line;
use crate::plan::init::{MAX_UNRANGED_BRANCHES, oldest_suggested};
use crate::plan::tags::{LineChoice, Lines};
use crate::plan::{BranchLine, Revision};
use crate::report::Diagnostics;

/// The branches. Where the command line gives the lines, none need be found.
pub(super) fn find_branches(
    context: Context,
    diagnostics: &mut Diagnostics,
) -> Result<Branches, Cause> {
    if context.options.line_choice() != LineChoice::OfBranches || context.options.branch.is_some() {
        return Branches::find(context, AskRemote::Never);
    }
    let branches = Branches::find(context, AskRemote::IfNeeded)?;
    require_lines(context, &branches, diagnostics)?;
    Ok(branches)
}

pub(super) fn chosen(context: Context, branches: &Branches) -> Result<Lines, Cause> {
    let revisions = match &context.options.branch {
        Some(name) => vec![named_revision(name, context, branches)?],
        None => branches
            .list
            .iter()
            .map(|branch| branch.revision.clone())
            .collect(),
    };
    let expected = context.options.expect.as_ref();
    Ok(Lines {
        choice: context.options.line_choice(),
        branches: revisions,
        is_one_branch: context.options.branch.is_some(),
        git_tags: branches.git_tags(),
        expected: expected
            .map(|tag| context.release("--expect", tag))
            .transpose()?,
    })
}

/// The branch need not exist, since its name gives its line.
fn named_revision(name: &str, context: Context, branches: &Branches) -> Result<Revision, Cause> {
    let plain = context.checkout.plain_name(name);
    let revision = match branches.list.iter().find(|branch| *branch.name == *plain) {
        Some(branch) => branch.revision.clone(),
        None => context.checkout.revision(Some(name), context.policy)?,
    };
    let line = revision
        .any_line(context.policy.components())
        .map_err(|reason| usage(format!("{reason}, so it has no line; check --branch")))?;
    if let BranchLine::Release(line) = line
        && !context.options.line_choice().covers(&[line].into())
    {
        return Err(usage(format!(
            "{plain} has line {line}, which --line leaves out; pass one or the other"
        )));
    }
    Ok(revision)
}

/// Refuses to write to many lines, most of them long retired, unless the user has said which.
pub(super) fn require_range(context: Context, branches: &Branches) -> Result<(), Cause> {
    if context.options.branch.is_some()
        || matches!(context.options.line_choice(), LineChoice::Given(_))
    {
        return Ok(());
    }
    for component in context
        .policy
        .with_git_tags(&branches.git_tags())
        .components()
    {
        let mut lines: Vec<Line> = Vec::new();
        for branch in &branches.list {
            if let Ok(line) = branch.revision.line(component) {
                lines.extend(line.likely_line(component));
            }
        }
        if lines.len() > MAX_UNRANGED_BRANCHES
            && !component.has_line_range()
            && let Some(oldest) = oldest_suggested(&lines)
        {
            return Err(usage(format!(
                "there are {} release branches; say which are supported, \
                 with `lines = \">={oldest}\"` in the config or with --line",
                lines.len()
            )));
        }
    }
    Ok(())
}

pub(super) fn require_lines(
    context: Context,
    branches: &Branches,
    diagnostics: &mut Diagnostics,
) -> Result<(), Cause> {
    if branches.list.is_empty() {
        return Err(usage(
            "no release branch or default branch gives a line; pass --line X.Y or --all-lines",
        ));
    }
    diagnostics.extend(branches.unmatched_patterns(context.policy));
    Ok(())
}
