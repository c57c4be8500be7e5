//! `check`: whether each reference can be pulled, and is on its branch's line.

use super::preflight::{ClusterOptions, Judge};
use super::scanner::Purpose;
use super::{Cause, Context, TreeOptions};
use crate::plan::{Requirements, check};
use crate::report::{Diagnostics, Outcome};
use crate::source::TreePath;

pub struct CheckOptions<'a> {
    pub trees: TreeOptions<'a>,
    pub requirements: Requirements,
    pub cluster: ClusterOptions<'a>,
}

pub async fn run(
    context: Context<'_>,
    options: &CheckOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let policy = context.policy;
    let judge = Judge::if_asked_for(context, &options.cluster)?;
    let purpose = if judge.is_some() {
        Purpose::Preflight
    } else {
        Purpose::References
    };
    let mut trees = options.trees.scan(context, purpose, diagnostics)?;
    if policy.has_own_images() || judge.is_some() {
        options.trees.find_revision(context, &mut trees)?;
    }
    let sees_everything = trees
        .iter()
        .all(|tree| tree.starts.iter().any(TreePath::is_root));

    let mut placements = Vec::new();
    let mut inventories = Vec::new();
    for mut tree in trees {
        if let Some(judge) = &judge {
            placements.extend(judge.judge(&mut tree, options.trees.render, diagnostics));
        }
        if policy.has_own_images()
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

    let plan = context
        .fetcher
        .run(|snapshot| check::plan(&inventories, &options.requirements, policy, snapshot))
        .await;
    diagnostics.extend(plan.findings);
    Ok(Outcome::Checked {
        inventories,
        verdicts: plan.verdicts,
        placements,
    })
}
