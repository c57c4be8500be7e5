//! All the edits of one tree, planned together and confirmed with everything that they touch.

mod target;

use std::collections::BTreeSet;

use super::catalog::Catalog;
use super::rewrite::target::Stay;
use super::treatment::{Standing, standings};
use super::{BranchLine, Snapshot, Tree};
use crate::config::Policy;
use crate::extract::Occurrence;
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Repository};
use crate::report::{EditRow, LeftRow};
use crate::source::{Edit, Mark};

pub struct Request<'a> {
    /// Every reference of the project, since an edit can reach any of them.
    pub tree: &'a Tree,
    /// Whether the user asked for this file.
    pub is_selected: &'a dyn Fn(&str) -> bool,
    /// Why this file may not be written, if it may not.
    pub is_protected: &'a dyn Fn(&str) -> Option<&'static str>,
    /// Floating tags, as `repository:tag`, that this run failed to put right.
    pub unconfirmed: &'a [String],
}

#[derive(Default)]
pub struct Plan {
    /// Sorted, and none overlaps another.
    pub edits: Vec<Edit>,
    pub rows: Vec<EditRow>,
    pub left: Vec<LeftRow>,
    pub findings: Vec<Finding>,
}

struct Change<'a> {
    found: &'a Occurrence,
    repository: &'a Repository,
    edits: Vec<Edit>,
    digest: Option<Digest>,
    warning: Option<Finding>,
}

pub fn plan(request: &Request, policy: &Policy, snapshot: &Snapshot) -> Plan {
    let catalog = Catalog::new(policy, snapshot);
    let Tree {
        branch,
        occurrences,
        ..
    } = request.tree;
    let standings = standings(occurrences, policy);
    let (mut plan, mut changes, mut blocked) = (Plan::default(), Vec::new(), BTreeSet::new());
    for (found, standing) in occurrences
        .iter()
        .zip(&standings)
        .filter(|(found, _)| (request.is_selected)(&found.place.path))
    {
        let outcome = match found.image() {
            Some(image) => change(found, image, *standing, request, &catalog),
            None if policy
                .images
                .iter()
                .any(|own| found.text().contains(own.repository.familiar())) =>
            {
                Err(Stay::Left("it is unresolved or invalid"))
            }
            None => Ok(None),
        };
        match outcome {
            Ok(change) => changes.extend(change),
            Err(Stay::Left(reason)) => plan.left.push(LeftRow {
                place: found.place.clone(),
                branch: branch.clone(),
                text: found.text().into(),
                reason,
            }),
            Err(Stay::Waiting(finding)) => plan.findings.push(*finding),
            Err(Stay::Blocked(finding)) => {
                blocked.extend(found.image().map(|image| &image.repository));
                plan.findings.push(finding.at(&found.place).refusing());
            }
        }
    }
    // Holding one image back can make another's edits unsafe, through a tag that they share.
    loop {
        changes.retain(|change| !blocked.contains(change.repository));
        plan.edits = changes
            .iter()
            .flat_map(|change| change.edits.iter().cloned())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let objections = objections(occurrences, &standings, &plan.edits, snapshot);
        let before = blocked.len();
        for (edits, finding) in objections {
            blocked.extend(
                changes
                    .iter()
                    .filter(|change| change.edits.iter().any(|edit| edits.contains(edit)))
                    .map(|change| change.repository),
            );
            plan.findings.push(finding.refusing());
        }
        if blocked.len() == before {
            break;
        }
    }
    plan.findings
        .extend(changes.iter().filter_map(|change| change.warning.clone()));
    let mut listed = BTreeSet::new();
    plan.rows = changes
        .iter()
        .filter(|change| listed.insert(&change.edits))
        .map(|change| row(change, request.tree))
        .collect();
    plan.findings = plan
        .findings
        .into_iter()
        .map(|finding| finding.on(branch.as_ref()))
        .collect();
    plan
}

fn row(
    Change {
        found,
        edits,
        digest,
        ..
    }: &Change,
    tree: &Tree,
) -> EditRow {
    let mut to = found.spelling.after(edits);
    if let Some(edit) = edits
        .iter()
        .find(|edit| Some(&edit.spot) == found.spare_digest())
    {
        to = format!("{to}@{}", edit.text);
    }
    let file = edits
        .first()
        .map_or(&found.place.path, |edit| &edit.spot.path)
        .clone();
    EditRow {
        file,
        place: found.place.clone(),
        branch: tree.branch.clone(),
        from: found.text().into(),
        to,
        digest: digest.clone(),
        applied: false,
    }
}

