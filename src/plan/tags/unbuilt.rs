//! Releases that git has and the registry lacks.

use super::Lines;
use super::lines::ChosenLines;
use crate::config::OwnImage;
use crate::finding::{Finding, Rule};
use crate::image::{Line, Release};
use crate::plan::Snapshot;
use crate::plan::catalog::Catalog;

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

/// Git tags that are newer than the newest image of a chosen line, or than every image.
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
    let built = catalog.releases(repository, None).unwrap_or_default();
    let tagged: Vec<Release> = lines
        .git_tags
        .iter()
        .filter_map(|tag| component.release_of_git_tag(tag))
        .filter(|release| !component.is_withdrawn(release))
        .collect();

    let mut watched: Vec<Line> = chosen.keys().copied().collect();
    if let Some(last) = built.last() {
        let next = Line {
            minor: last.line().minor + 1,
            ..last.line()
        };
        if lines.is_open_ended() && component.supports(next) {
            watched.push(next);
        }
    }

    let mut findings = Vec::new();
    for line in watched {
        let Some(newest) = tagged.iter().filter(|tag| tag.line() == line).max() else {
            continue;
        };
        if built
            .iter()
            .any(|release| release.line() == line && release.version >= newest.version)
        {
            continue;
        }
        let message = format!("git has the tag {newest}, but `{repository}` has no such image");
        let help = "look at that release's build; `--expect` with `--wait` waits for one that is still running";
        findings.push(
            Finding::new(Rule::UnbuiltRelease, message)
                .about(repository)
                .with_help(help),
        );
    }
    findings
}
