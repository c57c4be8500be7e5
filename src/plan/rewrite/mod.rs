//! All the edits of one tree, planned together and confirmed with everything that they touch.

pub mod carry;
mod conflicts;
mod skip;
mod spell;
mod target;

use std::collections::BTreeSet;

pub use skip::SkipReason;

use super::catalog::Catalog;
use super::treatment::Treatment;
use super::{Inventory, Snapshot};
use crate::config::{OwnImage, Policy};
use crate::extract::Occurrence;
use crate::finding::{Finding, Rule};
use crate::image::{Digest, ImageRef, Repository};
use crate::source::{Edit, Place, TreePath};
use skip::Skip;

pub struct Request<'a> {
    /// Every reference of the project, since an edit can reach any of them.
    pub inventory: &'a Inventory,
    /// The files and folders that the user asked for.
    pub selection: &'a [TreePath],
    pub may_edit_workflows: bool,
    /// Floating tags that this run failed to put right.
    pub unconfirmed: &'a [ImageRef],
}

impl Request<'_> {
    fn selects(&self, file: &TreePath) -> bool {
        self.selection.iter().any(|start| file.is_within(start))
    }
}

#[derive(Default)]
pub struct Plan {
    /// No two have the same edits, but two may share one.
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    pub findings: Vec<Finding>,
}

/// One reference that is to change, and the edits that do it.
#[derive(Clone, Debug)]
pub struct Change {
    /// Where the reference is. For an overlay or a chart, its edits may be in another file.
    pub place: Place,
    /// Where the first edit is. Until the files are read for editing, that is taken to be `place`.
    pub site: Place,
    pub from: String,
    pub to: String,
    /// What the registry confirmed `to` to be.
    pub digest: Option<Digest>,
    /// Sorted, and at least one.
    pub edits: Vec<Edit>,
}

impl Change {
    fn new(found: &Occurrence, edits: Vec<Edit>, digest: Option<Digest>) -> Self {
        let mut to = found.spelling.after(&edits);
        if let Some(edit) = edits
            .iter()
            .find(|edit| Some(&edit.spot) == found.spare_digest())
        {
            to = format!("{to}@{}", edit.text);
        }
        Self {
            place: found.place.clone(),
            site: found.place.clone(),
            from: found.text().into(),
            to,
            digest,
            edits,
        }
    }
}

/// A reference that was passed over on purpose.
#[derive(Clone, Debug)]
pub struct Left {
    pub place: Place,
    pub text: String,
    pub reason: SkipReason,
}

/// A change that stands or falls with all the others of its image.
struct Tentative<'a> {
    change: Change,
    repository: &'a Repository,
    warning: Option<Finding>,
}

pub fn plan(request: &Request, policy: &Policy, snapshot: &Snapshot) -> Plan {
    let planner = Planner {
        request,
        policy,
        catalog: Catalog::new(snapshot),
    };
    let occurrences = &request.inventory.occurrences;
    let treatments = Treatment::of_all(occurrences, policy);
    let mut plan = Plan::default();
    let mut tentative = Vec::new();
    let mut blocked = BTreeSet::new();

    for (found, treatment) in occurrences.iter().zip(&treatments) {
        if !request.selects(&found.place.path) {
            continue;
        }
        match planner.change(found, *treatment) {
            Ok(change) => tentative.extend(change),
            Err(Skip::Left(reason)) => plan.left.push(Left {
                place: found.place.clone(),
                text: found.text().into(),
                reason,
            }),
            Err(Skip::Unreleased(finding)) => plan.findings.push(*finding),
            Err(Skip::Blocked(finding)) => {
                blocked.extend(found.image().map(|image| &image.repository));
                plan.findings.push(finding.at(&found.place).refusing());
            }
        }
    }

    // Holding one image back can make another's edits unsafe, through a tag that they share.
    loop {
        tentative.retain(|one| !blocked.contains(one.repository));
        let edits = merged_edits(tentative.iter().map(|one| &one.change));
        let conflicts = conflicts::find(&edits, occurrences, &treatments, snapshot);
        if conflicts.is_empty() {
            break;
        }
        for conflict in conflicts {
            let involved = tentative
                .iter()
                .filter(|one| conflict.involves(&one.change));
            blocked.extend(involved.map(|one| one.repository));
            plan.findings.push(conflict.finding.refusing());
        }
    }

    let mut listed = BTreeSet::new();
    for Tentative {
        change, warning, ..
    } in tentative
    {
        plan.findings.extend(warning);
        if listed.insert(change.edits.clone()) {
            plan.changes.push(change);
        }
    }
    plan
}

