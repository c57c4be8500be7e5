//! The state of every floating tag, as findings and a table.

use super::floating;
use super::floating::{Floating, Lines};
use crate::config::{Policy, Style};
use crate::finding::{Finding, Rule};
use crate::plan::catalog::Catalog;
use crate::plan::{Failure, Snapshot, contents};
use crate::report::{TagRow, TagState};

pub fn audit(lines: &Lines, policy: &Policy, snapshot: &Snapshot) -> (Vec<TagRow>, Vec<Finding>) {
    let catalog = Catalog::new(policy, snapshot);
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for image in &policy.images {
        let (tags, about_image) = floating::survey(&image.repository, lines, &catalog);
        findings.extend(about_image);
        for mut tag in tags {
            findings.extend(fault(&tag).filter(|_| image.style == Style::Floating));
            match tag
                .row
                .from
                .as_ref()
                .or(tag.row.to.as_ref())
                .map(|digest| contents::platforms(snapshot, &image.repository, digest))
            {
                Some(Ok(platforms)) => tag.row.platforms = Some(platforms),
                Some(Err(failure)) if failure != Failure::Missing => {
                    findings.push(failure.finding(&tag.name()))
                }
                _ => {}
            }
            findings.append(&mut tag.findings);
            rows.push(tag.row);
        }
    }
    // An audit changes nothing, so it refuses nothing, and `[rules]` alone decides.
    (
        rows,
        findings
            .into_iter()
            .map(|finding| Finding {
                refuses: false,
                ..finding
            })
            .collect(),
    )
}

fn fault(tag: &Floating) -> Option<Finding> {
    let (name, release) = (tag.name(), &tag.release.as_ref()?.tag);
    let (rule, problem) = match (tag.row.state, &tag.row.was) {
        (TagState::Absent, _) => (Rule::FloatingAbsent, "does not exist".to_owned()),
        (TagState::Stale, Some(was)) => (Rule::FloatingStale, format!("equals {was}")),
        (TagState::Diverged, _) => return Some(floating::diverged(tag)),
        _ => return None,
    };
    Some(
        Finding::new(rule, format!("`{name}` {problem}"))
            .about(&name)
            .with_help(format!("`tagbuoy publish` puts it on {release}")),
    )
}
