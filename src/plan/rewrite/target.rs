//! What a reference to an own image should be on a branch.

use super::skip::{Skip, SkipReason, refuse_to_drop_suffix};
use crate::config::{OwnImage, SplitTag, Style};
use crate::finding::{Finding, Rule, Severity};
use crate::image::{
    Channel, Digest, ImageRef, Release, Scheme, Version, VersionTag, is_development,
    is_one_off_build, without_v,
};
use crate::plan::catalog::{Catalog, is_unvouched_leap, unreleased};
use crate::plan::{BranchLine, Failure, Goal};

/// Tags that follow the default branch.
const MOVING_TAGS: [&str; 3] = ["latest", "main", "master"];

/// What a reference is to become.
pub struct Target {
    pub image: ImageRef,
    /// The release that it then pulls.
    pub release: Option<Goal>,
    /// The registry has not confirmed it.
    pub is_pending: bool,
}

/// The confirmed reference that `image` should be on `branch`. It may be what it is already.
pub fn on_line(
    image: &ImageRef,
    own: OwnImage,
    branch: BranchLine,
    is_staged: bool,
    catalog: &Catalog,
) -> Result<Target, Skip> {
    let written = written_tag(image);
    let SplitTag { base, variant } = own.component.split_variant(written);
    let scheme = &own.component.scheme;
    if own.component.keeps_tag(written) || own.component.keeps_tag(base) {
        return Err(SkipReason::KeptTag.into());
    }
    // What staging calls its builds means nothing under the promoted name.
    let is_staged_build = is_staged && is_development(base);
    if has_unknown_suffix(base, scheme) && !is_staged_build {
        let reason = if is_development(base) {
            SkipReason::Development
        } else {
            SkipReason::UnknownSuffix
        };
        return Err(reason.into());
    }
    if !is_staged && !moves_even_if_it_exists(base, branch, scheme) {
        match catalog.snapshot.digest(image) {
            Ok(_) => return Err(SkipReason::NamesNoLine.into()),
            Err(Failure::Missing) => {}
            Err(failure) => return Err(Skip::unanswered(&failure, image)),
        }
    }

    refuse_to_drop_suffix(image, base)?;

    let unlisted = |failure| Skip::unanswered(&failure, own.repository);
    let Some(line) = catalog.line_on(own, branch).map_err(unlisted)? else {
        return Err(Skip::Unreleased(unreleased(own.repository, None).into()));
    };
    let channel = Channel::minor(line, variant);
    let Some(release) = catalog.newest(own, &channel).map_err(unlisted)? else {
        return Err(Skip::Unreleased(
            unreleased(own.repository, Some(&channel)).into(),
        ));
    };
    let release = spelled_like(base, release, own, catalog);
    if is_ahead(image, own, branch, catalog) {
        return Err(SkipReason::Ahead.into());
    }

    let now = scheme
        .read_loosely(base)
        .map(|named| Version::first_of(named.line));
    if branch == BranchLine::Default
        && now.is_some_and(|now| is_unvouched_leap(now, release.version, own.component))
    {
        return Err(SkipReason::OtherNumbering.into());
    }
    let pulled = Goal::parse(
        own.component.split_variant(release.tag.as_str()).base,
        scheme,
    );
    let tag = match catalog.tag(own, &channel, Some(&release)) {
        Some(floating) if own.style == Style::Floating => floating,
        _ => release.tag,
    };
    let mut target = ImageRef::tagged(own.repository, &tag);
    let digest = match catalog.snapshot.digest(&target) {
        Ok(digest) => digest,
        Err(Failure::Missing) if own.style == Style::Floating => {
            return Err(Skip::blocked(floating_absent(&target)));
        }
        Err(failure) => return Err(Skip::unanswered(&failure, &target)),
    };
    if own.style == Style::Digest || image.digest.is_some() {
        target.digest = Some(digest);
    }
    Ok(Target {
        image: target,
        release: pulled,
        is_pending: false,
    })
}

/// `release` with or without its `v`, as `written` has it, where the registry has both spellings.
fn spelled_like(written: &str, release: Release, own: OwnImage, catalog: &Catalog) -> Release {
    let Some(named) = VersionTag::parse(written)
        .filter(|named| !named.branch_named && named.has_v != release.has_v())
    else {
        return release;
    };
    let tag = format!(
        "{}{}",
        if named.has_v { "v" } else { "" },
        without_v(release.tag.as_str())
    );
    // Only one spelling of the floating tag is kept up.
    let exists = own.style != Style::Floating
        && catalog
            .snapshot
            .tags(own.repository)
            .is_ok_and(|tags| tags.contains(&tag));
    match tag.parse() {
        Ok(tag) if exists => Release { tag, ..release },
        _ => release,
    }
}

