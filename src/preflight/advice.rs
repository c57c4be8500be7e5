//! The edit that makes a workload fit, as lines of help. YAML is indented under its sentence.

use super::fit::Blocker;
use super::profile::{CONTROL_PLANE_LABELS, NOT_READY, Node, Profile};
use super::workload::{Field, Requirement, Workload};
use crate::config::Taint;

/// A node to make the workload fit, and what is in the way.
pub(super) type Target<'a> = (&'a Node, Vec<Blocker<'a>>);

pub(super) fn advice(workload: &Workload, targets: &[Target], profiles: &[Profile]) -> Vec<String> {
    let (mut lines, mut taints) = (Vec::new(), Vec::new());
    let (mut misspells_role, mut lacks_control_plane) = (false, false);
    for (node, blockers) in targets {
        for blocker in blockers {
            match blocker {
                Blocker::Taint(taint) => push_new(&mut taints, *taint),
                Blocker::Unmet(wanted) if !wanted.seeks_control_plane() => {
                    push_new(&mut lines, removal(wanted))
                }
                Blocker::Unmet(_) if node.control_plane_label().is_some() => misspells_role = true,
                Blocker::Unmet(_) => lacks_control_plane = true,
                Blocker::EmptyTerm(_) => push_new(
                    &mut lines,
                    "remove the empty term, or the whole affinity".into(),
                ),
                Blocker::Unmodelled(_) => {}
            }
        }
    }
    if lacks_control_plane {
        lines.extend(prefer_control_plane(workload));
    } else if misspells_role {
        lines.extend(require_control_plane(workload, profiles));
    }
    lines.extend(tolerate(&taints, workload));
    lines
}

fn removal(wanted: &Requirement) -> String {
    format!("remove {} from {}", wanted.key, wanted.field.name())
}

fn tolerate(taints: &[&Taint], workload: &Workload) -> Vec<String> {
    if taints.is_empty() {
        return Vec::new();
    }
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
        push_new(&mut lines, entry);
    }
    if !workload.host_network && taints.iter().any(|taint| taint.key == NOT_READY) {
        lines.push("to start before the CNI, the pod also needs `hostNetwork: true`".into());
    }
    lines
}

fn prefer_control_plane(workload: &Workload) -> Vec<String> {
    let all = workload
        .selector
        .iter()
        .chain(workload.terms.iter().flat_map(|term| &term.requirements));
    let mut lines = Vec::new();
    for wanted in all.filter(|wanted| wanted.seeks_control_plane()) {
        push_new(&mut lines, removal(wanted));
    }
    lines.push(format!(
        "not every cluster has control-plane nodes, so only prefer them:
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions:
          - key: {}
            operator: Exists",
        CONTROL_PLANE_LABELS[0]
    ));
    lines
}

/// The label's name and value differ by distribution, so the mend asks only that one of them exists.
fn require_control_plane(workload: &Workload, profiles: &[Profile]) -> Vec<String> {
    let in_selector: Vec<&Requirement> = workload
        .selector
        .iter()
        .filter(|own| own.seeks_control_plane())
        .collect();
    let mut labels = vec![CONTROL_PLANE_LABELS[0]];
    for label in profiles
        .iter()
        .flat_map(|profile| &profile.nodes)
        .filter_map(Node::control_plane_label)
    {
        push_new(&mut labels, label);
    }
    let written = workload
        .terms
        .iter()
        .map(|term| term.requirements.as_slice());
    let mut terms = Vec::new();
    for requirements in written.chain(workload.terms.is_empty().then_some(&[][..])) {
        let (roles, others): (Vec<_>, Vec<_>) = requirements
            .iter()
            .partition(|own| own.seeks_control_plane());
        if roles.is_empty() && in_selector.is_empty() {
            terms.extend((!others.is_empty()).then(|| term_yaml(None, &others)));
            continue;
        }
        // The label as written stays among them, for the old clusters that it was meant for.
        let own_labels = roles.iter().chain(&in_selector).map(|own| own.key.as_str());
        for label in labels.iter().copied().chain(own_labels) {
            push_new(&mut terms, term_yaml(Some(label), &others));
        }
    }
    let mut lines: Vec<String> = in_selector.into_iter().map(removal).collect();
    lines.push(
        "role labels differ by distribution, so ask only that one exists:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:"
            .into(),
    );
    lines.extend(terms);
    lines
}

fn term_yaml(role: Option<&str>, others: &[&Requirement]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for field in [Field::MatchExpressions, Field::MatchFields] {
        let mut entries = Vec::new();
        if let Some(label) = role.filter(|_| field.is_about_labels()) {
            entries.extend([format!("- key: {label}"), "  operator: Exists".into()]);
        }
        for own in others.iter().filter(|own| own.field == field) {
            entries.extend([
                format!("- key: {}", own.key),
                format!("  operator: {}", own.operator.name()),
            ]);
            entries.extend((!own.values.is_empty()).then(|| format!("  values: {:?}", own.values)));
        }
        if !entries.is_empty() {
            lines.push(format!("{}:", field.name()));
            lines.extend(entries);
        }
    }
    format!("        - {}", lines.join("\n          "))
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
