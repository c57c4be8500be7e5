//! The `unschedulable` findings: how much a misfit matters, and what blocks each node.

use super::describe::{describe, wish};
use super::fit::Blocker;
use super::profile::Profile;
use super::purpose::Purpose;
use super::workload::Workload;
use super::{Stage, advice, fit};
use crate::finding::{Finding, Rule, Severity};
use crate::source::Place;

/// A profile with no node for the workload at the stage that matters.
struct Misfit<'a> {
    profile: &'a Profile,
    stage: Stage,
    severity: Severity,
}

/// At most one finding for each severity, however many profiles share it.
pub(super) fn findings(
    title: &str,
    workload: &Workload,
    purpose: Purpose,
    profiles: &[Profile],
) -> Vec<Finding> {
    let misfits: Vec<Misfit> = profiles
        .iter()
        .filter_map(|profile| misfit(workload, purpose, profile))
        .collect();
    let of_severity = |severity: Severity| {
        let group: Vec<&Misfit> = misfits
            .iter()
            .filter(|misfit| misfit.severity == severity)
            .collect();
        finding(title, workload, &group, profiles)
    };
    [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter_map(of_severity)
        .collect()
}

fn misfit<'a>(workload: &Workload, purpose: Purpose, profile: &'a Profile) -> Option<Misfit<'a>> {
    let is_blocked = |stage: Stage| {
        let blocks = |node| {
            fit::blockers(workload, profile, node, stage)
                .iter()
                .any(Blocker::is_certain)
        };
        profile.nodes.iter().all(blocks)
    };
    let due = if purpose == Purpose::CloudController {
        Stage::Cni
    } else {
        Stage::Ready
    };
    let (stage, severity) = if is_blocked(due) {
        (due, Severity::Error)
    } else if purpose == Purpose::CloudController && is_blocked(Stage::Fresh) {
        (Stage::Fresh, Severity::Warning)
    } else {
        (!fit::fits(workload, profile, due)).then_some((due, Severity::Note))?
    };
    Some(Misfit {
        profile,
        stage,
        severity,
    })
}

fn finding(
    title: &str,
    workload: &Workload,
    group: &[&Misfit],
    profiles: &[Profile],
) -> Option<Finding> {
    let Misfit {
        profile,
        stage,
        severity,
    } = **group.first()?;
    let (node, blockers) = nearest(workload, profile, stage)?;
    let main = blockers
        .iter()
        .find(|blocker| blocker.is_certain())
        .or(blockers.first())?;
    let names = group
        .iter()
        .map(|misfit| misfit.profile.name.as_str())
        .collect::<Vec<_>>()
        .join(", ");
    let finding = |message: String, help: String| {
        Finding::new(Rule::Unschedulable, message)
            .with_help(help)
            .at(place(main, workload))
            .at_most(severity)
    };
    if let Blocker::Unmodelled(wanted) = main {
        let message = format!(
            "{title} asks for a node with {}, which {names} does not model",
            wish(wanted)
        );
        return Some(finding(
            message,
            "to have it judged, describe such a node under [preflight.nodes]".into(),
        ));
    }
    let cause = match main {
        Blocker::Taint(taint) => format!("it does not tolerate {taint}"),
        _ => describe(main, workload, node, stage),
    };
    let (message, consequence) = match stage {
        Stage::Fresh => (
            format!("{title} fits no node of {names} until a CNI runs: {cause}"),
            Some("some CNIs wait for the node addresses that this cloud controller manager sets"),
        ),
        Stage::Cni => (
            format!("{title} fits no node of {names}: {cause}"),
            Some("a deadlock: nodes stay uninitialized until this cloud controller manager runs"),
        ),
        Stage::Ready => (
            format!("{title} fits no node of {names}: {cause}"),
            Some("a DaemonSet that fits no node makes no pod, and shows no error")
                .filter(|_| workload.is_daemon_set),
        ),
    };
    // Mend the first stage too where that helps, so that one edit settles the workload.
    let goal = if stage == Stage::Cni && workload.host_network {
        Stage::Fresh
    } else {
        stage
    };
    let targets: Vec<_> = group
        .iter()
        .filter_map(|misfit| nearest(workload, misfit.profile, goal))
        .collect();
    let mut help: Vec<String> = consequence.into_iter().map(String::from).collect();
    help.extend(node_lines(workload, group));
    help.extend(advice::advice(workload, &targets, profiles));
    Some(finding(message, help.join("\n")))
}

/// The node that the workload most nearly fits.
fn nearest<'a>(
    workload: &'a Workload,
    profile: &'a Profile,
    stage: Stage,
) -> Option<advice::Target<'a>> {
    let candidates = profile
        .nodes
        .iter()
        .map(|node| (node, fit::blockers(workload, profile, node, stage)));
    // Of equals the last wins: a worker, which asks for no role.
    candidates
        .rev()
        .min_by_key(|(node, blockers)| fit::distance(blockers, node))
}

/// What blocks each node, with the profiles that share a node and its reasons on one line.
fn node_lines(workload: &Workload, group: &[&Misfit]) -> Vec<String> {
    let mut rows: Vec<(&str, Vec<String>, Vec<&str>)> = Vec::new();
    for Misfit { profile, stage, .. } in group {
        for node in &profile.nodes {
            let blockers = fit::blockers(workload, profile, node, *stage)
                .into_iter()
                .filter(Blocker::is_certain);
            let reasons: Vec<String> = blockers
                .map(|blocker| describe(&blocker, workload, node, *stage))
                .collect();
            match rows
                .iter_mut()
                .find(|(name, known, _)| *name == node.name && *known == reasons)
            {
                Some((_, _, profiles)) => profiles.push(&profile.name),
                None => rows.push((&node.name, reasons, vec![&profile.name])),
            }
        }
    }
    let lines = |(node, reasons, profiles): (&str, Vec<String>, Vec<&str>)| {
        let reasons = reasons.into_iter().map(|reason| format!("  {reason}"));
        std::iter::once(format!("blocked on {node} ({}):", profiles.join(", "))).chain(reasons)
    };
    rows.into_iter().flat_map(lines).collect()
}

fn place<'a>(blocker: &Blocker<'a>, workload: &'a Workload) -> &'a Place {
    match blocker {
        Blocker::Unmet(wanted) | Blocker::Unmodelled(wanted) => &wanted.place,
        Blocker::EmptyTerm(term) => &term.place,
        Blocker::Taint(taint) => {
            let near_miss = workload
                .tolerations
                .iter()
                .find(|toleration| toleration.key == taint.key);
            near_miss.map_or(&workload.tolerations_place, |toleration| &toleration.place)
        }
    }
}
