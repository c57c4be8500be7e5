//! Leaving each pull request's text true of its head, when another run pushed while this one wrote.
//!
//! No forge can make an update depend on the head. So whoever writes a body looks at the head
//! afterwards, and whoever pushes looks at the body afterwards: one of the two sees the other.

use super::prepare;
use super::releaser::Releaser;
use crate::commands::Cause;
use crate::finding::{Finding, Rule};
use crate::plan::Snapshot;
use crate::report::{Action, BranchRow, Delivered, Diagnostics};

const MAX_ROUNDS: usize = 3;

/// Plans each branch again whose head is no longer the commit that `delivered` described.
pub async fn settle(
    releaser: Releaser<'_>,
    delivered: &[Delivered],
    diagnostics: &mut Diagnostics,
) {
    let mut described = described(delivered);
    let mut why = "other runs keep pushing".to_owned();
    for _ in 0..MAX_ROUNDS {
        if described.is_empty() {
            break;
        }
        match again(releaser, &described, diagnostics).await {
            Ok(delivered) => described = self::described(&delivered),
            Err(error) => {
                why = error.to_string();
                break;
            }
        }
    }
    for row in described {
        let message = format!(
            "the pull request of {} may describe another commit: {why}",
            row.head
        );
        diagnostics.add(Finding::new(Rule::Unverified, message).with_help("run the command again"));
    }
}

/// The branches whose pull request's text was written.
fn described(delivered: &[Delivered]) -> Vec<BranchRow> {
    let is_written = |one: &&Delivered| {
        let action = one.pull_request.as_ref().map(|pull| pull.action);
        matches!(action, Some(Action::Created | Action::Updated))
    };
    delivered
        .iter()
        .filter(is_written)
        .filter_map(|one| one.branch.clone())
        .collect()
}

async fn again(
    releaser: Releaser<'_>,
    described: &[BranchRow],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Delivered>, Cause> {
    let Releaser {
        context,
        git,
        objects,
        ..
    } = releaser;
    let mut branches = prepare::branches(context, git, diagnostics)?;
    let heads = branches.remote.as_ref().map(|remote| &remote.branches);
    let is_overtaken = |row: &BranchRow| {
        let head = heads.and_then(|heads| heads.get(&row.head));
        head.is_some() && head != row.commit.as_ref()
    };
    branches.list.retain(|branch| {
        described
            .iter()
            .any(|row| *row.base == *branch.name && is_overtaken(row))
    });
    let trees = branches.trees(git, objects)?;
    let releaser = Releaser {
        branches: &branches,
        ..releaser
    };
    // The other run may know of a newer release, so the registries are asked afresh.
    Ok(releaser
        .release_each(&trees, &mut Snapshot::default(), diagnostics)
        .await)
}
