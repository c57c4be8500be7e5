//! The `unschedulable` findings: how much a misfit matters, and what blocks each node.

use super::describe::{describe_blocker, describe_requirement};
use super::fit::{BlockedNode, Blocker};
use super::profile::Profile;
use super::purpose::Purpose;
use super::workload::Workload;
use super::{Stage, advice, fit};
use crate::config::ClusterNode;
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
    let mut findings = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let group: Vec<&Misfit> = misfits
            .iter()
            .filter(|misfit| misfit.severity == severity)
            .collect();
        if let Some(finding) = finding(title, workload, &group, profiles) {
            findings.push(finding);
        }
    }
    if purpose == Purpose::CsiNode {
        findings.extend(
            profiles
                .iter()
                .find_map(|profile| worker_left_out(title, workload, profile)),
        );
    }
    findings
}

/// A worker that only its taint keeps a storage driver off, while the driver runs elsewhere.
fn worker_left_out(title: &str, workload: &Workload, profile: &Profile) -> Option<Finding> {
    if !fit::fits(workload, profile, Stage::Ready) {
        return None;
    }
    let is_worker = |node: &&ClusterNode| node.control_plane_label().is_none();
    for node in profile.nodes.iter().filter(is_worker) {
        let blockers = fit::blockers(workload, profile, node, Stage::Ready);
        // Taints come last, so the first is one only if nothing selects against the node.
        if let Some(blocker @ Blocker::Taint(taint)) = blockers.first() {
            let message = format!(
                "{title} leaves out {} of {}: it does not tolerate {taint}",
                node.name, profile.name
            );
            let help = "pods there cannot mount this driver's volumes; tolerate every taint:\n  tolerations:\n  - operator: Exists";
            let finding = Finding::new(Rule::Unschedulable, message).with_help(help);
            return Some(
                finding
                    .at(place(blocker, workload))
                    .at_most(Severity::Warning),
            );
        }
    }
    None
}

fn misfit<'a>(workload: &Workload, purpose: Purpose, profile: &'a Profile) -> Option<Misfit<'a>> {
    // No cluster gets ready before its cloud controller manager runs.
    let is_cloud_controller = purpose == Purpose::CloudController;
    let due = if is_cloud_controller {
        Stage::Cni
    } else {
        Stage::Ready
    };
    let (stage, severity) = if is_certainly_blocked(workload, profile, due) {
        (due, Severity::Error)
    } else if is_cloud_controller && is_certainly_blocked(workload, profile, Stage::Fresh) {
        (Stage::Fresh, Severity::Warning)
    } else if !fit::fits(workload, profile, due) {
        (due, Severity::Note)
    } else {
        return None;
    };
    Some(Misfit {
        profile,
        stage,
        severity,
    })
}

fn is_certainly_blocked(workload: &Workload, profile: &Profile, stage: Stage) -> bool {
    profile.nodes.iter().all(|node| {
        fit::blockers(workload, profile, node, stage)
            .iter()
            .any(Blocker::is_certain)
    })
}

/// The finding for misfits of one severity. The first of them gives its cause and its place.
fn finding(
    title: &str,
    workload: &Workload,
    group: &[&Misfit],
    profiles: &[Profile],
) -> Option<Finding> {
    let first = group.first()?;
    let stage = first.stage;
    let BlockedNode { node, blockers } = fit::nearest_node(workload, first.profile, stage)?;
    let blocker = blockers
        .iter()
        .find(|blocker| blocker.is_certain())
        .or(blockers.first())?;
    let names: Vec<&str> = group
        .iter()
        .map(|misfit| misfit.profile.name.as_str())
        .collect();
    let names = names.join(", ");

    let finding = if let Blocker::Unmodelled(requirement) = blocker {
        let wanted = describe_requirement(requirement);
        let message =
            format!("{title} asks for a node with {wanted}, which {names} does not model");
        Finding::new(Rule::Unschedulable, message)
            .with_help("to have it judged, describe such a node under [preflight.nodes]")
    } else {
        let cause = match blocker {
            Blocker::Taint(taint) => format!("it does not tolerate {taint}"),
            _ => describe_blocker(blocker, workload, node, stage),
        };
        let until = match stage {
            Stage::Fresh => " until a CNI runs",
            Stage::Cni | Stage::Ready => "",
        };
        let message = format!("{title} fits no node of {names}{until}: {cause}");
        Finding::new(Rule::Unschedulable, message).with_help(help(workload, group, stage, profiles))
    };
    Some(finding.at(place(blocker, workload)).at_most(first.severity))
}

