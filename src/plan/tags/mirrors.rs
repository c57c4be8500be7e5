//! Whether a mirror holds the same releases as its image.

use std::collections::{BTreeMap, BTreeSet};

use super::Lines;
use crate::config::OwnImage;
use crate::finding::{Finding, Rule, Severity};
use crate::image::{ImageRef, Line, Release, Repository, Variant, Version};
use crate::plan::Failure;
use crate::plan::catalog::Catalog;

/// Over the lines that either of the two has in this run.
pub fn findings(mirror: OwnImage, lines: &Lines, catalog: &Catalog) -> Vec<Finding> {
    let Some(repository) = mirror.mirror_of else {
        return Vec::new();
    };
    let source = OwnImage {
        repository,
        ..mirror
    };
    compare(source, mirror, lines, catalog)
        .unwrap_or_else(|failure| vec![failure.finding(repository)])
}

fn compare(
    source: OwnImage,
    mirror: OwnImage,
    run: &Lines,
    catalog: &Catalog,
) -> Result<Vec<Finding>, Failure> {
    let lines = &run
        .of(source, catalog)?
        .into_keys()
        .chain(run.of(mirror, catalog)?.into_keys())
        .collect();
    let variants: BTreeSet<_> = catalog
        .variants(source)?
        .into_iter()
        .chain(catalog.variants(mirror)?)
        .collect();
    let mut findings = Vec::new();
    for variant in variants {
        let ours = wanted(source, variant.as_ref(), lines, catalog)?;
        let theirs = wanted(mirror, variant.as_ref(), lines, catalog)?;
        let versions: BTreeSet<&Version> = ours.keys().chain(theirs.keys()).collect();
        for version in &versions {
            let is_superseded = versions
                .iter()
                .any(|other| other.line == version.line && other > version);
            // Files name the newest patch, so an older one that is absent hurts few.
            let worst = if is_superseded {
                Severity::Warning
            } else {
                Severity::Error
            };
            let at = |image: OwnImage, release: &Release| {
                ImageRef::tagged(image.repository, &release.tag)
            };
            findings.extend(match (ours.get(version), theirs.get(version)) {
                (Some(a), Some(b)) => unequal(&at(source, a), &at(mirror, b), catalog),
                (Some(a), None) => Some(absent(&at(source, a), mirror.repository).at_most(worst)),
                (None, Some(b)) => Some(absent(&at(mirror, b), source.repository).at_most(worst)),
                (None, None) => None,
            });
        }
    }
    Ok(findings)
}

fn wanted(
    image: OwnImage,
    variant: Option<&Variant>,
    lines: &BTreeSet<Line>,
    catalog: &Catalog,
) -> Result<BTreeMap<Version, Release>, Failure> {
    let releases = catalog.releases(image, variant)?;
    let counts = |release: &&Release| {
        lines.contains(&release.line()) && !image.component.is_withdrawn(release)
    };
    Ok(releases
        .iter()
        .filter(counts)
        .map(|release| (release.version, release.clone()))
        .collect())
}

fn absent(present: &ImageRef, repository: &Repository) -> Finding {
    let copy = present.renamed(repository.clone());
    Finding::new(
        Rule::MirrorDiffers,
        format!("`{copy}` is absent, though `{present}` exists"),
    )
    .about(&copy)
    .with_help(format!("`crane copy {present} {copy}` would copy it"))
}

fn unequal(source: &ImageRef, mirror: &ImageRef, catalog: &Catalog) -> Option<Finding> {
    match (
        catalog.snapshot.digest(source),
        catalog.snapshot.digest(mirror),
    ) {
        (Ok(a), Ok(b)) if a == b => None,
        (Ok(_), Ok(_)) => Some(
            Finding::new(
                Rule::MirrorDiffers,
                format!("`{mirror}` has another digest than `{source}`"),
            )
            .about(mirror)
            .with_help(format!("`crane copy {source} {mirror}` would replace it")),
        ),
        (Err(failure), _) => Some(failure.finding(source)),
        (_, Err(failure)) => Some(failure.finding(mirror)),
    }
}
