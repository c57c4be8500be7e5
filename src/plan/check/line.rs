//! Whether an own image is on its branch's line.

use super::Answer;
use crate::config::{OwnImage, SplitTag};
use crate::finding::{Finding, Rule, Severity};
use crate::image::{Channel, ImageRef, Version};
use crate::plan::catalog::{Catalog, is_unvouched_leap, unreleased};
use crate::plan::{BranchLine, Failure};

/// A finding, by what it is about. One about a branch or an image is said once, not at each place.
pub enum LineFinding {
    AtReference(Finding),
    OfBranch(Finding),
    OfImage(Finding),
}

pub fn judge(
    image: &ImageRef,
    answer: &Answer,
    own: OwnImage,
    branch: BranchLine,
    catalog: &Catalog,
) -> Option<LineFinding> {
    let failure = match compare(image, answer, own, branch, catalog) {
        Ok(finding) => return finding,
        // The lookup has its own finding.
        Err(_) if !answer.exists() => return None,
        Err(failure) => failure,
    };
    let why = match &failure {
        Failure::Missing => "its tag list answered 404",
        Failure::Denied(why) | Failure::Unknown(why) => why,
    };
    let failure = Failure::Unknown(format!("its lines are not known, as {why}"));
    Some(LineFinding::OfImage(failure.finding(&image.repository)))
}

fn compare(
    image: &ImageRef,
    answer: &Answer,
    own: OwnImage,
    branch: BranchLine,
    catalog: &Catalog,
) -> Result<Option<LineFinding>, Failure> {
    let tag = image.tag.as_ref().map_or("", |tag| tag.as_str());
    let SplitTag { base, variant } = own.component.split_variant(tag);
    let named = match own.component.scheme.read_loosely(base) {
        Some(version)
            if (version.suffix.is_empty() || own.component.scheme.exact(base).is_some())
                && !own.component.keeps_tag(tag) =>
        {
            Some(version.line)
        }
        _ => None,
    };
    if named.is_none() && branch == BranchLine::Default {
        return Ok(None);
    }
    let Some(line) = catalog.line_on(own, branch)? else {
        return Ok(None);
    };
    let channel = Channel::minor(line, variant);
    if catalog.newest(own, &channel)?.is_none() {
        return Ok(Some(LineFinding::OfBranch(unreleased(
            own.repository,
            Some(&channel),
        ))));
    }

    let Some(named) = named else { return Ok(None) };
    let is_ahead_on_default = branch == BranchLine::Default && named > line;
    let is_leap = branch == BranchLine::Default
        && is_unvouched_leap(
            Version::first_of(named),
            Version::first_of(line),
            own.component,
        );
    if !answer.exists() || named == line || is_ahead_on_default || is_leap {
        return Ok(None);
    }
    let message = format!("`{tag}` names line {named}, but this branch has {line}");
    let mut finding = Finding::new(Rule::WrongLine, message).about(image);
    if branch == BranchLine::Default {
        finding = finding.at_most(Severity::Warning);
    }
    Ok(Some(LineFinding::AtReference(finding)))
}
