//! What one reference should become, and the edits that spell it.

use crate::config::Style;
use crate::extract::Occurrence;
use crate::finding::{Finding, Rule, Severity};
use crate::image::{Digest, ImageRef, Layout, Release, Repository, VersionTag};
use crate::plan::catalog::{Catalog, unreleased};
use crate::plan::tags::floating::release_with;
use crate::plan::{BranchLine, Failure};
use crate::source::{Edit, Traced};

const MOVING_TAGS: [&str; 3] = ["latest", "main", "master"];

/// Why a reference stays as it is.
pub enum Stay {
    /// On purpose, for this reason.
    Left(&'static str),
    /// Its line has no release yet.
    Waiting(Box<Finding>),
    /// Its target is not confirmed, which holds back all edits of the image.
    Blocked(Box<Finding>),
}

fn blocked(failure: &Failure, subject: &impl std::fmt::Display) -> Stay {
    Stay::Blocked(failure.finding(subject).into())
}

/// The confirmed reference that an own image should be on `branch`. It may be what it is already.
pub fn on_line(
    image: &ImageRef,
    style: Style,
    branch: &BranchLine,
    catalog: &Catalog,
) -> Result<ImageRef, Stay> {
    let Catalog {
        policy, snapshot, ..
    } = catalog;
    let repository = &image.repository;
    let written = if image.tag.is_none() && image.digest.is_some() {
        ""
    } else {
        image.tag.as_ref().map_or("latest", |tag| tag.as_str())
    };
    let (base, variant) = policy.split_variant(written);
    let version = VersionTag::parse(base);
    let has_suffix = match version {
        Some(version) => !version.suffix.is_empty() && !version.is_prerelease(),
        None => base.split_once('-').is_some_and(|(start, rest)| {
            MOVING_TAGS.contains(&start) && !crate::image::is_one_off_build(rest)
        }),
    };
    if policy.file.keep_tags.matches(written) || policy.file.keep_tags.matches(base) {
        return Err(Stay::Left("`keep-tags` names this tag"));
    } else if has_suffix {
        return Err(Stay::Left("its suffix is not in `variants`"));
    }
    let always_moves = version.map_or(
        MOVING_TAGS.contains(&base) && matches!(branch, BranchLine::Release(_)),
        |version| version.suffix.is_empty(),
    );
    match (!always_moves).then(|| snapshot.digest(image)) {
        Some(Ok(_)) => return Err(Stay::Left("it exists and names no line")),
        Some(Err(failure)) if failure != Failure::Missing => return Err(blocked(&failure, image)),
        _ => {}
    }
    let unlisted = |failure: Failure| blocked(&failure, repository);
    let line = catalog.line_on(branch, repository).map_err(unlisted)?;
    let release = line
        .map(|line| catalog.newest(repository, line, variant))
        .transpose()
        .map_err(unlisted)?
        .flatten();
    let release =
        release.ok_or_else(|| Stay::Waiting(unreleased(repository, line, variant).into()))?;
    let major = base
        .strip_prefix('v')
        .unwrap_or(base)
        .parse::<u16>()
        .ok()
        .map(u32::from);
    let is_next_major =
        *branch == BranchLine::Default && major.is_some_and(|major| major > release.line.major);
    if is_next_major
        || version
            .is_some_and(|version| is_ahead(image, &version, &release, style, branch, catalog))
    {
        return Err(Stay::Left(
            "it is ahead of the newest release, and is never moved back",
        ));
    }
    let target = ImageRef::tagged(
        repository,
        if style == Style::Floating {
            &release.floating
        } else {
            &release.tag
        },
    );
    match snapshot.digest(&target) {
        Ok(digest) => Ok(ImageRef {
            digest: Some(digest).filter(|_| style == Style::Digest || image.digest.is_some()),
            ..target
        }),
        Err(Failure::Missing) if style == Style::Floating => {
            let finding = Finding::new(
                Rule::FloatingAbsent,
                format!("`{target}` does not exist, so this image was not rewritten"),
            )
            .about(&target);
            Err(Stay::Blocked(
                finding
                    .with_help("run `tagbuoy publish` first, or use `--style patch`")
                    .into(),
            ))
        }
        Err(failure) => Err(blocked(&failure, &target)),
    }
}

/// A warning if the floating tag `target` is not on its newest release, and a refusal if naming it would do harm.
pub fn doubt(
    current: &ImageRef,
    target: &ImageRef,
    digest: &Digest,
    catalog: &Catalog,
) -> Result<Option<Finding>, Stay> {
    fn version(image: &ImageRef) -> Option<VersionTag<'_>> {
        VersionTag::parse(image.tag.as_ref()?.as_str())
    }
    let Some(floating) = version(target).filter(VersionTag::is_floating) else {
        return Ok(None);
    };
    let (repository, unread) = (&target.repository, |failure: Failure| {
        blocked(&failure, target)
    });
    let newest = catalog
        .newest(repository, floating.line, floating.suffix)
        .map_err(unread)?;
    let equal = release_with(digest, repository, floating.line, floating.suffix, catalog)
        .map_err(unread)?;
    let name = ImageRef {
        digest: None,
        ..target.clone()
    };
    let finding = |rule: Rule, state: String| {
        Finding::new(rule, format!("`{name}` {state}"))
            .about(&name)
            .with_help("run `tagbuoy publish`")
    };
    let Some(equal) = equal else {
        return Ok(Some(
            finding(
                Rule::FloatingDiverged,
                "equals no release of its line".into(),
            )
            .at_most(Severity::Warning),
        ));
    };
    let goes_back =
        version(current).is_some_and(|now| now.line == equal.line && now.patch > Some(equal.patch));
    let is_stale = newest.is_some_and(|newest| newest.patch > equal.patch);
    if catalog.policy.is_withdrawn(&equal) || (is_stale && (goes_back || target.digest.is_some())) {
        let state = format!(
            "still equals {}, so this image was not rewritten",
            equal.tag
        );
        return Err(Stay::Blocked(finding(Rule::FloatingStale, state).into()));
    }
    Ok(is_stale.then(|| {
        finding(Rule::FloatingStale, format!("still equals {}", equal.tag))
            .at_most(Severity::Warning)
    }))
}

