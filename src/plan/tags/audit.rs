//! The state of every floating tag, as findings and a table.

use super::publish::{Force, Request, verified_manifest};
use super::survey::{Survey, survey};
use super::{FloatingTag, LineChoice, Lines, TagState, mirrors, withdrawn};
use crate::config::{OwnImage, Policy};
use crate::finding::{Finding, Rule, Severity};
use crate::image::{Channel, ImageRef, TagKind};
use crate::plan::catalog::Catalog;
use crate::plan::{Contents, Failure, Snapshot, platforms};

#[derive(Default)]
pub struct Audit {
    pub tags: Vec<FloatingTag>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

pub fn plan(lines: &Lines, policy: &Policy, snapshot: &Snapshot) -> Audit {
    let catalog = Catalog::new(snapshot);
    let mut audit = Audit::default();
    for image in policy.images() {
        if let Err(failure) = audit.add(image, lines, &catalog) {
            audit.findings.push(failure.finding(image.repository));
        }
    }
    // An audit changes nothing, so it refuses nothing, and `[rules]` alone decides.
    for finding in &mut audit.findings {
        finding.refuses = false;
    }
    audit
}

impl Audit {
    /// Fails if the image's tags cannot be listed.
    fn add(&mut self, image: OwnImage, lines: &Lines, catalog: &Catalog) -> Result<(), Failure> {
        // An audit shows the tags that the image does not keep too.
        let Survey { tags, findings } = survey(image, lines, |_| true, catalog)?;
        self.findings.extend(findings);
        self.findings
            .extend(mirrors::findings(image, lines, catalog));
        self.findings
            .extend(withdrawn::holders(image, lines, &tags, catalog)?);
        if !image.component.is_foreign {
            self.findings.extend(lost_platforms(image, lines, catalog)?);
        }
        // With no config, only the tags themselves show that an image is meant to have any.
        let has_none = image.component.is_unconfigured
            && lines.choice == LineChoice::All
            && !tags.is_empty()
            && tags.iter().all(|tag| tag.state == TagState::Absent);
        if has_none {
            self.notes.push(format!(
                "{} has no floating tags, so none is behind",
                image.repository
            ));
        }
        for mut tag in tags {
            if !image.keeps(tag.channel.kind()) {
                self.findings.extend(lagging(&tag));
            } else if let Some(obstacle) = obstacle(&tag, image, lines, catalog) {
                self.findings.push(tag.not_moved(obstacle));
            } else if !has_none {
                self.findings.extend(fault(&tag));
            }
            if let Some(digest) = tag.digest.as_ref().or(tag.target_digest.as_ref()) {
                match Contents::of(catalog.snapshot, image.repository).platforms(digest) {
                    Ok(platforms) => tag.platforms = Some(platforms),
                    Err(Failure::Missing) => {}
                    Err(failure) => self.findings.push(failure.finding(&tag.image())),
                }
            }
            self.tags.push(tag);
        }
        Ok(())
    }
}

/// Compares the newest release of each line that was asked for with the one before it.
fn lost_platforms(
    image: OwnImage,
    lines: &Lines,
    catalog: &Catalog,
) -> Result<Vec<Finding>, Failure> {
    let mut findings = Vec::new();
    for line in lines.of(image, catalog)?.into_keys() {
        for variant in catalog.variants(image)? {
            if let Some(newest) = catalog.newest(image, &Channel::minor(line, variant.clone()))? {
                let release = ImageRef::tagged(image.repository, &newest.tag);
                findings.extend(platforms::of_release(
                    image,
                    &release,
                    newest.version,
                    variant.as_ref(),
                    catalog,
                ));
            }
        }
    }
    Ok(findings)
}

/// Why `publish` would only warn of `tag`, if it would. One that holds a withdrawn release is never excused.
fn obstacle(
    tag: &FloatingTag,
    image: OwnImage,
    lines: &Lines,
    catalog: &Catalog,
) -> Option<Finding> {
    let is_withdrawn = tag
        .equals
        .as_ref()
        .is_some_and(|equal| image.component.is_withdrawn(equal));
    if !tag.is_incidental || tag.is_right() || tag.state == TagState::Unknown || is_withdrawn {
        return None;
    }
    let request = Request {
        image,
        lines,
        force: &Force::None,
        platforms: &[],
        audience: None,
    };
    let (release, digest) = (tag.target.as_ref()?, tag.target_digest.as_ref()?);
    Some(*verified_manifest(&mut tag.clone(), release, digest, &request, catalog).err()?)
}

fn fault(tag: &FloatingTag) -> Option<Finding> {
    let image = tag.image();
    let finding = match tag.state {
        TagState::Absent => Finding::new(Rule::FloatingAbsent, format!("`{image}` does not exist")),
        TagState::Stale => Finding::new(
            Rule::FloatingStale,
            format!("`{image}` equals {}", tag.equals.as_ref()?),
        ),
        TagState::Diverged => return Some(tag.diverged_finding()),
        _ => return None,
    };
    let help = format!("`tagbuoy publish` puts it on {}", tag.target.as_ref()?);
    Some(finding.about(&image).with_help(help))
}

/// Nobody has said what this tag is meant to follow, and one that equals no release may follow a branch.
fn lagging(tag: &FloatingTag) -> Option<Finding> {
    if tag.state != TagState::Stale || tag.channel.kind() == TagKind::Minor {
        return None;
    }
    let image = tag.image();
    let message = format!(
        "`{image}` equals {}, and {} is out",
        tag.equals.as_ref()?,
        tag.target.as_ref()?
    );
    let help = "with `floating = [\"minor\", \"major\", \"latest\"]` in the config, `tagbuoy publish` moves it";
    Some(
        Finding::new(Rule::FloatingStale, message)
            .about(&image)
            .with_help(help)
            .at_most(Severity::Warning),
    )
}
