//! Blockers, requirements and values, as messages put them.

use super::Stage;
use super::fit::Blocker;
use super::profile::is_cloud_label;
use super::workload::{Operator, Requirement, Workload};
use crate::config::{ClusterNode, Taint};

/// What `node` has or lacks that keeps the workload off it.
pub(super) fn describe_blocker(
    blocker: &Blocker,
    workload: &Workload,
    node: &ClusterNode,
    stage: Stage,
) -> String {
    match blocker {
        Blocker::Taint(taint) => describe_taint(taint, workload),
        Blocker::EmptyTerm(_) => "an empty affinity term matches nothing".into(),
        Blocker::Unmet(requirement) | Blocker::Unmodelled(requirement) => {
            describe_label(requirement, node.label(&requirement.key, stage))
        }
    }
}

fn describe_taint(taint: &Taint, workload: &Workload) -> String {
    let near_miss = workload.tolerations.iter().find(|own| own.addresses(taint));
    match near_miss.and_then(|toleration| toleration.value.as_ref()) {
        Some(value) => format!("taint {} is {:?}, not {value:?}", taint.key, taint.value),
        None => format!("taint {}:{}", taint.key, taint.effect.name()),
    }
}

fn describe_label(requirement: &Requirement, actual: Option<&str>) -> String {
    let key = &requirement.key;
    match actual {
        None if is_cloud_label(key) => format!("no label {key} yet"),
        None => format!("no label {key}"),
        Some(actual) if requirement.operator == Operator::In => {
            let wanted = quoted_values(requirement);
            format!("label {key} is {actual:?}, not {wanted}")
        }
        Some(actual) => {
            let operator = requirement.operator.name();
            format!("label {key} is {actual:?}, which fails {operator}")
        }
    }
}

/// Completes "a node with …".
pub(super) fn describe_requirement(requirement: &Requirement) -> String {
    let key = if requirement.field.is_about_labels() {
        &requirement.key
    } else {
        "name"
    };
    let values = quoted_values(requirement);
    match requirement.operator {
        Operator::In => format!("{key}={values}"),
        Operator::NotIn => format!("{key} other than {values}"),
        Operator::Exists => format!("the label {key}"),
        Operator::DoesNotExist => format!("no label {key}"),
        Operator::Gt => format!("{key} above {values}"),
        Operator::Lt => format!("{key} below {values}"),
    }
}

fn quoted_values(requirement: &Requirement) -> String {
    let quoted: Vec<String> = requirement
        .values
        .iter()
        .map(|value| format!("{value:?}"))
        .collect();
    quoted.join(" or ")
}
