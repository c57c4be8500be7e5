//! `audit`: the state of each floating tag.

use super::{Cause, Context, lines};
use crate::plan::tags::audit;
use crate::report::{Diagnostics, Outcome};

pub async fn run(context: Context<'_>, diagnostics: &mut Diagnostics) -> Result<Outcome, Cause> {
    context.require_own_images()?;
    let branches = lines::find_branches(context, diagnostics)?;
    let lines = lines::chosen(context, &branches)?;
    let policy = context.policy.with_git_tags(&lines.git_tags);
    let plan = context
        .fetcher
        .run(|snapshot| audit::plan(&lines, &policy, snapshot))
        .await;
    diagnostics.extend(plan.findings);
    Ok(Outcome::Audited(plan.tags))
}
