//! `publish`: the own images' floating tags.

mod converge;

use futures_util::future::join_all;

use super::{Cause, Context, Expectation, LineOptions, usage};
use crate::config::{OwnImage, Policy, Style};
use crate::image::{Platform, Repository};
use crate::plan::Failure;
use crate::plan::tags::publish::Force;
use crate::plan::tags::{FloatingTag, LineChoice, Lines, unbuilt_releases};
use crate::report::{Diagnostics, Outcome};
use converge::Publisher;

pub struct PublishOptions<'a> {
    pub lines: LineOptions<'a>,
    pub expectation: Option<Expectation<'a>>,
    /// Platforms that a release must have.
    pub platforms: Vec<Platform>,
    pub force: Force,
    pub dry_run: bool,
}

impl PublishOptions<'_> {
    pub(super) fn validate(&self, policy: &Policy) -> Result<(), Cause> {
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
    pub(super) async fn await_release(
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

/// How publishing ended.
#[derive(Default)]
pub(super) struct Published {
    /// Each tag in the state that it was first found in.
    pub tags: Vec<FloatingTag>,
    /// The tags that the last look did not find right.
    pub unsettled: Vec<FloatingTag>,
    /// The images whose tags could not be listed.
    pub unlisted: Vec<Repository>,
}

pub async fn run(
    context: Context<'_>,
    options: &PublishOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    options.validate(context.policy)?;
    context.require_own_images()?;
    let branches = options.lines.find_branches(context, diagnostics)?;
    options.lines.require_range(context, &branches)?;
    let lines = options.lines.lines(context, &branches)?;
    let mut tags = Vec::new();
    if options.await_release(context, diagnostics).await? {
        let policy = &context.policy.with_git_tags(&lines.git_tags);
        tags = publish(Context { policy, ..context }, &lines, options, diagnostics)
            .await
            .tags;
    }
    Ok(Outcome::Published {
        tags,
        dry_run: options.dry_run,
    })
}

pub(super) async fn publish(
    context: Context<'_>,
    lines: &Lines,
    options: &PublishOptions<'_>,
    diagnostics: &mut Diagnostics,
) -> Published {
    let (floating, pinned): (Vec<OwnImage>, Vec<OwnImage>) =
        context.policy.images().partition(OwnImage::floats);
    for image in &pinned {
        let cause = if image.style == Style::Floating {
            "`floating` asks for none that its releases allow"
        } else {
            "of its style"
        };
        diagnostics.note(format!(
            "{} gets no floating tags, because {cause}",
            image.repository
        ));
    }
    diagnostics.extend(
        context
            .fetcher
            .run(|snapshot| unbuilt_releases(&pinned, lines, snapshot))
            .await,
    );

    let publisher = Publisher {
        context,
        lines,
        options,
    };
    let mut all = Published::default();
    for converged in join_all(floating.iter().map(|image| publisher.converge(*image))).await {
        diagnostics.extend(converged.findings);
        all.tags.extend(converged.published.tags);
        all.unsettled.extend(converged.published.unsettled);
        all.unlisted.extend(converged.published.unlisted);
    }
    if let Force::Tag(name) = &options.force
        && !all.tags.iter().any(|tag| options.force.covers(tag))
    {
        diagnostics.note(format!(
            "--force names `{name}`, which is no floating tag of this run"
        ));
    }
    all
}