fn is_ahead(
    image: &ImageRef,
    version: &VersionTag,
    newest: &Release,
    style: Style,
    branch: &BranchLine,
    catalog: &Catalog,
) -> bool {
    let is_withdrawn = Release::parse(
        image.tag.as_ref().map_or("", |tag| tag.as_str()),
        VersionTag::parse(newest.tag.as_str()).map_or("", |tag| tag.suffix),
    )
    .is_some_and(|release| catalog.policy.is_withdrawn(&release));
    let is_later = (version.line, version.patch.unwrap_or(0)) > newest.number() && !is_withdrawn;
    // On a release branch only lockstep, or a tag list that lags, leaves a real patch ahead.
    is_later
        && (*branch == BranchLine::Default
            || (version.line == newest.line
                && style != Style::Floating
                && catalog.snapshot.digest(image).is_ok()))
}

/// The edits that make `found` read as `target`; none if it does already.
pub fn edits(found: &Occurrence, current: &ImageRef, target: &ImageRef) -> Result<Vec<Edit>, Stay> {
    let spelling = &found.spelling;
    let layout = Layout::of(spelling.as_str());
    let fixed = || {
        Stay::Left(match found.app_version() {
            Some(_) => "`appVersion` in Chart.yaml supplies the tag; change it there",
            None => "a template or a kustomization's selector depends on how it is spelled",
        })
    };
    let mut edits = Vec::new();
    if target.repository != current.repository {
        let edit = rename(spelling, &layout, &target.repository).filter(|_| !found.is_selected);
        edits.push(edit.ok_or(Stay::Left(
            "a kustomization or template depends on this name; move it by hand",
        ))?);
    }
    let mut appended = String::new();
    match (
        target
            .digest
            .as_ref()
            .filter(|_| target.digest != current.digest),
        layout.digest,
        found.spare_digest(),
    ) {
        (None, ..) => {}
        (Some(digest), Some(range), _) => {
            edits.push(spelling.replace(range, digest.as_str()).ok_or_else(fixed)?)
        }
        (Some(digest), None, Some(spot)) => edits.push(Edit {
            spot: spot.clone(),
            text: digest.to_string(),
            quoted: false,
        }),
        (Some(digest), None, None) => appended = format!("@{digest}"),
    }
    let misreads = found
        .number()
        .is_some_and(|number| number.read_back.as_ref() != Some(&number.written));
    if let Some(tag) = target
        .tag
        .as_ref()
        .filter(|_| target.tag != current.tag || !appended.is_empty() || misreads)
    {
        let edit = match layout.tag {
            _ if found.app_version().is_some() => None,
            Some(range) => spelling.replace(range, &format!("{tag}{appended}")),
            None => spelling
                .replace(
                    layout.name.end..layout.name.end,
                    &format!(":{tag}{appended}"),
                )
                .filter(|_| !found.is_split),
        };
        edits.push(edit.ok_or_else(fixed)?);
    }
    edits.sort();
    Ok(edits)
}

/// Changes as few leading segments as will do, since a host may have a key of its own.
fn rename(spelling: &Traced, layout: &Layout, new: &Repository) -> Option<Edit> {
    let old = &spelling.as_str()[layout.name.clone()];
    let mut cuts = old.match_indices('/').map(|(at, _)| at).chain([old.len()]);
    cuts.find_map(|cut| spelling.replace(0..cut, new.as_str().strip_suffix(&old[cut..])?))
}