/// Whether `image` exists and names the line that `branch` has.
pub fn is_on_line(image: &ImageRef, own: OwnImage, branch: BranchLine, catalog: &Catalog) -> bool {
    let named = own
        .component
        .scheme
        .read_loosely(written_tag(image))
        .map(|version| version.line);
    let exists = catalog.snapshot.digest(image).is_ok();
    named.is_some() && catalog.line_on(own, branch) == Ok(named) && exists
}

/// Empty for a digest alone.
pub fn written_tag(image: &ImageRef) -> &str {
    match &image.tag {
        Some(tag) => tag.as_str(),
        None if image.digest.is_some() => "",
        None => "latest",
    }
}

/// Whether the tag is of a flavour, such as `-debug`, that `variants` does not list.
fn has_unknown_suffix(base: &str, scheme: &Scheme) -> bool {
    if let Some(version) = scheme.read_loosely(base) {
        return !version.suffix.is_empty()
            && !version.is_prerelease()
            && scheme.exact(base).is_none();
    }
    base.split_once('-')
        .is_some_and(|(start, rest)| MOVING_TAGS.contains(&start) && !is_one_off_build(rest))
}

fn moves_even_if_it_exists(base: &str, branch: BranchLine, scheme: &Scheme) -> bool {
    match scheme.read_loosely(base) {
        Some(version) => version.suffix.is_empty() || scheme.exact(base).is_some(),
        None => MOVING_TAGS.contains(&base) && branch != BranchLine::Default,
    }
}

/// Whether `image` names a version after the newest release, as a release's own commit does.
pub fn is_ahead(image: &ImageRef, own: OwnImage, branch: BranchLine, catalog: &Catalog) -> bool {
    let written = written_tag(image);
    let SplitTag { base, variant } = own.component.split_variant(written);
    let Ok(Some(line)) = catalog.line_on(own, branch) else {
        return false;
    };
    let Ok(Some(newest)) = catalog.newest(own, &Channel::minor(line, variant.clone())) else {
        return false;
    };
    let variant = variant.as_ref();
    let Some(named) = own.component.scheme.read_loosely(base) else {
        let major = base.strip_prefix('v').unwrap_or(base).parse::<u16>();
        return branch == BranchLine::Default
            && major.is_ok_and(|major| u32::from(major) > newest.line().major);
    };
    let version = named.version().unwrap_or(Version::first_of(named.line));
    let is_withdrawn = named.patch.is_some()
        && named.suffix.is_empty()
        && own.component.withdraws(version, written);
    if version <= newest.version || is_withdrawn {
        return false;
    }
    if branch == BranchLine::Default || named.line == newest.line() {
        return true;
    }
    // A later line that has been released is simply the wrong one for this branch.
    let releases = catalog.releases(own, variant).unwrap_or_default();
    releases.iter().all(|release| release.line() < named.line)
}

fn floating_absent(target: &ImageRef) -> Finding {
    let message = format!("`{target}` does not exist, so this image was not rewritten");
    Finding::new(Rule::FloatingAbsent, message)
        .about(target)
        .with_help("run `tagbuoy publish` first, or use `--style patch`")
}

/// A warning if `target` is a floating tag that is not on its newest release, and a refusal if naming
/// it would do harm.
pub fn vet_floating(
    current: &ImageRef,
    target: &ImageRef,
    digest: &Digest,
    own: OwnImage,
    catalog: &Catalog,
) -> Result<Option<Finding>, Skip> {
    let Some(channel) = own.component.minor_channel(written_tag(target)) else {
        return Ok(None);
    };
    let unanswered = |failure| Skip::unanswered(&failure, target);
    let newest = catalog.newest(own, &channel).map_err(unanswered)?;
    let name = ImageRef {
        digest: None,
        ..target.clone()
    };
    let finding = |rule: Rule, state: &str| {
        Finding::new(rule, format!("`{name}` {state}"))
            .about(&name)
            .with_help("run `tagbuoy publish`")
    };

    let Some(equal) = catalog
        .release_with(own, &channel, digest)
        .map_err(unanswered)?
    else {
        let diverged = finding(Rule::FloatingDiverged, "equals no release of its line");
        return Ok(Some(diverged.at_most(Severity::Warning)));
    };
    let is_stale = newest.is_some_and(|newest| newest.version > equal.version);
    let goes_back = own
        .component
        .scheme
        .read_loosely(written_tag(current))
        .is_some_and(|now| now.line == equal.line() && now.version() > Some(equal.version));
    let pins_it = target.digest.is_some();
    if own.component.is_withdrawn(&equal) || (is_stale && (goes_back || pins_it)) {
        let state = format!("still equals {equal}, so this image was not rewritten");
        return Err(Skip::blocked(finding(Rule::FloatingStale, &state)));
    }
    if !is_stale {
        return Ok(None);
    }
    let stale = finding(Rule::FloatingStale, &format!("still equals {equal}"));
    Ok(Some(stale.at_most(Severity::Warning)))
}
