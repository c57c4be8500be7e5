//! Floating tags that still serve a withdrawn release.

use std::collections::BTreeMap;

use super::{FloatingTag, Lines, TagState};
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Channel, ImageRef, Track};
use crate::plan::Failure;
use crate::plan::catalog::Catalog;

/// A finding for each such tag, whether or not `image` keeps it. Those of `surveyed` that are to
/// be moved are left out.
pub fn holders(
    image: OwnImage,
    lines: &Lines,
    surveyed: &[FloatingTag],
    catalog: &Catalog,
) -> Result<Vec<Finding>, Failure> {
    if !image.component.has_withdrawn() {
        return Ok(Vec::new());
    }
    let listed = catalog.snapshot.tags(image.repository)?;
    let mut suspects = BTreeMap::new();
    for variant in catalog.variants(image)? {
        for release in catalog.releases(image, variant.as_ref())?.iter() {
            let line = release.line();
            if !image.component.is_withdrawn(release) || !lines.admits(line, image, catalog)? {
                continue;
            }
            let aliases = image.component.aliases().cloned().map(Track::Alias);
            for track in
                aliases.chain([Track::Minor(line), Track::Major(line.major), Track::Latest])
            {
                let channel = Channel {
                    track,
                    variant: variant.clone(),
                };
                let tag = catalog.tag(image, &channel, Some(release));
                suspects.extend(
                    tag.filter(|tag| listed.contains(tag.as_str()))
                        .map(|tag| (tag, channel)),
                );
            }
        }
    }
    for tag in surveyed {
        if tag.state == TagState::Stale && image.keeps(tag.channel.kind()) {
            suspects.remove(&tag.tag);
        }
    }
    let mut findings = Vec::new();
    for (tag, channel) in suspects {
        let name = ImageRef::tagged(image.repository, &tag);
        let held = catalog
            .snapshot
            .digest(&name)
            .and_then(|digest| catalog.withdrawn_with(image, &channel, &digest));
        match held {
            Ok(None) | Err(Failure::Missing) => {}
            Ok(Some(release)) => findings.push(
                Finding::new(Rule::FloatingStale, format!("`{name}` equals {release}, which is withdrawn"))
                    .about(&name)
                    .with_help("`tagbuoy publish` has no other release to move it to, or does not keep it; push a new patch, or delete the tag"),
            ),
            Err(failure) => findings.push(failure.finding(&name)),
        }
    }
    Ok(findings)
}
