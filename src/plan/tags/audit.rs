//! The state of every floating tag, as findings and a table.

use super::mirrors;
use super::survey::{Survey, survey};
use super::{FloatingTag, Lines, TagState};
use crate::config::Policy;
use crate::finding::{Finding, Rule, Severity};
use crate::image::TagKind;
use crate::plan::catalog::Catalog;
use crate::plan::{Contents, Failure, Snapshot};

pub fn plan(lines: &Lines, policy: &Policy, snapshot: &Snapshot) -> Survey {
    let catalog = Catalog::new(snapshot);
    let mut plan = Survey::default();
    for image in policy.images() {
        // An audit shows the tags that the image does not keep too.
        let survey = match survey(image, lines, |_| true, &catalog) {
            Ok(survey) => survey,
            Err(failure) => {
                plan.findings.push(failure.finding(image.repository));
                continue;
            }
        };
        plan.findings.extend(survey.findings);
        plan.findings
            .extend(mirrors::findings(image, lines, &catalog));
        for mut tag in survey.tags {
            if image.keeps(tag.channel.kind()) {
                plan.findings.extend(fault(&tag));
            } else if tag.channel.kind() != TagKind::Minor {
                plan.findings.extend(lagging(&tag));
            }
            if let Some(digest) = tag.digest.as_ref().or(tag.target_digest.as_ref()) {
                match Contents::of(snapshot, image.repository).platforms(digest) {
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

/// Nobody has said what this tag is meant to follow, and one that equals no release may follow a branch.
fn lagging(tag: &FloatingTag) -> Option<Finding> {
    if tag.state != TagState::Stale {
        return None;
    }
    let image = tag.image();
    let message = format!(
        "`{image}` equals {}, and {} is out",
        tag.equals.as_ref()?,
        tag.target.as_ref()?
    );
    let help = "with `floating = [\"minor\", \"major\", \"latest\"]` in the config, `tagbuoy publish` moves it";
    Some(
        Finding::new(Rule::FloatingStale, message)
            .about(&image)
            .with_help(help)
            .at_most(Severity::Warning),
    )
}
