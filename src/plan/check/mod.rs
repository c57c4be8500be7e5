//! Can each reference be pulled, and is it on its branch's line?

pub mod charts;
mod explain;
pub mod gate;
mod line;
mod lint;
mod lookup;
mod moved;
mod release;
mod resolve;
mod withdrawn;

pub use lint::unreferenced;
pub use lookup::{Answer, Status};
pub use release::Pending;
pub use resolve::resolve;

use super::catalog::Catalog;
use super::{Inventory, Requirements, Snapshot, platforms, rewrite, strangers};
use crate::config::{OwnImage, Policy};
use crate::extract::{Pin, ReferenceKind, Resolution};
use crate::finding::{Finding, Related, Rule};
use crate::image::{Channel, ImageRef, Line};
use crate::judge::Verdict;
use crate::plan::successor::Abandoned;
use crate::plan::tags::expect::Expected;
use crate::plan::{BranchLine, Failure};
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
    /// Likewise.
    pub answers: Vec<Answer>,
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
    let (mut answers, mut verdicts) = (Vec::new(), Vec::new());
    for inventory in inventories {
        let expected = request
            .expected
            .as_ref()
            .map(|release| release.goal.version.line());
        let judged = inventory.verdicts(policy, expected);
        for (found, verdict) in inventory.pins.iter().zip(&judged) {
            answers.push(checker.check(found, *verdict, inventory));
        }
        verdicts.extend(judged);
    }
    if let Some(release) = &request.expected {
        checker
            .findings
            .extend(lost_platforms(release, policy, &catalog));
    }
    Plan {
        verdicts,
        answers,
        findings: checker.findings,
    }
}

/// Compares each own image of `release`, in each variant, with the release before.
fn lost_platforms(release: &Expected, policy: &Policy, catalog: &Catalog) -> Vec<Finding> {
    let mut findings = Vec::new();
    for own in policy.images().filter(|own| release.covers(own.component)) {
        for variant in catalog.variants(own).unwrap_or_default() {
            let variant = variant.as_ref();
            if let Ok(image) = release.listed(own, variant, catalog) {
                let version = release.goal.version.version;
                findings.extend(platforms::of_release(
                    own, &image, version, variant, catalog,
                ));
            }
        }
    }
    findings
}

struct Checker<'a> {
    request: &'a Request,
    policy: &'a Policy,
    catalog: &'a Catalog<'a>,
    lookup: Lookup<'a>,
    findings: Vec<Finding>,
}

