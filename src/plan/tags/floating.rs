//! Which floating tags there should be, and the state that each is in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Line, Release, Repository};
use crate::plan::catalog::{Catalog, unreleased};
use crate::plan::{BranchLine, Failure};
use crate::report::{TagRow, TagState};

#[derive(Clone, Debug, Default)]
pub enum LineChoice {
    #[default]
    OfBranches,
    Given(Vec<Line>),
    All,
}

/// What git and the command line say about lines.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub choice: LineChoice,
    pub branches: Vec<(Arc<str>, BranchLine)>,
    pub git_tags: Vec<Release>,
}

/// One floating tag as it was found.
pub struct Floating {
    pub row: TagRow,
    pub release: Option<Release>,
    pub findings: Vec<Finding>,
}

impl Floating {
    pub fn name(&self) -> String {
        format!("{}:{}", self.row.repository, self.row.tag)
    }
}

/// Every floating tag of one image, and what is wrong with the image as a whole.
pub fn survey(
    repository: &Repository,
    lines: &Lines,
    catalog: &Catalog,
) -> (Vec<Floating>, Vec<Finding>) {
    let chosen = match chosen_lines(repository, lines, catalog) {
        Ok(chosen) => chosen,
        Err(failure) => return (Vec::new(), vec![failure.finding(repository).refusing()]),
    };
    let mut findings = unbuilt(repository, &chosen, lines, catalog);
    if chosen.is_empty() {
        findings.push(unreleased(repository, None, ""));
    }
    let mut tags = Vec::new();
    for (line, branch) in chosen {
        let mut variants: Vec<Floating> = catalog
            .policy
            .variants()
            .map(|variant| inspect(repository, line, variant, branch.clone(), catalog))
            .collect();
        // A variant need not be built for every image and line.
        let is_released = |floating: &Floating| floating.row.state != TagState::Unreleased;
        if variants.iter().any(is_released) {
            variants.retain(is_released);
        } else {
            variants.truncate(1);
        }
        tags.append(&mut variants);
    }
    (tags, findings)
}

fn chosen_lines(
    repository: &Repository,
    lines: &Lines,
    catalog: &Catalog,
) -> Result<BTreeMap<Line, Option<Arc<str>>>, Failure> {
    let released = catalog.lines(repository)?;
    let mut of_branches = BTreeMap::new();
    for (name, branch) in &lines.branches {
        // A release branch speaks for its line before the default branch does.
        if let Some(line) = catalog
            .line_on(branch, repository)?
            .filter(|line| *branch != BranchLine::Default || !of_branches.contains_key(line))
        {
            of_branches.insert(line, name.clone());
        }
    }
    let chosen: BTreeSet<Line> = match &lines.choice {
        LineChoice::OfBranches => of_branches.keys().copied().collect(),
        LineChoice::Given(given) => given.iter().copied().collect(),
        LineChoice::All => released,
    };
    Ok(chosen
        .into_iter()
        .map(|line| (line, of_branches.get(&line).cloned()))
        .collect())
}

fn inspect(
    repository: &Repository,
    line: Line,
    variant: &str,
    branch: Option<Arc<str>>,
    catalog: &Catalog,
) -> Floating {
    let releases = catalog.releases(repository, variant).unwrap_or_default();
    let prefix = if releases
        .last()
        .is_none_or(|release| release.tag.as_str().starts_with('v'))
    {
        "v"
    } else {
        ""
    };
    let row = TagRow {
        repository: repository.clone(),
        tag: format!("{prefix}{line}{variant}"),
        release_line: line,
        branch,
        state: TagState::Unknown,
        was: None,
        release: None,
        platforms: None,
        from: None,
        to: None,
        applied: false,
        planned: false,
    };
    let mut floating = Floating {
        row,
        release: None,
        findings: Vec::new(),
    };
    match settle(&mut floating, variant, catalog) {
        Ok(state) => floating.row.state = state,
        Err(failure) => floating
            .findings
            .push(failure.finding(&floating.name()).refusing()),
    }
    floating
}