/// What follows from the misfits, what blocks each node, and the edit that helps.
fn help(workload: &Workload, group: &[&Misfit], stage: Stage, profiles: &[Profile]) -> String {
    let mut lines = Vec::new();
    if let Some(consequence) = consequence(workload, stage) {
        lines.push(consequence.to_owned());
    }
    for row in node_rows(workload, group) {
        lines.push(format!(
            "blocked on {} ({}):",
            row.node,
            row.profiles.join(", ")
        ));
        lines.extend(row.reasons.iter().map(|reason| format!("  {reason}")));
    }
    // Fix the first stage too where that helps, so that one edit settles the workload.
    let goal = if stage == Stage::Cni && workload.host_network {
        Stage::Fresh
    } else {
        stage
    };
    let targets: Vec<BlockedNode> = group
        .iter()
        .filter_map(|misfit| fit::nearest_node(workload, misfit.profile, goal))
        .collect();
    lines.extend(advice::advice(workload, &targets, profiles));
    lines.join("\n")
}

/// Only a cloud controller manager is a misfit before the cluster is ready.
fn consequence(workload: &Workload, stage: Stage) -> Option<&'static str> {
    match stage {
        Stage::Fresh => {
            Some("some CNIs wait for the node addresses that this cloud controller manager sets")
        }
        Stage::Cni => {
            Some("a deadlock: nodes stay uninitialized until this cloud controller manager runs")
        }
        Stage::Ready if workload.is_daemon_set => {
            Some("a DaemonSet that fits no node makes no pod, and shows no error")
        }
        Stage::Ready => None,
    }
}

/// The profiles in which a node of one name is blocked for the same reasons.
struct NodeRow<'a> {
    node: &'a str,
    reasons: Vec<String>,
    profiles: Vec<&'a str>,
}

fn node_rows<'a>(workload: &Workload, group: &[&Misfit<'a>]) -> Vec<NodeRow<'a>> {
    let mut rows: Vec<NodeRow> = Vec::new();
    for Misfit { profile, stage, .. } in group {
        for node in &profile.nodes {
            let reasons: Vec<String> = fit::blockers(workload, profile, node, *stage)
                .iter()
                .filter(|blocker| blocker.is_certain())
                .map(|blocker| describe_blocker(blocker, workload, node, *stage))
                .collect();
            let same = rows
                .iter_mut()
                .find(|row| row.node == node.name && row.reasons == reasons);
            match same {
                Some(row) => row.profiles.push(&profile.name),
                None => rows.push(NodeRow {
                    node: &node.name,
                    reasons,
                    profiles: vec![&profile.name],
                }),
            }
        }
    }
    rows
}

/// The line to edit.
fn place<'a>(blocker: &Blocker<'a>, workload: &'a Workload) -> &'a Place {
    match blocker {
        Blocker::Unmet(requirement) | Blocker::Unmodelled(requirement) => &requirement.place,
        Blocker::EmptyTerm(term) => &term.place,
        Blocker::Taint(taint) => {
            match workload.tolerations.iter().find(|own| own.key == taint.key) {
                Some(near_miss) => &near_miss.place,
                None => &workload.tolerations_place,
            }
        }
    }
}
