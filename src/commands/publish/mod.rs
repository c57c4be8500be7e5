//! `publish`: the own images' floating tags.

mod converge;
mod prepare;

use futures_util::future::join_all;

pub(super) use converge::Published;
pub(super) use prepare::{await_release, validate};

use super::{Cause, Context, lines};
use crate::config::{OwnImage, Style};
use crate::image::Platform;
use crate::plan::tags::publish::{Force, Request};
use crate::plan::tags::{Lines, unbuilt_releases};
use crate::report::{Diagnostics, Outcome};
use converge::converge;

pub async fn run(context: Context<'_>, diagnostics: &mut Diagnostics) -> Result<Outcome, Cause> {
    let platforms = context.options.required_platforms()?;
    validate(context)?;
    context.require_own_images()?;
    let branches = lines::find_branches(context, diagnostics)?;
    lines::require_range(context, &branches)?;
    let lines = lines::chosen(context, &branches)?;
    let mut tags = Vec::new();
    if await_release(context, diagnostics).await? {
        let policy = &context.policy.with_git_tags(&lines.git_tags);
        tags = publish(
            Context { policy, ..context },
            &lines,
            &platforms,
            diagnostics,
        )
        .await
        .tags;
    }
    Ok(Outcome::Published {
        tags,
        dry_run: context.options.dry_run,
    })
}

pub(super) async fn publish(
    context: Context<'_>,
    lines: &Lines,
    platforms: &[Platform],
    diagnostics: &mut Diagnostics,
) -> Published {
    let (floating, pinned): (Vec<OwnImage>, Vec<OwnImage>) =
        context.policy.images().partition(OwnImage::floats);
    for image in &pinned {
        let cause = if image.style == Style::Floating {
            "`floating` asks for none that its releases allow"
        } else {
            "of its style; `floating = [\"minor\"]` in the config asks for them, unless the image has a style of its own"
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

    let force = &context.options.forced_tags();
    let request = |image| Request {
        image,
        lines,
        force,
        platforms,
        audience: context.policy.audience,
    };
    let runs = floating
        .iter()
        .map(|image| converge(context, request(*image)));
    let mut all = Published::default();
    for (published, findings) in join_all(runs).await {
        diagnostics.extend(findings);
        all.tags.extend(published.tags);
        all.unsettled.extend(published.unsettled);
        all.unlisted.extend(published.unlisted);
    }
    if let Force::Tag(name) = force
        && !all.tags.iter().any(|tag| force.covers(tag))
    {
        diagnostics.note(format!(
            "--force names `{name}`, which is no floating tag of this run"
        ));
    }
    all
}
