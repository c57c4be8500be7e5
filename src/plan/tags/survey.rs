//! The state that one image's floating tags are in.

use super::channels;
use super::{FloatingTag, Lines, TagState, unbuilt};
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Channel, ImageRef, Release, TagKind, Track};
use crate::plan::Failure;
use crate::plan::catalog::{Catalog, unreleased};

#[derive(Default)]
pub struct Survey {
    pub tags: Vec<FloatingTag>,
    pub findings: Vec<Finding>,
}

/// Looks at the tags of each kind that `is_wanted`. Fails if the image's tags cannot be listed.
pub fn survey(
    image: OwnImage,
    lines: &Lines,
    is_wanted: impl Fn(TagKind) -> bool,
    catalog: &Catalog,
) -> Result<Survey, Failure> {
    let chosen = lines.of(image, catalog)?;
    let mut survey = Survey {
        tags: Vec::new(),
        findings: unbuilt::findings(image, &chosen, lines, catalog),
    };
    if chosen.is_empty() && lines.is_open_ended() {
        survey.findings.push(unreleased(image.repository, None));
    }
    for name in image.component.aliases() {
        let channel = Channel {
            track: Track::Alias(name.clone()),
            variant: None,
        };
        if lines.is_open_ended() && channels::of_track(&channel.track, image, catalog)?.is_empty() {
            survey
                .findings
                .push(unreleased(image.repository, Some(&channel)));
        }
    }
    for mut slot in channels::slots(image, &chosen, lines, catalog)? {
        if is_wanted(slot.channel.kind()) {
            slot.branch = chosen.get(&slot.line).cloned().flatten();
            survey.inspect(image, slot, catalog);
        }
    }

    Ok(survey)
}

impl Survey {
    fn inspect(&mut self, image: OwnImage, mut floating: FloatingTag, catalog: &Catalog) {
        match floating.target.clone() {
            None => {
                let listed = catalog.snapshot.tags(image.repository).unwrap_or_default();
                // One that exists with every release withdrawn is reported as that.
                if !(listed.contains(floating.tag.as_str()) && image.component.has_withdrawn()) {
                    self.findings
                        .push(unreleased(image.repository, Some(&floating.channel)));
                }
            }
            Some(target) => {
                floating.state = self
                    .compare(&mut floating, &target, image, catalog)
                    .unwrap_or_else(|failure| {
                        self.findings
                            .push(failure.finding(&floating.image()).refusing());
                        TagState::Unknown
                    });
            }
        }
        self.tags.push(floating);
    }

    /// Fills in the digests, and says how the tag stands to `target`.
    fn compare(
        &mut self,
        floating: &mut FloatingTag,
        target: &Release,
        image: OwnImage,
        catalog: &Catalog,
    ) -> Result<TagState, Failure> {
        let now = catalog.snapshot.digest(&floating.image());
        let wanted = match catalog
            .snapshot
            .digest(&ImageRef::tagged(image.repository, &target.tag))
        {
            Err(Failure::Missing) => {
                let why = format!("the release {target} is listed, but its manifest is not served");
                if !floating.is_incidental {
                    return Err(Failure::Unknown(why));
                }
                let finding = Finding::new(Rule::Broken, why).about(&floating.image());
                self.findings.push(floating.not_moved(finding));
                return Ok(TagState::Unknown);
            }
            answer => answer?,
        };
        floating.target_digest = Some(wanted.clone());
        let now = match now {
            Err(Failure::Missing) => return Ok(TagState::Absent),
            answer => answer?,
        };
        floating.digest = Some(now.clone());
        if now == wanted {
            floating.equals = Some(target.clone());
            return Ok(TagState::Current);
        }

        let Some(equal) = catalog.release_with(image, &floating.channel, &now)? else {
            return Ok(TagState::Diverged);
        };
        floating.equals = Some(equal.clone());
        if equal.version <= target.version || image.component.is_withdrawn(&equal) {
            return Ok(TagState::Stale);
        }
        if !image
            .component
            .admits(&floating.channel.track, equal.version)
            || image.component.lockstep_peers().is_empty()
        {
            return Ok(TagState::Diverged);
        }
        // Only lockstep leaves a release ahead of the target, and a tag never moves back for that.
        let name = floating.image();
        let message =
            format!("`{name}` equals {equal}, ahead of {target}, the newest that all images have");
        self.findings.push(
            Finding::new(Rule::LockstepAhead, message)
                .about(&name)
                .with_help("it stays; push the missing release of the other images"),
        );
        floating.target_digest = Some(now);
        Ok(TagState::Current)
    }
}