fn settle(floating: &mut Floating, variant: &str, catalog: &Catalog) -> Result<TagState, Failure> {
    let (repository, line) = (&floating.row.repository.clone(), floating.row.release_line);
    let Some(release) = catalog.newest(repository, line, variant)? else {
        floating
            .findings
            .push(unreleased(repository, Some(line), variant));
        return Ok(TagState::Unreleased);
    };
    (floating.row.tag, floating.row.release) =
        (release.floating.to_string(), Some(release.tag.clone()));
    floating.release = Some(release.clone());
    let [target, now] = [&release.tag, &release.floating]
        .map(|tag| catalog.snapshot.digest(&ImageRef::tagged(repository, tag)));
    let target = floating
        .row
        .to
        .insert(target.map_err(|failure| match failure {
            Failure::Missing => Failure::Unknown(format!(
                "the release {} is listed, but its manifest is not served",
                release.tag
            )),
            other => other,
        })?);
    let now = match now {
        Err(Failure::Missing) => return Ok(TagState::Absent),
        answer => floating.row.from.insert(answer?),
    };
    let equal = if now == target {
        Some(release.clone())
    } else {
        release_with(now, repository, line, variant, catalog)?
    };
    floating.row.was = equal.as_ref().map(|equal| equal.tag.clone());
    Ok(match equal {
        None => TagState::Diverged,
        Some(equal) if equal == release => TagState::Current,
        Some(equal) if equal.patch > release.patch && !catalog.policy.is_withdrawn(&equal) => {
            let message = format!(
                "`{}` equals {}, ahead of {}, the newest that all images have",
                floating.name(),
                equal.tag,
                release.tag
            );
            let finding = Finding::new(Rule::LockstepAhead, message).about(&floating.name());
            floating
                .findings
                .push(finding.with_help("it stays; push the missing release of the other images"));
            floating.row.to.clone_from(&floating.row.from);
            TagState::Current
        }
        Some(_) => TagState::Stale,
    })
}

/// The newest release of the line that has `digest`, one that is not withdrawn if there is any.
pub fn release_with(
    digest: &Digest,
    repository: &Repository,
    line: Line,
    variant: &str,
    catalog: &Catalog,
) -> Result<Option<Release>, Failure> {
    let all = catalog.releases(repository, variant)?;
    let mut releases: Vec<&Release> = all
        .iter()
        .rev()
        .filter(|release| release.line == line)
        .collect();
    releases.sort_by_key(|release| catalog.policy.is_withdrawn(release));
    // The answer is nearly always among the newest, so the rest are asked for only if it is not.
    let (newest, rest) = releases.split_at(releases.len().min(3));
    for batch in [newest, rest] {
        let answers: Vec<_> = batch
            .iter()
            .map(|release| {
                catalog
                    .snapshot
                    .digest(&ImageRef::tagged(repository, &release.tag))
            })
            .collect();
        for (release, answer) in batch
            .iter()
            .zip(answers)
            .filter(|(_, answer)| *answer != Err(Failure::Missing))
        {
            if answer? == *digest {
                return Ok(Some((*release).clone()));
            }
        }
    }
    Ok(None)
}

/// The `unbuilt-release` warnings alone, for an image that gets no floating tags.
pub fn unbuilt_releases(repository: &Repository, lines: &Lines, catalog: &Catalog) -> Vec<Finding> {
    chosen_lines(repository, lines, catalog)
        .map(|chosen| unbuilt(repository, &chosen, lines, catalog))
        .unwrap_or_default()
}

/// Git tags that are newer than the newest image of a chosen line, or than every image.
fn unbuilt(
    repository: &Repository,
    chosen: &BTreeMap<Line, Option<Arc<str>>>,
    lines: &Lines,
    catalog: &Catalog,
) -> Vec<Finding> {
    let built = catalog.releases(repository, "").unwrap_or_default();
    let next_line = built
        .last()
        .map(|last| Line {
            minor: last.line.minor + 1,
            ..last.line
        })
        .filter(|_| !matches!(lines.choice, LineChoice::Given(_)));
    let newest_tag = |line: Line| {
        lines
            .git_tags
            .iter()
            .filter(|tag| tag.line == line && !catalog.policy.is_withdrawn(tag))
            .max()
    };
    let tags = chosen
        .keys()
        .copied()
        .chain(next_line.filter(|line| catalog.policy.supports(*line)))
        .filter_map(newest_tag);
    let unbuilt = tags.filter(|tag| {
        !built
            .iter()
            .any(|release| release.line == tag.line && release.patch >= tag.patch)
    });
    let finding = |tag: &Release| {
        let finding = Finding::new(
            Rule::UnbuiltRelease,
            format!(
                "git has the tag {}, but `{repository}` has no such image",
                tag.tag
            ),
        );
        finding
            .about(repository)
            .with_help("look at that release's build; `--expect` with `--wait` waits for one that is still running")
    };
    unbuilt.map(finding).collect()
}

pub fn diverged(floating: &Floating) -> Finding {
    let (name, row) = (floating.name(), &floating.row);
    let orphan = row.from.as_ref().map_or("", Digest::as_str);
    Finding::new(
        Rule::FloatingDiverged,
        format!("`{name}` equals no release of its line, and a move would orphan {orphan}"),
    )
    .about(&name)
    .with_help(format!(
        "if nothing needs that image, run `tagbuoy publish --line {} --force`",
        row.release_line
    ))
}
