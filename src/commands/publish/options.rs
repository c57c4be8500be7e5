//! What `publish` and `release` are asked to do with floating tags.

use crate::commands::{Cause, Context, Expectation, LineOptions, usage};
use crate::config::Policy;
use crate::image::Platform;
use crate::plan::Failure;
use crate::plan::tags::LineChoice;
use crate::plan::tags::publish::Force;
use crate::report::Diagnostics;

pub struct PublishOptions<'a> {
    pub lines: LineOptions<'a>,
    pub expectation: Option<Expectation<'a>>,
    /// Platforms that a release must have.
    pub platforms: Vec<Platform>,
    pub force: Force,
    pub dry_run: bool,
}

impl PublishOptions<'_> {
    pub(in crate::commands) fn validate(&self, policy: &Policy) -> Result<(), Cause> {
        for image in policy.images() {
            if let Some(promoted) = policy.promoted(image.repository) {
                return Err(usage(format!(
                    "{} is the staging name of {promoted}, and nothing is written to staging; name that one",
                    image.repository
                )));
            }
        }
        if self.force == Force::MinorTags && !matches!(self.lines.choice, LineChoice::Given(_)) {
            return Err(usage(
                "--force needs --line, or the tag that may move: --force latest",
            ));
        }
        Ok(())
    }

    /// Whether to go on: any release that is expected is stable, and has reached every own image.
    pub(in crate::commands) async fn await_release(
        &self,
        context: Context<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<bool, Cause> {
        let Some(expectation) = &self.expectation else {
            return Ok(true);
        };
        let release = expectation.parse(context)?;
        let lacking = expectation.wait_for(&release, context).await;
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
}
