//! `--pending`: own images against a release that is on its way.

use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{ImageRef, TagKind, Version};
use crate::plan::catalog::Catalog;
use crate::plan::tags::expect::Expected;
use crate::plan::{BranchLine, Standing};

/// The versions that own images may name before they are pushed.
#[derive(Clone, Debug)]
pub enum Pending {
    Version(Expected),
    /// Any immediate successor of the newest release.
    Next,
}

impl Pending {
    /// Whether `image`, which is missing, names such a version or the floating tag that it will bring.
    pub fn covers(
        &self,
        image: &ImageRef,
        own: OwnImage,
        branch: Option<BranchLine>,
        catalog: &Catalog,
    ) -> bool {
        // Nobody knows a digest before the push.
        let (Some(tag), None) = (&image.tag, &image.digest) else {
            return false;
        };
        let base = own.component.split_variant(tag.as_str()).base;
        let Some(named) = own.component.scheme.read(base) else {
            return false;
        };
        if branch.is_some_and(|branch| !branch.fits(named.line)) {
            return false;
        }
        let is_floating =
            named.is_floating() && named.suffix.is_empty() && own.keeps(TagKind::Minor);
        match self {
            Self::Version(release) if !release.covers(own.component) => false,
            Self::Version(release) => match release.goal.standing(tag.as_str(), own.component) {
                Standing::Exact => true,
                Standing::Floating => is_floating,
                _ => false,
            },
            Self::Next => match own.component.scheme.exact(base) {
                Some(exact) => is_next(exact.version, own, branch, catalog),
                None => is_floating && is_next(Version::first_of(named.line), own, branch, catalog),
            },
        }
    }
}

fn is_next(version: Version, own: OwnImage, branch: Option<BranchLine>, catalog: &Catalog) -> bool {
    let (Ok(releases), Ok(greatest)) = (catalog.releases(own, None), catalog.greatest(own)) else {
        return false;
    };
    let on_line = releases
        .iter()
        .rfind(|release| release.line() == version.line);
    let Some(newest) = greatest.map(|release| release.version) else {
        // The first release may have any number.
        return true;
    };
    if let Some(last) = on_line {
        let may_patch = branch != Some(BranchLine::Default) || last.version == newest;
        let is_rebuild = version.patch == last.version.patch && version.build > last.version.build;
        return may_patch
            && (is_rebuild || version.patch.checked_sub(1) == Some(last.version.patch));
    }
    let (line, last) = (version.line, newest.line);
    let is_next_minor = line.major == last.major && line.minor.checked_sub(1) == Some(last.minor);
    let is_next_major = line.major.checked_sub(1) == Some(last.major);
    if newest.is_dated() {
        // A calendar skips the months that had no release.
        return version.patch <= 1 && line > last && (line.major == last.major || is_next_major);
    }
    version.patch == 0 && (is_next_minor || (is_next_major && line.minor == 0))
}

pub fn pending(image: &ImageRef) -> Finding {
    Finding::new(Rule::Pending, format!("`{image}` is not pushed yet"))
        .about(image)
        .with_help("`tagbuoy check --expect VERSION` verifies it once it is")
}
