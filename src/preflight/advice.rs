//! The edit that makes a workload fit, as lines of help. YAML is indented under its sentence.

use super::fit::{BlockedNode, Blocker};
use super::profile::{CONTROL_PLANE_LABEL, Profile};
use super::workload::{Field, Requirement, Workload};
use crate::config::{ClusterNode, NOT_READY_TAINT, Taint};

/// One edit after which `workload` fits all of `targets`.
pub(super) fn advice(
    workload: &Workload,
    targets: &[BlockedNode],
    profiles: &[Profile],
) -> Vec<String> {
    let mut lines = Vec::new();
    let mut taints = Vec::new();
    let mut misspells_role = false;
    let mut lacks_control_plane = false;
    for BlockedNode { node, blockers } in targets {
        for blocker in blockers {
            match blocker {
                Blocker::Taint(taint) => push_unique(&mut taints, *taint),
                Blocker::Unmet(requirement) if requirement.selects_control_plane() => {
                    if node.control_plane_label().is_some() {
                        misspells_role = true;
                    } else {
                        lacks_control_plane = true;
                    }
                }
                Blocker::Unmet(requirement) => push_unique(&mut lines, remove(requirement)),
                Blocker::EmptyTerm(_) => {
                    let line = "remove the empty term, or the whole affinity";
                    push_unique(&mut lines, line.to_owned());
                }
                Blocker::Unmodelled(_) => {}
            }
        }
    }
    if lacks_control_plane {
        lines.extend(prefer_control_plane(workload));
    } else if misspells_role {
        lines.extend(require_control_plane(workload, profiles));
    }
    if !taints.is_empty() {
        lines.extend(tolerate(&taints, workload));
    }
    lines
}

fn remove(requirement: &Requirement) -> String {
    format!(
        "remove {} from {}",
        requirement.key,
        requirement.field.name()
    )
}

fn tolerate(taints: &[&Taint], workload: &Workload) -> Vec<String> {
    let mut lines = vec![
        "add to the pod's spec:".to_owned(),
        "  tolerations:".to_owned(),
    ];
    for taint in taints {
        let entry = format!(
            "  - key: {}\n    operator: Exists\n    effect: {}",
            taint.key,
            taint.effect.name()
        );
        push_unique(&mut lines, entry);
    }
    if !workload.host_network && taints.iter().any(|taint| taint.key == NOT_READY_TAINT) {
        lines.push("to start before the CNI, the pod also needs `hostNetwork: true`".into());
    }
    lines
}

fn prefer_control_plane(workload: &Workload) -> Vec<String> {
    let in_terms = workload.terms.iter().flat_map(|term| &term.requirements);
    let mut lines = Vec::new();
    for requirement in workload.selector.iter().chain(in_terms) {
        if requirement.selects_control_plane() {
            push_unique(&mut lines, remove(requirement));
        }
    }
    lines.push(format!(
        "not every cluster has control-plane nodes, so only prefer them:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions:
          - key: {CONTROL_PLANE_LABEL}
            operator: Exists"
    ));
    lines
}

/// The label's name and value differ by distribution, so this asks only that one of them exists.
fn require_control_plane(workload: &Workload, profiles: &[Profile]) -> Vec<String> {
    let selector_roles: Vec<&Requirement> = workload
        .selector
        .iter()
        .filter(|own| own.selects_control_plane())
        .collect();
    let mut lines: Vec<String> = selector_roles.iter().map(|role| remove(role)).collect();
    lines.push(
        "role labels differ by distribution, so ask only that one exists:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:"
            .into(),
    );
    lines.extend(terms_for_each_label(workload, &selector_roles, profiles));
    lines
}

/// The workload's affinity terms, with one copy for each role label of those that need the role.
fn terms_for_each_label(
    workload: &Workload,
    selector_roles: &[&Requirement],
    profiles: &[Profile],
) -> Vec<String> {
    let mut written_terms: Vec<&[Requirement]> = workload
        .terms
        .iter()
        .map(|term| term.requirements.as_slice())
        .collect();
    // The role from `nodeSelector` needs a term to move into.
    if written_terms.is_empty() {
        written_terms.push(&[]);
    }
    let profile_labels = control_plane_labels(profiles);
    let mut terms = Vec::new();
    for requirements in written_terms {
        let (mut roles, others): (Vec<_>, Vec<_>) = requirements
            .iter()
            .partition(|own| own.selects_control_plane());
        roles.extend(selector_roles);
        if roles.is_empty() {
            if !others.is_empty() {
                terms.push(term_yaml(None, &others));
            }
            continue;
        }
        // The label as written stays among them, for the old clusters that it was meant for.
        let written_labels = roles.iter().map(|role| role.key.as_str());
        for label in profile_labels.iter().copied().chain(written_labels) {
            push_unique(&mut terms, term_yaml(Some(label), &others));
        }
    }
    terms
}

/// The current label, and those that the profiles use.
fn control_plane_labels(profiles: &[Profile]) -> Vec<&'static str> {
    let mut labels = vec![CONTROL_PLANE_LABEL];
    let nodes = profiles.iter().flat_map(|profile| &profile.nodes);
    for label in nodes.filter_map(ClusterNode::control_plane_label) {
        push_unique(&mut labels, label);
    }
    labels
}

fn term_yaml(role_label: Option<&str>, others: &[&Requirement]) -> String {
    let mut lines = Vec::new();
    for field in [Field::MatchExpressions, Field::MatchFields] {
        let mut entries = Vec::new();
        if field == Field::MatchExpressions
            && let Some(label) = role_label
        {
            entries.push(format!("- key: {label}"));
            entries.push("  operator: Exists".to_owned());
        }
        for requirement in others.iter().filter(|own| own.field == field) {
            entries.push(format!("- key: {}", requirement.key));
            entries.push(format!("  operator: {}", requirement.operator.name()));
            if !requirement.values.is_empty() {
                entries.push(format!("  values: {:?}", requirement.values));
            }
        }
        if !entries.is_empty() {
            lines.push(format!("{}:", field.name()));
            lines.extend(entries);
        }
    }
    format!("        - {}", lines.join("\n          "))
}

fn push_unique<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
