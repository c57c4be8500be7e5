//! Can each reference be pulled, and is it on its branch's line?

mod explain;
mod line;
mod lint;
mod lookup;
mod release;
mod resolve;

pub use lint::unreferenced;
pub use lookup::{Status, Verdict};
pub use release::Pending;
pub use resolve::resolve;

use super::catalog::Catalog;
use super::rewrite;
use super::treatment::Treatment;
use super::{Inventory, Requirements, Snapshot};
use crate::config::{OwnImage, Policy};
use crate::extract::Occurrence;
use crate::finding::{Finding, Related, Rule};
use crate::image::ImageRef;
use crate::plan::tags::expect::Expected;
use line::LineFinding;
use lookup::Lookup;

/// What is asked of the references.
pub struct Request {
    pub requirements: Requirements,
    pub pending: Option<Pending>,
    /// The release that every live own image must name.
    pub expected: Option<Expected>,
}

#[derive(Default)]
pub struct Plan {
    /// One for each reference, in their order.
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
}

pub fn plan(
    inventories: &[Inventory],
    request: &Request,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Plan {
    let catalog = Catalog::new(snapshot);
    let mut checker = Checker {
        lookup: Lookup::new(&request.requirements, policy, &catalog),
        request,
        policy,
        catalog: &catalog,
        findings: Vec::new(),
    };
    let mut verdicts = Vec::new();
    for inventory in inventories {
        let line = match &request.expected {
            Some(release) => Some(release.goal.version.line()),
            None => inventory.revision.release_line(policy),
        };
        let treatments = Treatment::of_all(&inventory.occurrences, &policy.on_line(line));
        for (found, treatment) in inventory.occurrences.iter().zip(treatments) {
            verdicts.push(checker.check(found, treatment, inventory));
        }
    }
    Plan {
        verdicts,
        findings: checker.findings,
    }
}

struct Checker<'a> {
    request: &'a Request,
    policy: &'a Policy,
    catalog: &'a Catalog<'a>,
    lookup: Lookup<'a>,
    findings: Vec<Finding>,
}

impl Checker<'_> {
    fn check(
        &mut self,
        found: &Occurrence,
        treatment: Treatment,
        inventory: &Inventory,
    ) -> Verdict {
        if !treatment.is_looked_up() {
            return Verdict::ignored(treatment);
        }
        let own = found
            .image()
            .and_then(|image| self.policy.own(&image.repository));
        let mut problems = lint::findings(found, treatment, self.policy);
        let mut verdict = Verdict::unchecked(found);
        if let Some(image) = found.image() {
            verdict = self.lookup.verdict(image, &mut problems);
            let is_pending = verdict.status == Status::Missing
                && own.is_some_and(|own| self.is_pending(image, own, inventory));
            if is_pending {
                problems.retain(|finding| finding.rule != Rule::Missing);
                problems.push(release::pending(image));
            }
            let component = self
                .policy
                .own_or_promoted(&image.repository)
                .map(|own| own.component);
            if let Some(release) = &self.request.expected
                && component.is_some_and(|component| release.covers(component))
            {
                if treatment.is_live() {
                    problems.extend(release::wrong_version(
                        image,
                        release,
                        self.policy,
                        self.catalog,
                    ));
                }
            } else if let Some(own) = own
                && !is_pending
                && treatment.is_live()
                && let Ok(branch) = inventory.revision.line(own.component)
            {
                match line::judge(image, &verdict, own, branch, self.catalog) {
                    Some(LineFinding::AtReference(finding)) => problems.push(finding),
                    Some(LineFinding::OfBranch(finding)) => {
                        self.findings.push(finding.on(inventory.branch.as_ref()))
                    }
                    Some(LineFinding::OfImage(finding)) => self.findings.push(finding),
                    None => {}
                }
            }
        }
        for mut finding in problems {
            finding.related = found.app_version().map(|place| Related {
                place: place.clone(),
                label: "`appVersion` supplies the tag",
            });
            if let Some(own) = own
                && matches!(finding.rule, Rule::Missing | Rule::WrongLine)
                && let Some(step) = next_step(found, own, treatment, inventory, self.catalog)
            {
                finding = finding.and_help(step);
            }
            self.findings.push(
                treatment
                    .lower(finding)
                    .at(&found.place)
                    .on(inventory.branch.as_ref()),
            );
        }
        verdict
    }

    fn is_pending(&self, image: &ImageRef, own: OwnImage, inventory: &Inventory) -> bool {
        let branch = inventory.revision.line(own.component).ok();
        self.request
            .pending
            .as_ref()
            .is_some_and(|pending| pending.covers(image, own, branch, self.catalog))
    }
}

/// How to put a reference to an own image right.
fn next_step(
    found: &Occurrence,
    own: OwnImage,
    treatment: Treatment,
    inventory: &Inventory,
    catalog: &Catalog,
) -> Option<&'static str> {
    let branch = if treatment.is_live() {
        inventory.revision.line(own.component).ok()
    } else {
        None
    };
    if branch.is_some_and(|branch| {
        found
            .image()
            .is_some_and(|image| rewrite::is_ahead(image, own, branch, catalog))
    }) {
        Some("if this release is being prepared, `--pending` accepts it")
    } else if found.app_version().is_some() {
        Some("change `appVersion`; the empty tag follows it")
    } else if branch.is_some() {
        Some("`tagbuoy rewrite` points it at this branch's line")
    } else {
        None
    }
}
