//! The own charts that have a numbering of their own.

use super::bump::{Bump, ChartVersion, Confidence};
use super::change::{Basis, Change, Left, Subject};
use super::request::{Plan, Request};
use super::skip::SkipReason;
use super::versions::{bumped, version_change};
use crate::extract::versions::{Chart, Sought};
use crate::extract::{Owner, Setting};
use crate::image::without_v;
use crate::plan::{Goal, Mentions};
use crate::source::{Document, Spot};

/// What the own charts need after the changes of `plan`: new versions if `step` asks for them, or else notes.
///
/// `is_unbumped` says whether a chart still has the version of the last release, and `holding` gives
/// the files that hold a text.
pub fn renumber(
    mentions: &Mentions,
    step: Option<&ChartVersion>,
    request: &Request,
    plan: &Plan,
    is_unbumped: &dyn Fn(&Chart) -> bool,
    holding: &dyn Fn(&str) -> Vec<Document>,
) -> Plan {
    let mut more = Plan::default();
    for chart in mentions
        .identity
        .charts
        .iter()
        .filter(|chart| request.selects(&chart.file))
    {
        let folder = chart.file.folder();
        let has_changed = plan
            .changes
            .iter()
            .flat_map(|change| &change.edits)
            .any(|edit| edit.spot.path.is_within(&folder));
        let is_placeholder =
            chart.version.is_empty() || without_v(&chart.version).starts_with("0.0.0");
        let has_release_version = request
            .preparation
            .is_some_and(|release| release.goal.version.as_str() == without_v(&chart.version));
        if is_placeholder || has_release_version || moves(plan, chart, Setting::ChartVersion) {
            continue;
        }
        let is_due = |step: &&ChartVersion| {
            matches!(step, ChartVersion::Exactly(_)) || has_changed || is_unbumped(chart)
        };
        match step.filter(is_due).and_then(|step| step.after(&chart.version)) {
            Some(version) if version.as_str() == without_v(&chart.version) || plan.is_blocked => {}
            Some(version) => {
                let bump = Bump::new(&chart.version, &Goal { version, has_v: false }, Confidence::Certain);
                for document in holding(&bump.old).iter().filter(|document| request.selects(&document.path)) {
                    move_pins(document, chart, &bump, mentions, plan, &mut more);
                }
            }
            None if has_changed => more.notes.push(format!(
                "{} keeps its version {}, which may need a bump, as `rewrite --to … --chart-version patch` gives it",
                chart.file, chart.version
            )),
            None => {}
        }
    }
    for chart in mentions
        .identity
        .charts
        .iter()
        .filter(|chart| chart.is_locked)
    {
        if moves(plan, chart, Setting::ChartPin) || moves(&more, chart, Setting::ChartPin) {
            more.notes.push(format!(
                "a dependency changed in {}, so run `helm dependency update` there",
                chart.file
            ));
        }
    }
    more
}

fn moves(plan: &Plan, chart: &Chart, setting: Setting) -> bool {
    plan.changes.iter().any(|change| {
        change.place.path == chart.file && change.subject == Subject::Version(setting)
    })
}

/// Adds to `more` what `bump` of `chart` comes to in `document`, beside the changes of `plan`.
fn move_pins(
    document: &Document,
    chart: &Chart,
    bump: &Bump,
    mentions: &Mentions,
    plan: &Plan,
    more: &mut Plan,
) {
    let sought = [Sought {
        old: &bump.old,
        new: &bump.new.version,
    }];
    let mut made: Vec<&Spot> = Vec::new();
    let pins = mentions.read(document, &sought, None, false);
    for (pin, verdict) in &pins {
        let Some(mention) = pin.mention() else {
            continue;
        };
        let is_its_download = mention
            .goes_with
            .as_ref()
            .is_some_and(|other| made.contains(&other));
        let is_its_pin =
            mention.owner == Owner::Project && mention.chart.as_ref() == Some(&chart.name);
        let is_taken = || {
            plan.changes
                .binary_search_by(|change| change.place.cmp(&pin.place))
                .is_ok()
        };
        if !(is_its_pin || is_its_download) || is_taken() {
            continue;
        }
        if let Some(evidence) = verdict.held_by() {
            more.left.push(Left::new(pin, SkipReason::Held(evidence)));
        } else if mention.has_checksum {
            more.left.push(Left::new(pin, SkipReason::Pinned));
        } else {
            made.push(&mention.number);
            more.changes.push(Change {
                basis: Basis::Config,
                ..version_change(pin, bumped(mention, bump))
            });
        }
    }
}
