//! Releases that git has and the registry lacks.

use std::collections::BTreeSet;

use super::Lines;
use super::lines::ChosenLines;
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Exact, Line};
use crate::plan::Snapshot;
use crate::plan::catalog::{Catalog, has_version};
use crate::text::counted;

/// These warnings alone, for images that get no floating tags.
pub fn unbuilt_releases(images: &[OwnImage], lines: &Lines, snapshot: &Snapshot) -> Vec<Finding> {
    let catalog = Catalog::new(snapshot);
    let mut all = Vec::new();
    for image in images {
        if let Ok(chosen) = lines.of(*image, &catalog) {
            all.extend(findings(*image, &chosen, lines, &catalog));
        }
    }
    all
}

/// The git tags with no image, on each chosen line and on the next.
pub(super) fn findings(
    image: OwnImage,
    chosen: &ChosenLines,
    lines: &Lines,
    catalog: &Catalog,
) -> Vec<Finding> {
    let OwnImage {
        repository,
        component,
        ..
    } = image;
    let built = catalog.releases(image, None).unwrap_or_default();
    let mut watched: BTreeSet<Line> = chosen.keys().copied().collect();
    if let Ok(Some(last)) = catalog.greatest(image) {
        let next = Line::new(last.line().major, last.line().minor.saturating_add(1));
        if lines.is_open_ended() && component.supports(next) {
            watched.insert(next);
        }
    }
    let mut findings = Vec::new();
    for line in watched {
        // What came before a line's first image may have gone to another registry.
        let first = built.iter().find(|release| release.line() == line);
        let is_unbuilt = |tag: &&Exact| {
            tag.is_stable()
                && tag.line() == line
                && first.is_none_or(|first| tag.version > first.version)
                && !has_version(&built, tag.version)
                && !component.withdraws(tag.version, "")
        };
        let unbuilt: Vec<&Exact> = component.tagged.iter().filter(is_unbuilt).collect();
        let Some((newest, earlier)) = unbuilt.split_last() else {
            continue;
        };
        let is_it = |tag: &&String| component.version_of_git_tag(tag).as_ref() == Some(*newest);
        let name = lines
            .git_tags
            .iter()
            .find(is_it)
            .map_or(newest.as_str(), String::as_str);
        let mut message = format!("git has the tag {name}, but `{repository}` has no such image");
        if !earlier.is_empty() {
            message += &format!(", nor one for {}", counted(earlier.len(), "earlier tag"));
        }
        let help = "look at that release's build; `--expect` with `--wait` waits for one that is still running, \
                    and `skip-releases` gives one up";
        findings.push(
            Finding::new(Rule::UnbuiltRelease, message)
                .about(repository)
                .with_help(help),
        );
    }
    findings
}
