//! `audit`: the state of each floating tag.

use super::{Cause, Context, LineOptions};
use crate::plan::tags::audit;
use crate::report::{Diagnostics, Outcome};

pub async fn run(
    context: Context<'_>,
    options: &LineOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    context.require_own_images()?;
    let branches = options.find_branches(context, diagnostics)?;
    let lines = options.lines(context, &branches)?;
    let policy = context.policy.with_git_tags(&lines.git_tags);
    let plan = context
        .fetcher
        .run(|snapshot| audit::plan(&lines, &policy, snapshot))
        .await;
    diagnostics.extend(plan.findings);
    Ok(Outcome::Audited(plan.tags))
}