impl Checker<'_> {
    fn check(&mut self, found: &Pin, verdict: Verdict, inventory: &Inventory) -> Answer {
        if let Some(release) = &self.request.expected {
            let finding = gate::of_reference(found, verdict, release, self.policy, self.catalog);
            self.findings
                .extend(finding.map(|finding| finding.on(inventory.branch.as_ref())));
        }
        if verdict.spared_by().is_some() {
            return Answer::default();
        }
        let own = found
            .image()
            .and_then(|image| self.policy.own(&image.repository));
        let mut problems = lint::findings(found, verdict, self.policy);
        let mut answer = Answer::default();
        let branch = match own {
            Some(own) if verdict.is_live() => inventory.revision.line(own.component).ok(),
            _ => None,
        };
        if let Resolution::Chart(listing) = &found.resolution {
            answer = charts::answer(listing, self.request.pending.as_ref(), &mut problems);
        }
        if let Some(image) = found.image() {
            let aim = own
                .zip(branch)
                .and_then(|(own, branch)| aim(image, own, branch, self.catalog));
            answer = self.lookup.answer(image, found.kind, aim, &mut problems);
            let snapshot = self.catalog.snapshot;
            if let Some(abandoned) = Abandoned::of(image, found.kind, self.policy, snapshot) {
                let is_miss =
                    |finding: &&mut Finding| matches!(finding.rule, Rule::Missing | Rule::Denied);
                for finding in problems.iter_mut().filter(is_miss) {
                    finding.help = Some(moved::help(&abandoned, found, verdict));
                }
            }
            if answer.exists() {
                problems.extend(strangers::login_required(
                    image,
                    self.policy.audience,
                    snapshot,
                ));
            }
            if let Some(own) = own.filter(|_| verdict.is_live()) {
                problems.extend(withdrawn::finding(image, &answer, own, self.catalog));
            }
            let is_pending = answer.status == Status::Missing
                && own
                    .or_else(|| self.released_with(found))
                    .is_some_and(|own| self.is_pending(image, own, inventory));
            if is_pending {
                problems.retain(|finding| finding.rule != Rule::Missing);
                problems.push(release::pending(image));
            }
            let is_expected = |own: OwnImage| {
                self.request
                    .expected
                    .as_ref()
                    .is_some_and(|release| release.covers(own.component))
            };
            if let Some(own) = own
                && !is_expected(own)
                && !is_pending
                && let Some(branch) = branch
            {
                match line::judge(image, &answer, own, branch, self.catalog) {
                    Some(LineFinding::AtReference(finding)) => problems.push(finding),
                    Some(LineFinding::OfBranch(finding)) => {
                        self.findings.push(finding.on(inventory.branch.as_ref()))
                    }
                    Some(LineFinding::OfImage(finding)) => self.findings.push(finding),
                    None => {}
                }
            }
        }
        for finding in problems {
            let mut finding = with_app_version(finding, found);
            if let Some(supplied) = &found.details().supplied {
                finding = finding.and_help(&charts::origin(supplied));
            }
            let uses = found.details().uses.iter();
            finding.uses = uses.map(|used| used.file.clone()).collect();
            if let Some(own) = own
                && matches!(
                    finding.rule,
                    Rule::Missing | Rule::WrongLine | Rule::Withdrawn
                )
                && let Some(step) = next_step(found, own, branch, self.catalog)
            {
                finding = finding.and_help(&step);
            }
            self.findings.push(
                verdict
                    .lower(finding)
                    .at(&found.place)
                    .on(inventory.branch.as_ref()),
            );
        }
        answer
    }

    /// The own image that a chart or another artifact is published beside.
    fn released_with(&self, found: &Pin) -> Option<OwnImage<'_>> {
        if found.kind == ReferenceKind::Image {
            return None;
        }
        let name = &found.image()?.repository;
        let owner = name.path().split('/').next();
        self.policy.images().find(|own| {
            let is_beside = own.repository.host() == name.host()
                && own.repository.path().split('/').next() == owner;
            is_beside || own.repository.last_segment() == name.last_segment()
        })
    }

    fn is_pending(&self, image: &ImageRef, own: OwnImage, inventory: &Inventory) -> bool {
        let branch = inventory.revision.line(own.component).ok();
        self.request
            .pending
            .as_ref()
            .is_some_and(|pending| pending.covers(image, own, branch, self.catalog))
    }
}

fn with_app_version(mut finding: Finding, found: &Pin) -> Finding {
    finding.related = found.app_version().map(|place| Related {
        place: place.clone(),
        label: "`appVersion` supplies the tag",
    });
    finding
}

/// The line that a rewrite would put a missing `image` on.
fn aim(image: &ImageRef, own: OwnImage, branch: BranchLine, catalog: &Catalog) -> Option<Line> {
    let is_missing = catalog.snapshot.digest(image) == Err(Failure::Missing);
    if !is_missing || rewrite::is_ahead(image, own, branch, catalog) {
        return None;
    }
    catalog.line_on(own, branch).ok()?
}

/// How to put a reference to an own image right. `branch` is absent unless it is live.
fn next_step(
    found: &Pin,
    own: OwnImage,
    branch: Option<BranchLine>,
    catalog: &Catalog,
) -> Option<String> {
    let (image, branch) = (found.image()?, branch?);
    if rewrite::is_ahead(image, own, branch, catalog) {
        return Some("if this release is being prepared, `--pending` accepts it".into());
    }
    let variant = own
        .component
        .split_variant(rewrite::written_tag(image))
        .variant;
    let channel = Channel::minor(catalog.line_on(own, branch).ok()??, variant);
    let release = catalog.newest(own, &channel).ok()??;
    if found.app_version().is_some() {
        return Some(format!("`tagbuoy rewrite` moves `appVersion` to {release}"));
    }
    let tag = if own.is_named_by_line() && !found.needs_release() {
        catalog.tag(own, &channel, Some(&release))?
    } else {
        release.tag
    };
    if image.tag.as_ref() == Some(&tag) {
        return None;
    }
    Some(format!("`tagbuoy rewrite` points it at `{tag}`"))
}