fn change<'a>(
    found: &'a Occurrence,
    image: &'a ImageRef,
    standing: Standing,
    request: &Request,
    catalog: &Catalog,
) -> Result<Option<Change<'a>>, Stay> {
    let Catalog {
        policy, snapshot, ..
    } = catalog;
    let moved = policy.moved(&image.repository).map(|repository| ImageRef {
        repository,
        ..image.clone()
    });
    let relocated = moved.as_ref().unwrap_or(image);
    let own = policy
        .own(&relocated.repository)
        .or(policy.own(&image.repository))
        .filter(|_| !matches!(request.tree.line, BranchLine::None(_)));
    if own.is_none() && moved.is_none() {
        return Ok(None);
    } else if let Some(reason) = standing.reason() {
        return Err(Stay::Left(reason));
    }
    let spelled = |wanted: ImageRef| Ok((target::edits(found, image, &wanted)?, wanted));
    let on_line = own.map(|own| {
        target::on_line(relocated, own.style, &request.tree.line, catalog).and_then(spelled)
    });
    let (mut edits, wanted) = match on_line {
        Some(Err(Stay::Left(_) | Stay::Waiting(_))) if moved.is_some() => {
            spelled(relocated.clone())?
        }
        Some(outcome) => outcome?,
        None => spelled(relocated.clone())?,
    };
    if edits.is_empty() {
        return Ok(None);
    }
    let is_kept = |file: &str| {
        !(request.is_selected)(file)
            || policy.file.exclude.matches(file)
            || policy.file.history.matches(file)
    };
    let elsewhere = edits
        .iter()
        .any(|edit| edit.spot.path != found.place.path && is_kept(&edit.spot.path));
    let protection = edits
        .iter()
        .find_map(|edit| (request.is_protected)(&edit.spot.path));
    if let Some(reason) = protection
        .or(elsewhere.then_some("its tag is written in a file that is not being rewritten"))
    {
        return Err(Stay::Left(reason));
    }
    let name = ImageRef {
        digest: None,
        ..wanted.clone()
    }
    .to_string();
    if request.unconfirmed.contains(&name) {
        let finding = Finding::new(
            Rule::Unverified,
            format!("`{name}` was not confirmed, so this image was not rewritten"),
        )
        .about(&name);
        return Err(Stay::Blocked(
            finding
                .with_help("mend what stopped its publishing, and run again")
                .into(),
        ));
    }
    let digest = snapshot
        .digest(&wanted)
        .map_err(|failure| Stay::Blocked(not_written(failure.finding(&wanted)).into()))?;
    let warning = if own.is_some() {
        target::doubt(image, &wanted, &digest, catalog)?
    } else {
        None
    };
    if let Some(idle) = found.idle_digest().filter(|_| wanted.tag != image.tag) {
        edits.extend(idle.replace(0..idle.as_str().len(), digest.as_str()));
        edits.sort();
    }
    Ok(Some(Change {
        found,
        repository: &image.repository,
        edits,
        digest: Some(digest),
        warning,
    }))
}

fn not_written(finding: Finding) -> Finding {
    let message = format!(
        "{}, so the edits that lead to it were left out",
        finding.message
    );
    Finding { message, ..finding }
}

/// Each reason against some of `edits`: two that collide, or a reference that they would spoil.
fn objections(
    occurrences: &[Occurrence],
    standings: &[Standing],
    edits: &[Edit],
    snapshot: &Snapshot,
) -> Vec<(Vec<Edit>, Finding)> {
    let unsafe_edit = |message: String| {
        Finding::new(Rule::RefusedChange, message)
            .with_help("give each image a tag of its own, or edit this one by hand")
    };
    let collides =
        |pair: &&[Edit]| pair[0].spot.overlaps(&pair[1].spot) || pair[0].spot == pair[1].spot;
    let collision = |pair: &[Edit]| {
        let message = format!(
            "in {}, one value would have to become both `{}` and `{}`",
            pair[0].spot.path, pair[0].text, pair[1].text
        );
        (pair.to_vec(), unsafe_edit(message))
    };
    let collisions: Vec<_> = edits.windows(2).filter(collides).map(collision).collect();
    if !collisions.is_empty() {
        return collisions;
    }
    let spoiled = occurrences
        .iter()
        .zip(standings)
        .filter_map(|(found, standing)| {
            let text = Some(found.spelling.after(edits)).filter(|text| text != found.text())?;
            let finding = match (
                standing,
                text.parse::<ImageRef>()
                    .ok()
                    .filter(|_| found.image().is_some()),
            ) {
                _ if found.mark == Some(Mark::Ignore) => unsafe_edit(format!(
                    "an edit would also change `{}`, which a comment protects",
                    found.text()
                )),
                (Standing::Ignored(_), _) => return None,
                (_, None) => unsafe_edit(format!(
                    "an edit would also change `{}`, which cannot be verified",
                    found.text()
                )),
                (_, Some(image)) => {
                    let old = found.image()?;
                    let keeps_old_digest = image.digest.is_some()
                        && image.digest == old.digest
                        && image.tag != old.tag;
                    let by_tag = ImageRef {
                        digest: image.digest.clone().filter(|_| !keeps_old_digest),
                        ..image.clone()
                    };
                    match snapshot.digest(&by_tag) {
                        Ok(digest)
                            if image
                                .digest
                                .as_ref()
                                .is_none_or(|written| *written == digest) =>
                        {
                            return None;
                        }
                        Ok(_) => unsafe_edit(format!(
                            "an edit would change the tag of `{old}` but not its digest"
                        )),
                        Err(failure) => not_written(failure.finding(&image)),
                    }
                }
            };
            let touching = edits
                .iter()
                .filter(|edit| found.spelling.after(std::slice::from_ref(edit)) != found.text());
            Some((touching.cloned().collect(), finding.at(&found.place)))
        });
    spoiled.collect()
}
