//! `audit`: the state of each floating tag.

use super::{Cause, Context, lines};
use crate::plan::tags::{TagState, audit};
use crate::report::{Diagnostics, Outcome};

pub async fn run(context: Context<'_>, diagnostics: &mut Diagnostics) -> Result<Outcome, Cause> {
    context.require_own_images()?;
    let branches = lines::find_branches(context, diagnostics)?;
    let lines = lines::chosen(context, &branches)?;
    let policy = context.policy.with_git_tags(&lines.git_tags);
    let look = || {
        context
            .fetcher
            .run(|snapshot| audit::plan(&lines, &policy, snapshot))
    };
    let mut plan = look().await;
    // Another publisher may have pushed a release, and moved the tag, just after the listing.
    if plan.tags.iter().any(|tag| tag.state == TagState::Diverged) {
        plan = look().await;
    }
    diagnostics.extend(plan.findings);
    plan.notes
        .into_iter()
        .for_each(|note| diagnostics.note(note));
    Ok(Outcome::Audited(plan.tags))
}
