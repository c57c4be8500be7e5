//! The state of every floating tag, as findings and a table.

use super::survey::survey;
use super::{FloatingTag, Lines, TagState};
use crate::config::Policy;
use crate::finding::{Finding, Rule};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Snapshot, contents};

#[derive(Default)]
pub struct Plan {
    pub tags: Vec<FloatingTag>,
    pub findings: Vec<Finding>,
}

pub fn plan(lines: &Lines, policy: &Policy, snapshot: &Snapshot) -> Plan {
    let catalog = Catalog::new(snapshot);
    let mut plan = Plan::default();
    for image in policy.images() {
        let survey = match survey(image, lines, &catalog) {
            Ok(survey) => survey,
            Err(failure) => {
                plan.findings.push(failure.finding(image.repository));
                continue;
            }
        };
        plan.findings.extend(survey.findings);
        for mut tag in survey.tags {
            if image.floats() {
                plan.findings.extend(fault(&tag));
            }
            if let Some(digest) = tag.digest.as_ref().or(tag.target_digest.as_ref()) {
                match contents::platforms(snapshot, image.repository, digest) {
                    Ok(platforms) => tag.platforms = Some(platforms),
                    Err(Failure::Missing) => {}
                    Err(failure) => plan.findings.push(failure.finding(&tag.image())),
                }
            }
            plan.tags.push(tag);
        }
    }
    // An audit changes nothing, so it refuses nothing, and `[rules]` alone decides.
    for finding in &mut plan.findings {
        finding.refuses = false;
    }
    plan
}

fn fault(tag: &FloatingTag) -> Option<Finding> {
    let image = tag.image();
    let finding = match tag.state {
        TagState::Absent => Finding::new(Rule::FloatingAbsent, format!("`{image}` does not exist")),
        TagState::Stale => Finding::new(
            Rule::FloatingStale,
            format!("`{image}` equals {}", tag.equals.as_ref()?),
        ),
        TagState::Diverged => return Some(tag.diverged_finding()),
        _ => return None,
    };
    let help = format!("`tagbuoy publish` puts it on {}", tag.target.as_ref()?);
    Some(finding.about(&image).with_help(help))
}
