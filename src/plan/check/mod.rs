//! Can each reference be pulled, and is it on its branch's line?

mod explain;
mod lint;
pub mod resolve;

use super::catalog::{Catalog, unreleased};
use super::check::explain::Explainer;
use super::check::resolve::{blank_row, look_up};
use super::treatment::{Standing, standings};
use super::{BranchLine, Depth, Failure, Snapshot, Tree};
use crate::config::Policy;
use crate::extract::{Occurrence, Resolution, Role};
use crate::finding::{Finding, Rule, Severity};
use crate::image::{ImageRef, VersionTag};
use crate::report::{ReferenceRow, Status};

pub use lint::unreferenced;

/// The rows of `list`. It takes the trees apart, so that a large scan is not held twice.
pub fn list(trees: Vec<Tree>) -> Vec<ReferenceRow> {
    let mut rows = Vec::with_capacity(trees.iter().map(|tree| tree.occurrences.len()).sum());
    for Tree {
        branch,
        occurrences,
        ..
    } in trees
    {
        rows.extend(occurrences.into_iter().map(|found| ReferenceRow {
            branch: branch.clone(),
            ..unchecked_row(&found)
        }));
    }
    rows
}

fn unchecked_row(found: &Occurrence) -> ReferenceRow {
    let (status, reason) = match found.resolution {
        Resolution::Image(_) => (Status::Unchecked, None),
        Resolution::Unresolved(reason) => (Status::Unresolved, Some(reason)),
        Resolution::Invalid(_) => (Status::Unchecked, Some("not a valid reference")),
    };
    ReferenceRow {
        place: Some(found.place.clone()),
        status,
        reason,
        ..blank_row(found.text(), found.image())
    }
}

pub fn check(
    trees: &[Tree],
    depth: &Depth,
    policy: &Policy,
    snapshot: &Snapshot,
) -> (Vec<ReferenceRow>, Vec<Finding>) {
    let catalog = Catalog::new(policy, snapshot);
    let explainer = Explainer::new(&catalog);
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for tree in trees {
        for (found, standing) in tree
            .occurrences
            .iter()
            .zip(standings(&tree.occurrences, policy))
        {
            let mut row = ReferenceRow {
                branch: tree.branch.clone(),
                ..unchecked_row(found)
            };
            if let Standing::Ignored(reason) = standing {
                rows.push(ReferenceRow {
                    status: Status::Unchecked,
                    reason: Some(reason),
                    ..row
                });
                continue;
            }
            let mut problems = lint::findings(found, standing, policy);
            if let Some(image) = found.image() {
                problems.extend(look_up(&mut row, image, depth, &explainer, snapshot));
                if standing == Standing::Live && policy.own(&image.repository).is_some() {
                    match line_finding(image, row.digest.is_some(), &tree.line, &catalog) {
                        Ok(Some(finding)) if finding.rule == Rule::UnreleasedLine => {
                            findings.push(finding.on(tree.branch.as_ref()))
                        }
                        Ok(finding) => problems.extend(finding),
                        Err(failure) if row.digest.is_some() => {
                            let why = match failure {
                                Failure::Missing => "its tag list answered 404".to_owned(),
                                Failure::Denied(why) | Failure::Unknown(why) => why,
                            };
                            findings.push(
                                Failure::Unknown(format!("its lines are not known, as {why}"))
                                    .finding(&image.repository),
                            );
                        }
                        Err(_) => {}
                    }
                }
            }
            findings.extend(
                problems
                    .into_iter()
                    .map(|finding| placed(finding, found, standing, tree, policy)),
            );
            rows.push(row);
        }
    }
    (rows, findings)
}

/// Puts a finding at its reference, with the severity and next step that the kind of file calls for.
fn placed(
    mut finding: Finding,
    found: &Occurrence,
    standing: Standing,
    tree: &Tree,
    policy: &Policy,
) -> Finding {
    let is_own = found
        .image()
        .is_some_and(|image| policy.own(&image.repository).is_some());
    let is_lenient = match standing {
        Standing::Script => true,
        Standing::History(_) => found.role != Role::Deploy,
        _ => found.role == Role::Doc && finding.rule == Rule::Denied && !is_own,
    };
    finding.related = found
        .app_version()
        .map(|place| (place.clone(), "`appVersion` supplies the tag"));
    if is_own && matches!(finding.rule, Rule::Missing | Rule::WrongLine) {
        let step = match standing {
            _ if finding.related.is_some() => Some("change `appVersion`; the empty tag follows it"),
            Standing::Live if !matches!(tree.line, BranchLine::None(_)) => {
                Some("`tagbuoy rewrite` points it at this branch's line")
            }
            _ => None,
        };
        finding.help = Some(
            finding
                .help
                .as_deref()
                .into_iter()
                .chain(step)
                .collect::<Vec<_>>()
                .join("\n"),
        )
        .filter(|help| !help.is_empty());
    }
    finding
        .at_most(if is_lenient {
            Severity::Warning
        } else {
            Severity::Error
        })
        .at(&found.place)
        .on(tree.branch.as_ref())
}

fn line_finding(
    image: &ImageRef,
    exists: bool,
    branch: &BranchLine,
    catalog: &Catalog,
) -> Result<Option<Finding>, Failure> {
    let tag = image.tag.as_ref().map_or("", |tag| tag.as_str());
    let (base, variant) = catalog.policy.split_variant(tag);
    let named = VersionTag::parse(base)
        .filter(|version| version.suffix.is_empty() && !catalog.policy.file.keep_tags.matches(tag));
    if named.is_none() && *branch == BranchLine::Default {
        return Ok(None);
    }
    let Some(line) = catalog.line_on(branch, &image.repository)? else {
        return Ok(None);
    };
    if catalog.newest(&image.repository, line, variant)?.is_none() {
        return Ok(Some(unreleased(&image.repository, Some(line), variant)));
    }
    let Some(named) = named
        .map(|version| version.line)
        .filter(|named| exists && *named != line)
    else {
        return Ok(None);
    };
    let finding = Finding::new(
        Rule::WrongLine,
        format!("`{tag}` names line {named}, but this branch has {line}"),
    )
    .about(image);
    Ok(match branch {
        BranchLine::Default => (named < line).then(|| finding.at_most(Severity::Warning)),
        _ => Some(finding),
    })
}
