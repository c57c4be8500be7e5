//! What `publish` and `release` settle before they write a floating tag.

use crate::commands::{Cause, Context, usage, wait};
use crate::plan::Failure;
use crate::plan::tags::LineChoice;
use crate::plan::tags::publish::Force;
use crate::report::Diagnostics;

pub fn validate(context: Context) -> Result<(), Cause> {
    let (policy, options) = (context.policy, context.options);
    for image in policy.images() {
        if let Some(promoted) = policy.promoted(image.repository) {
            return Err(usage(format!(
                "{} is the staging name of {promoted}, and nothing is written to staging; name that one",
                image.repository
            )));
        }
    }
    if options.forced_tags() == Force::MinorTags
        && !matches!(options.line_choice(), LineChoice::Given(_))
    {
        return Err(usage(
            "--force needs --line, or the tag that may move: --force latest",
        ));
    }
    Ok(())
}

/// Whether to go on: any release that is expected is stable, and has reached every own image.
pub async fn await_release(
    context: Context<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<bool, Cause> {
    let Some(tag) = &context.options.expect else {
        return Ok(true);
    };
    let (release, lacking) = wait::for_release(tag, context).await?;
    for one in &lacking {
        let mut finding = one.failure.finding(&one.image);
        if one.failure == Failure::Missing {
            finding = finding.with_help(
                "nothing was published; look at its build, or give it longer with `--wait`",
            );
        }
        diagnostics.add(finding.refusing());
    }
    let is_stable = release.goal.version.is_stable();
    if lacking.is_empty() && !is_stable {
        diagnostics.note(format!(
            "{} is pushed; it is a candidate, so nothing moves",
            release.goal
        ));
    }
    Ok(lacking.is_empty() && is_stable)
}
