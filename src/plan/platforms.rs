//! Whether a release has the platforms that its users need.

use super::catalog::Catalog;
use super::{Contents, Failure};
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Platform, Variant, Version};

/// The platforms that `new` lacks: of those that the config requires, or else of those that `old` has.
pub fn lost(
    image: OwnImage,
    new: &Digest,
    old: Option<&Digest>,
    catalog: &Catalog,
) -> Result<Vec<Platform>, Failure> {
    let contents = Contents::of(catalog.snapshot, image.repository);
    let present = || contents.platforms_with_builds(new);
    if let Some(required) = image.platforms() {
        let present = present()?;
        let is_absent = |wanted: &&Platform| !present.iter().any(|one| one.satisfies(wanted));
        return Ok(required.iter().filter(is_absent).cloned().collect());
    }
    let Some(old) = old else {
        return Ok(Vec::new());
    };
    let (present, mut lost) = match (present(), contents.platforms_with_builds(old)) {
        (_, Err(Failure::Missing)) => return Ok(Vec::new()),
        (present, earlier) => (present?, earlier?),
    };
    lost.retain(|old| !present.iter().any(|new| new.same_as(old)));
    Ok(lost)
}

pub fn listed(platforms: &[Platform]) -> String {
    Vec::from_iter(platforms.iter().map(Platform::as_str)).join(", ")
}

/// Compares `release`, which is `version` of `image` in `variant`, with the release before it.
pub fn of_release(
    image: OwnImage,
    release: &ImageRef,
    version: Version,
    variant: Option<&Variant>,
    catalog: &Catalog,
) -> Option<Finding> {
    let releases = catalog.releases(image, variant).ok()?;
    let previous = releases
        .iter()
        .rfind(|other| other.version < version && !image.component.is_withdrawn(other))
        .filter(|_| image.platforms().is_none());
    let old = previous.map(|old| {
        catalog
            .snapshot
            .digest(&ImageRef::tagged(image.repository, &old.tag))
    });
    // Whoever names the release reports it if it cannot be had.
    let new = catalog.snapshot.digest(release).ok()?;
    let old = old.filter(|old| *old != Err(Failure::Missing)).transpose();
    let lost = match old.and_then(|old| lost(image, &new, old.as_ref(), catalog)) {
        Ok(lost) if lost.is_empty() => return None,
        Ok(lost) => listed(&lost),
        Err(failure) => return Some(failure.of_follow_up().finding(release)),
    };
    let why = previous.map_or("`platforms` requires".to_owned(), |old| {
        format!("{old} has")
    });
    let finding = Finding::new(
        Rule::PlatformLost,
        format!("`{release}` lacks {lost}, which {why}"),
    )
    .about(release)
    .with_help(
        "push it again in full; or to drop a platform, list those that stay under `platforms`",
    );
    Some(finding)
}
