//! The state that one image's floating tags are in.

use std::sync::Arc;

use super::{FloatingTag, Lines, Progress, TagState, unbuilt};
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Channel, ImageRef, Line, Release};
use crate::plan::Failure;
use crate::plan::catalog::{Catalog, unreleased};

pub struct Survey {
    pub tags: Vec<FloatingTag>,
    pub findings: Vec<Finding>,
}

/// Fails if the image's tags cannot be listed.
pub fn survey(image: OwnImage, lines: &Lines, catalog: &Catalog) -> Result<Survey, Failure> {
    let chosen = lines.of(image, catalog)?;
    let mut survey = Survey {
        tags: Vec::new(),
        findings: unbuilt::findings(image, &chosen, lines, catalog),
    };
    if chosen.is_empty() && lines.is_open_ended() {
        survey.findings.push(unreleased(image.repository, None));
    }
    for (line, branch) in chosen {
        for channel in channels_of(line, image, catalog)? {
            survey.inspect(image, channel, branch.clone(), catalog)?;
        }
    }
    Ok(survey)
}

/// A variant need not be built for every image and line, so only those with a release count.
fn channels_of(line: Line, image: OwnImage, catalog: &Catalog) -> Result<Vec<Channel>, Failure> {
    let mut channels = Vec::new();
    for variant in image.component.variants() {
        let channel = Channel::minor(line, variant.cloned());
        if catalog.newest(image, &channel)?.is_some() {
            channels.push(channel);
        }
    }
    if channels.is_empty() {
        channels.push(Channel::minor(line, None));
    }
    Ok(channels)
}

impl Survey {
    fn inspect(
        &mut self,
        image: OwnImage,
        channel: Channel,
        branch: Option<Arc<str>>,
        catalog: &Catalog,
    ) -> Result<(), Failure> {
        let target = catalog.newest(image, &channel)?;
        let releases = catalog.releases(image.repository, channel.variant.as_ref())?;
        let Some(tag) = channel.tag(target.as_ref().or(releases.last())) else {
            return Ok(());
        };
        let mut floating = FloatingTag {
            repository: image.repository.clone(),
            tag,
            channel,
            branch,
            state: TagState::Unreleased,
            digest: None,
            equals: None,
            target: target.clone(),
            target_digest: None,
            platforms: None,
            progress: Progress::NotPlanned,
        };
        match target {
            None => self
                .findings
                .push(unreleased(image.repository, Some(&floating.channel))),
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
        Ok(())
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
                return Err(Failure::Unknown(format!(
                    "the release {target} is listed, but its manifest is not served"
                )));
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
