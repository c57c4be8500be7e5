//! Kubernetes' matching of a pod to a node.

use super::Stage;
use super::profile::Profile;
use super::workload::{NodeSelectorTerm, Requirement, Workload};
use crate::config::{ClusterNode, Effect, Taint};

/// One thing that keeps a pod off a node.
#[derive(Clone, Copy, Debug)]
pub(super) enum Blocker<'a> {
    Taint(&'a Taint),
    Unmet(&'a Requirement),
    /// A requirement that this node does not meet, but that a real cluster's node may.
    Unmodelled(&'a Requirement),
    EmptyTerm(&'a NodeSelectorTerm),
}

impl Blocker<'_> {
    /// Whether it would block on a real cluster too.
    pub fn is_certain(&self) -> bool {
        !matches!(self, Self::Unmodelled(_))
    }
}

/// A node, and all that keeps a pod off it.
pub(super) struct BlockedNode<'a> {
    pub node: &'a ClusterNode,
    pub blockers: Vec<Blocker<'a>>,
}

/// How much of the author's intent a fit would give up. Earlier fields weigh more in the order.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    unmet: usize,
    /// The node has the control-plane role that is asked for, under another label or value.
    misspelt_roles: usize,
    taints: usize,
    unmodelled: usize,
}

impl Distance {
    fn of(blockers: &[Blocker], node: &ClusterNode) -> Self {
        let is_control_plane = node.control_plane_label().is_some();
        let mut distance = Self::default();
        for blocker in blockers {
            match blocker {
                Blocker::Unmet(wanted) if is_control_plane && wanted.selects_control_plane() => {
                    distance.misspelt_roles += 1;
                }
                Blocker::Unmet(_) | Blocker::EmptyTerm(_) => distance.unmet += 1,
                Blocker::Taint(_) => distance.taints += 1,
                Blocker::Unmodelled(_) => distance.unmodelled += 1,
            }
        }
        distance
    }
}

pub(super) fn fits(workload: &Workload, profile: &Profile, stage: Stage) -> bool {
    profile
        .nodes
        .iter()
        .any(|node| blockers(workload, profile, node, stage).is_empty())
}

/// The node that the workload most nearly fits.
pub(super) fn nearest_node<'a>(
    workload: &'a Workload,
    profile: &'a Profile,
    stage: Stage,
) -> Option<BlockedNode<'a>> {
    profile
        .nodes
        .iter()
        // Of equals the last wins: a worker, which asks for no role.
        .rev()
        .map(|node| BlockedNode {
            node,
            blockers: blockers(workload, profile, node, stage),
        })
        .min_by_key(|blocked| Distance::of(&blocked.blockers, blocked.node))
}

/// All that keeps the pod off `node`. Of the affinity terms, the one nearest to holding counts.
pub(super) fn blockers<'a>(
    workload: &'a Workload,
    profile: &Profile,
    node: &'a ClusterNode,
    stage: Stage,
) -> Vec<Blocker<'a>> {
    let mut blockers = unmet(&workload.selector, profile, node, stage);
    let nearest_term = workload
        .terms
        .iter()
        .map(|term| match term.requirements.as_slice() {
            [] => vec![Blocker::EmptyTerm(term)],
            requirements => unmet(requirements, profile, node, stage),
        })
        .min_by_key(|blockers| Distance::of(blockers, node));
    blockers.extend(nearest_term.unwrap_or_default());
    for taint in node.taints(stage) {
        if repels(taint, workload) {
            blockers.push(Blocker::Taint(taint));
        }
    }
    blockers
}

fn unmet<'a>(
    requirements: &'a [Requirement],
    profile: &Profile,
    node: &ClusterNode,
    stage: Stage,
) -> Vec<Blocker<'a>> {
    let mut blockers = Vec::new();
    for requirement in requirements {
        let is_label = requirement.field.is_about_labels();
        let actual = if is_label {
            node.label(&requirement.key, stage)
        } else {
            Some(node.name.as_str())
        };
        if requirement.accepts(actual) {
            continue;
        }
        if is_label && profile.models(&requirement.key, stage) {
            blockers.push(Blocker::Unmet(requirement));
        } else {
            blockers.push(Blocker::Unmodelled(requirement));
        }
    }
    blockers
}

pub(super) fn repels(taint: &Taint, workload: &Workload) -> bool {
    let applies = match taint.effect {
        Effect::PreferNoSchedule => false,
        // `nodeName` skips the scheduler, but the DaemonSet controller applies the taints by itself.
        Effect::NoSchedule => workload.is_daemon_set || !workload.has_node_name(),
        Effect::NoExecute => true,
    };
    applies
        && !workload.tolerations.iter().any(|own| own.matches(taint))
        && !is_tolerated_by_default(taint, workload)
}

/// The tolerations that the DaemonSet controller and the DefaultTolerationSeconds plugin add.
fn is_tolerated_by_default(taint: &Taint, workload: &Workload) -> bool {
    let Some(condition) = taint.key.strip_prefix("node.kubernetes.io/") else {
        return false;
    };
    match condition {
        "not-ready" | "unreachable" if taint.effect == Effect::NoExecute => {
            // The plugin leaves a taint alone that the pod already names.
            workload.is_daemon_set || !workload.tolerations.iter().any(|own| own.addresses(taint))
        }
        "disk-pressure" | "memory-pressure" | "pid-pressure" | "unschedulable" => {
            taint.effect == Effect::NoSchedule && workload.is_daemon_set
        }
        "network-unavailable" => {
            taint.effect == Effect::NoSchedule && workload.is_daemon_set && workload.host_network
        }
        _ => false,
    }
}
