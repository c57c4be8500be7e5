//! Which floating tags to write, and which moves to refuse.

use std::collections::BTreeSet;

use super::floating;
use super::floating::{Floating, Lines};
use crate::config::{OwnImage, Policy};
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Line, Manifest, Platform, Release, Repository};
use crate::plan::catalog::Catalog;
use crate::plan::{BranchLine, Depth, Failure, Snapshot, contents};
use crate::report::{TagRow, TagState};

pub struct Request<'a> {
    pub repository: &'a Repository,
    pub lines: &'a Lines,
    pub force: bool,
    /// Platforms that a source must have.
    pub platforms: &'a [Platform],
}

#[derive(Default)]
pub struct Plan {
    pub rows: Vec<TagRow>,
    pub findings: Vec<Finding>,
    pub writes: Vec<Write>,
}

/// The only kind of write there is: a release's verified bytes under its line's floating tag.
pub struct Write {
    pub release: Release,
    pub manifest: Manifest,
    pub from: Option<Digest>,
}

pub fn plan(request: &Request, policy: &Policy, snapshot: &Snapshot) -> Plan {
    let (tags, findings) = floating::survey(
        request.repository,
        request.lines,
        &Catalog::new(policy, snapshot),
    );
    let mut plan = Plan {
        findings,
        ..Plan::default()
    };
    for mut tag in tags {
        match write(&mut tag, request, snapshot) {
            Ok(write) => {
                tag.row.planned = write.is_some();
                plan.writes.extend(write);
            }
            Err(finding) => plan.findings.push(finding.refusing()),
        }
        plan.findings.append(&mut tag.findings);
        plan.rows.push(tag.row);
    }
    plan
}

fn write(
    tag: &mut Floating,
    request: &Request,
    snapshot: &Snapshot,
) -> Result<Option<Write>, Box<Finding>> {
    let (Some(release), Some(to)) = (tag.release.clone(), tag.row.to.clone()) else {
        return Ok(None);
    };
    match tag.row.state {
        TagState::Diverged if !request.force => return Err(floating::diverged(tag).into()),
        TagState::Absent | TagState::Stale | TagState::Diverged => {}
        _ => return Ok(None),
    }
    let (repository, name) = (request.repository, tag.name());
    let source = ImageRef::tagged(repository, &release.tag);
    let unread = |failure: Failure| failure.finding(&source);
    let depth = Depth {
        children: true,
        platforms: request.platforms.to_vec(),
    };
    let had = tag
        .row
        .from
        .as_ref()
        .filter(|_| !request.force)
        .map(|from| contents::platforms(snapshot, repository, from));
    let (defect, has) = (
        contents::defect(snapshot, repository, &to, &depth),
        contents::platforms(snapshot, repository, &to),
    );
    if let Some(defect) = defect.map_err(unread)? {
        let finding = Finding::new(
            Rule::Broken,
            format!("`{name}` was not put on {}: {defect}", release.tag),
        )
        .about(&source);
        return Err(finding
            .with_help("push that release again in full, or add it to `skip-releases`")
            .into());
    }
    let has = tag.row.platforms.insert(has.map_err(unread)?);
    let had = had
        .transpose()
        .map_err(|failure| failure.finding(&name))?
        .unwrap_or_default();
    let lost: Vec<&str> = had
        .iter()
        .filter(|old| !has.iter().any(|new| new.same_as(old)))
        .map(Platform::as_str)
        .collect();
    if !lost.is_empty() {
        let finding = Finding::new(
            Rule::PlatformLost,
            format!("`{name}` would lose {} on {}", lost.join(", "), release.tag),
        )
        .about(&name);
        return Err(finding
            .with_help(format!(
                "if that is meant, run `tagbuoy publish --line {} --force`",
                release.line
            ))
            .into());
    }
    let manifest = snapshot.manifest(repository, &to).map_err(unread)?;
    Ok(Some(Write {
        release,
        manifest,
        from: tag.row.from.clone(),
    }))
}

/// The lines that the own images have on a branch, unless `given` leaves the branch out.
pub fn lines_within(
    branch: &BranchLine,
    given: &[Line],
    policy: &Policy,
    snapshot: &Snapshot,
) -> Option<BTreeSet<Line>> {
    let catalog = Catalog::new(policy, snapshot);
    let lines: BTreeSet<Line> = policy
        .images
        .iter()
        .filter_map(|image| catalog.line_on(branch, &image.repository).ok()?)
        .collect();
    (given.is_empty() || (!lines.is_empty() && lines.iter().all(|line| given.contains(line))))
        .then_some(lines)
}

/// What is worth saying of the `fixed` images, which get no floating tags.
pub fn warnings(
    fixed: &[&OwnImage],
    lines: &Lines,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Vec<Finding> {
    let catalog = Catalog::new(policy, snapshot);
    fixed
        .iter()
        .flat_map(|image| floating::unbuilt_releases(&image.repository, lines, &catalog))
        .collect()
}

/// What stands between each own image and the expected release. The tag list decides, so it must show it.
pub fn awaited(expected: &Release, policy: &Policy, snapshot: &Snapshot) -> Vec<Finding> {
    let catalog = Catalog::new(policy, snapshot);
    let variant = policy.split_variant(expected.tag.as_str()).1;
    let lacking = |repository: &Repository| {
        let listed = catalog.releases(repository, variant).and_then(|releases| {
            let release = releases
                .iter()
                .rfind(|release| release.number() == expected.number())
                .ok_or(Failure::Missing)?;
            snapshot.digest(&ImageRef::tagged(repository, &release.tag))
        });
        let finding = listed
            .err()?
            .finding(&ImageRef::tagged(repository, &expected.tag))
            .refusing();
        Some(if finding.help.is_some() {
            finding
        } else {
            finding.with_help(
                "nothing was published; look at its build, or give it longer with `--wait`",
            )
        })
    };
    policy
        .images
        .iter()
        .filter_map(|image| lacking(&image.repository))
        .collect()
}
