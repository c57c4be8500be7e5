//! Can each reference be pulled, and is it on its branch's line?

mod explain;
mod line;
mod lint;
mod lookup;
mod resolve;

pub use lint::unreferenced;
pub use lookup::{Status, Verdict};
pub use resolve::resolve;

use super::catalog::Catalog;
use super::treatment::Treatment;
use super::{Inventory, Requirements, Snapshot};
use crate::config::{OwnImage, Policy};
use crate::extract::Occurrence;
use crate::finding::{Finding, Related, Rule};
use line::LineFinding;
use lookup::Lookup;

#[derive(Default)]
pub struct Plan {
    /// One for each reference, in their order.
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
}

pub fn plan(
    inventories: &[Inventory],
    requirements: &Requirements,
    policy: &Policy,
    snapshot: &Snapshot,
) -> Plan {
    let catalog = Catalog::new(snapshot);
    let mut checker = Checker {
        lookup: Lookup::new(requirements, policy, &catalog),
        policy,
        catalog: &catalog,
        findings: Vec::new(),
    };
    let mut verdicts = Vec::new();
    for inventory in inventories {
        let treatments = Treatment::of_all(&inventory.occurrences, policy);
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
            if let Some(own) = own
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
                && let Some(step) = next_step(found, own, treatment, inventory)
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
}

/// How to put a reference to an own image right.
fn next_step(
    found: &Occurrence,
    own: OwnImage,
    treatment: Treatment,
    inventory: &Inventory,
) -> Option<&'static str> {
    if found.app_version().is_some() {
        Some("change `appVersion`; the empty tag follows it")
    } else if treatment.is_live() && inventory.revision.line(own.component).is_ok() {
        Some("`tagbuoy rewrite` points it at this branch's line")
    } else {
        None
    }
}