/// The edits of `changes`, sorted and each once.
pub fn merged_edits<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<Edit> {
    let edits: BTreeSet<&Edit> = changes.flat_map(|change| &change.edits).collect();
    edits.into_iter().cloned().collect()
}

struct Planner<'a> {
    request: &'a Request<'a>,
    policy: &'a Policy,
    catalog: Catalog<'a>,
}

impl Planner<'_> {
    /// `None` for a reference that is right, or none of our business.
    fn change<'o>(
        &self,
        found: &'o Occurrence,
        treatment: Treatment,
    ) -> Result<Option<Tentative<'o>>, Skip> {
        let Some(image) = found.image() else {
            if self
                .policy
                .images()
                .any(|own| found.text().contains(own.repository.familiar()))
            {
                return Err(SkipReason::Unresolved.into());
            }
            return Ok(None);
        };
        let moved = self.policy.moves.destination(&image.repository);
        let relocated = ImageRef {
            repository: moved.clone().unwrap_or(image.repository.clone()),
            ..image.clone()
        };
        // An own image may be listed under its old name or its new one.
        let own = self
            .policy
            .own(&relocated.repository)
            .or(self.policy.own(&image.repository));
        let own = own.map(|own| OwnImage {
            repository: &relocated.repository,
            ..own
        });
        let branch = own.and_then(|own| self.request.inventory.revision.line(own.component).ok());
        if branch.is_none() && moved.is_none() {
            return Ok(None);
        }
        if let Some(reason) = treatment.reason {
            return Err(SkipReason::Treatment(reason).into());
        }

        let mut wanted = relocated.clone();
        if let (Some(own), Some(branch)) = (own, branch) {
            let on_line = target::on_line(&relocated, own, branch, &self.catalog);
            match on_line.and_then(|target| spell::edits(found, image, &target).map(|_| target)) {
                Ok(target) => wanted = target,
                // Its tag stays, but its name still moves.
                Err(Skip::Left(_) | Skip::Unreleased(_)) if moved.is_some() => {}
                Err(skip) => return Err(skip),
            }
        }
        let mut edits = spell::edits(found, image, &wanted)?;
        if edits.is_empty() {
            return Ok(None);
        }
        self.require_writable(found, &edits)?;

        let digest = self.confirm(&wanted)?;
        let warning = match own {
            Some(own) => target::vet_floating(image, &wanted, &digest, own, &self.catalog)?,
            None => None,
        };
        if let Some(idle) = found.idle_digest()
            && wanted.tag != image.tag
        {
            edits.extend(idle.replace(0..idle.as_str().len(), digest.as_str()));
            edits.sort();
        }
        Ok(Some(Tentative {
            change: Change::new(found, edits, Some(digest)),
            repository: &image.repository,
            warning,
        }))
    }

    fn require_writable(&self, found: &Occurrence, edits: &[Edit]) -> Result<(), SkipReason> {
        let Self {
            request, policy, ..
        } = self;
        for file in edits.iter().map(|edit| &edit.spot.path) {
            if !request.may_edit_workflows && file.as_str().starts_with(".github/workflows/") {
                return Err(SkipReason::Workflow);
            }
            let is_kept = !request.selects(file)
                || policy.exclude.matches(file)
                || policy.history.matches(file);
            if *file != found.place.path && is_kept {
                return Err(SkipReason::TagElsewhere);
            }
        }
        Ok(())
    }

    /// The digest of `wanted`, if it may be written.
    fn confirm(&self, wanted: &ImageRef) -> Result<Digest, Skip> {
        let name = ImageRef {
            digest: None,
            ..wanted.clone()
        };
        if self.request.unconfirmed.contains(&name) {
            let message = format!("`{name}` was not confirmed, so this image was not rewritten");
            let help = "mend what stopped its publishing, and run again";
            return Err(Skip::blocked(
                Finding::new(Rule::Unverified, message)
                    .about(&name)
                    .with_help(help),
            ));
        }
        let answer = self.catalog.snapshot.digest(wanted);
        answer.map_err(|failure| Skip::blocked(skip::edits_left_out(&failure, wanted)))
    }
}
