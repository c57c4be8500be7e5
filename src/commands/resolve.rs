//! `resolve`: what each of some references is.

use super::{Cause, Context, parse_names};
use crate::image::ImageRef;
use crate::plan::check;
use crate::report::{Diagnostics, Outcome};

pub async fn run(
    context: Context<'_>,
    texts: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Cause> {
    let requirements = &context.options.requirements()?;
    let images: Vec<ImageRef> = parse_names(texts, "an image reference")?;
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
