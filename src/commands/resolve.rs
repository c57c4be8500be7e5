//! `resolve`: what each of some references is.

use super::{Cause, Context};
use crate::image::ImageRef;
use crate::plan::check;
use crate::report::{Diagnostics, Outcome};

pub async fn run(
    context: Context<'_>,
    texts: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let requirements = &context.options.requirements()?;
    let mut images: Vec<ImageRef> = Vec::new();
    for text in texts {
        images.push(text.parse().map_err(|source| Cause::Name {
            text: text.clone(),
            what: "an image reference",
            source,
        })?);
    }
    let plan = context
        .fetcher
        .run(|snapshot| check::resolve(&images, requirements, context.policy, snapshot))
        .await;
    diagnostics.extend(plan.findings);
    Ok(Outcome::Resolved {
        texts: texts.to_vec(),
        images,
        answers: plan.answers,
    })
}
