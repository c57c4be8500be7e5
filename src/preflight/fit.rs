//! Kubernetes' matching of a pod to a node.

use super::Stage;
use super::profile::{Node, Profile};
use super::workload::{Field, Requirement, Term, Workload};
use crate::config::{Effect, Taint};

/// One thing that keeps a pod off a node.
#[derive(Clone, Copy, Debug)]
pub(super) enum Blocker<'a> {
    Taint(&'a Taint),
    Unmet(&'a Requirement),
    /// A requirement that this node does not meet, but that a real cluster's node may.
    Unmodelled(&'a Requirement),
    EmptyTerm(&'a Term),
}

impl Blocker<'_> {
    pub fn is_certain(&self) -> bool {
        !matches!(self, Self::Unmodelled(_))
    }
}

pub(super) fn fits(workload: &Workload, profile: &Profile, stage: Stage) -> bool {
    profile
        .nodes
        .iter()
        .any(|node| blockers(workload, profile, node, stage).is_empty())
}

/// All that keeps the pod off `node`. Of the affinity terms, the one nearest to holding counts.
pub(super) fn blockers<'a>(
    workload: &'a Workload,
    profile: &Profile,
    node: &'a Node,
    stage: Stage,
) -> Vec<Blocker<'a>> {
    let unmet = |requirement: &'a Requirement| {
        let is_label = requirement.field.is_about_labels();
        let actual = if is_label {
            node.label(&requirement.key, stage)
        } else {
            Some(node.name.as_str())
        };
        (!requirement.accepts(actual)).then(|| {
            let is_modelled = is_label && profile.models(&requirement.key, stage);
            if is_modelled {
                Blocker::Unmet(requirement)
            } else {
                Blocker::Unmodelled(requirement)
            }
        })
    };
    let terms = workload
        .terms
        .iter()
        .map(|term| match term.requirements.as_slice() {
            [] => vec![Blocker::EmptyTerm(term)],
            requirements => requirements.iter().filter_map(unmet).collect(),
        });
    let nearest_term = terms
        .min_by_key(|blockers| distance(blockers, node))
        .unwrap_or_default();
    let taints = node
        .taints(stage)
        .filter(|taint| repels(taint, workload))
        .map(Blocker::Taint);
    workload
        .selector
        .iter()
        .filter_map(unmet)
        .chain(nearest_term)
        .chain(taints)
        .collect()
}

/// Orders nodes by how much of the author's intent a fit would give up, the least first.
pub(super) fn distance(blockers: &[Blocker], node: &Node) -> [usize; 4] {
    let mut counts = [0; 4];
    for blocker in blockers {
        let rank = match blocker {
            Blocker::Unmet(wanted)
                if wanted.seeks_control_plane() && node.control_plane_label().is_some() =>
            {
                1
            }
            Blocker::Unmet(_) | Blocker::EmptyTerm(_) => 0,
            Blocker::Taint(_) => 2,
            Blocker::Unmodelled(_) => 3,
        };
        counts[rank] += 1;
    }
    counts
}

pub(super) fn repels(taint: &Taint, workload: &Workload) -> bool {
    // `nodeName` skips the scheduler, but the DaemonSet controller applies the taints by itself.
    let is_bound = !workload.is_daemon_set
        && workload
            .selector
            .iter()
            .any(|wanted| wanted.field == Field::NodeName);
    let applies = match taint.effect {
        Effect::PreferNoSchedule => false,
        Effect::NoSchedule => !is_bound,
        Effect::NoExecute => true,
    };
    applies
        && !workload.tolerations.iter().any(|own| own.matches(taint))
        && !is_tolerated_for_it(taint, workload)
}

/// The tolerations that the DaemonSet controller and the DefaultTolerationSeconds plugin add.
fn is_tolerated_for_it(taint: &Taint, workload: &Workload) -> bool {
    match (taint.key.strip_prefix("node.kubernetes.io/"), taint.effect) {
        (Some("not-ready" | "unreachable"), Effect::NoExecute) => {
            workload.is_daemon_set || !workload.tolerations.iter().any(|own| own.addresses(taint))
        }
        (
            Some("disk-pressure" | "memory-pressure" | "pid-pressure" | "unschedulable"),
            Effect::NoSchedule,
        ) => workload.is_daemon_set,
        (Some("network-unavailable"), Effect::NoSchedule) => {
            workload.is_daemon_set && workload.host_network
        }
        _ => false,
    }
}
