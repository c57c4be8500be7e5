//! Which floating tags to write, and which moves to refuse.

use super::survey::survey;
use super::{FloatingTag, Lines, Progress, TagState, withdrawn};
use crate::config::{Audience, OwnImage};
use crate::extract::ReferenceKind;
use crate::finding::{Finding, Rule, Severity};
use crate::image::{Digest, ImageRef, Manifest, Platform, Release, TagKind, without_v};
use crate::plan::catalog::{Catalog, is_unvouched_leap};
use crate::plan::{Contents, Failure, Requirements, Snapshot, platforms, strangers};

/// The tags that may move although they diverged or would lose a platform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Force {
    None,
    /// Those of the lines that were named.
    MinorTags,
    /// A tag, with or without its repository.
    Tag(String),
}

impl Force {
    pub fn covers(&self, floating: &FloatingTag) -> bool {
        match self {
            Self::None => false,
            Self::MinorTags => floating.channel.kind() == TagKind::Minor,
            Self::Tag(name) if name.contains(':') => name.parse() == Ok(floating.image()),
            Self::Tag(name) => without_v(name) == without_v(floating.tag.as_str()),
        }
    }
}

pub struct Request<'a> {
    pub image: OwnImage<'a>,
    pub lines: &'a Lines,
    pub force: &'a Force,
    /// Platforms that a source must have.
    pub platforms: &'a [Platform],
    pub audience: Option<Audience>,
}

#[derive(Default)]
pub struct Plan {
    pub tags: Vec<FloatingTag>,
    pub findings: Vec<Finding>,
    pub writes: Vec<Write>,
}

/// The only kind of write there is: a release's verified bytes under a floating tag.
pub struct Write {
    pub tag: FloatingTag,
    pub release: Release,
    pub manifest: Manifest,
}

/// Fails if the image's tags cannot be listed.
pub fn plan(request: &Request, snapshot: &Snapshot) -> Result<Plan, Failure> {
    let is_kept = |kind| request.image.keeps(kind);
    let catalog = Catalog::new(snapshot);
    let survey = survey(request.image, request.lines, is_kept, &catalog)?;
    let mut plan = Plan {
        findings: survey.findings,
        ..Plan::default()
    };
    // Neither of these is made worse by a move, so they stop none.
    let mut warnings = withdrawn::holders(request.image, request.lines, &survey.tags, &catalog)?;
    let newest = survey.tags.iter().rfind(|tag| tag.target_digest.is_some());
    if let Some(release) = newest.and_then(|tag| tag.target.as_ref()) {
        let release = ImageRef::tagged(request.image.repository, &release.tag);
        warnings.extend(strangers::login_required(
            &release,
            request.audience,
            snapshot,
        ));
    }
    plan.findings.extend(
        warnings
            .into_iter()
            .map(|one| one.at_most(Severity::Warning)),
    );
    for mut tag in survey.tags {
        let needs_write = matches!(
            tag.state,
            TagState::Absent | TagState::Stale | TagState::Diverged
        );
        if needs_write
            && let Some(release) = tag.target.clone()
            && let Some(digest) = tag.target_digest.clone()
        {
            match verified_manifest(&mut tag, &release, &digest, request, &catalog) {
                Ok(manifest) => {
                    tag.progress = Progress::Planned;
                    plan.writes.push(Write {
                        tag: tag.clone(),
                        release,
                        manifest,
                    });
                }
                Err(finding) => plan.findings.push(tag.not_moved(*finding)),
            }
        }
        plan.tags.push(tag);
    }
    Ok(plan)
}

/// The bytes of `release`, if putting `tag` on them does no harm. Notes their platforms in `tag`.
pub(super) fn verified_manifest(
    tag: &mut FloatingTag,
    release: &Release,
    digest: &Digest,
    request: &Request,
    catalog: &Catalog,
) -> Result<Manifest, Box<Finding>> {
    let is_forced = request.force.covers(tag);
    if tag.state == TagState::Diverged && !is_forced {
        return Err(tag.diverged_finding().into());
    }
    if !is_forced && is_leap(tag, release, request.image, catalog) {
        let message = format!(
            "`{}` was not put on {release}: no git tag shows that to be newer than the releases with no year",
            tag.image()
        );
        let help = format!(
            "fetch the git tags, or cap it under [aliases], or run {}",
            tag.force_command()
        );
        return Err(Finding::new(Rule::RefusedChange, message)
            .about(&tag.image())
            .with_help(help)
            .into());
    }
    let (snapshot, repository) = (catalog.snapshot, request.image.repository);
    let name = tag.image();
    let source = ImageRef::tagged(repository, &release.tag);
    let unread = |failure: Failure| failure.finding(&source);

    let contents = Contents::of(snapshot, repository);
    let requirements = Requirements {
        deep: true,
        platforms: request.platforms.to_vec(),
    };
    let defect = contents.defect(digest, ReferenceKind::Image, &requirements);
    let lost = match is_forced {
        true => Ok(Vec::new()),
        false => platforms::lost(request.image, digest, tag.digest.as_ref(), catalog),
    };

    if let Some(defect) = defect.map_err(unread)? {
        let finding = Finding::new(
            Rule::Broken,
            format!("`{name}` was not put on {release}: {defect}"),
        )
        .about(&source)
        .with_help("push that release again in full, or add it to `skip-releases`");
        return Err(finding.into());
    }
    tag.platforms = Some(contents.platforms(digest).map_err(unread)?);
    let lost = lost.map_err(|failure| failure.finding(&name))?;
    if !lost.is_empty() {
        let verb = if request.image.platforms().is_some() {
            "lack"
        } else {
            "lose"
        };
        let message = format!(
            "`{name}` would {verb} {} on {release}",
            platforms::listed(&lost)
        );
        let help = format!(
            "if that is meant, list the platforms that stay under `platforms`, or run {}",
            tag.force_command()
        );
        return Err(Finding::new(Rule::PlatformLost, message)
            .about(&name)
            .with_help(help)
            .into());
    }
    Ok(snapshot.manifest(repository, digest).map_err(unread)?)
}

/// Whether `tag` spans majors, and would go to a year from an ordinary release or from nothing.
fn is_leap(tag: &FloatingTag, release: &Release, image: OwnImage, catalog: &Catalog) -> bool {
    if !matches!(tag.channel.kind(), TagKind::Latest | TagKind::Alias)
        || !release.version.is_dated()
    {
        return false;
    }
    let releases = catalog
        .releases(image, tag.channel.variant.as_ref())
        .unwrap_or_default();
    let admitted = releases
        .iter()
        .find(|first| image.component.admits(&tag.channel.track, first.version));
    let from = tag.equals.as_ref().or(admitted);
    from.is_some_and(|from| is_unvouched_leap(from.version, release.version, image.component))
}
