//! Blockers and requirements, in words.

use super::Stage;
use super::fit::Blocker;
use super::profile::{self, Node};
use super::workload::{Operator, Requirement, Toleration, Workload};

pub(super) fn describe(
    blocker: &Blocker,
    workload: &Workload,
    node: &Node,
    stage: Stage,
) -> String {
    match blocker {
        Blocker::Taint(taint) => match workload.tolerations.iter().find(|own| own.addresses(taint))
        {
            Some(Toleration {
                value: Some(value), ..
            }) => {
                format!("taint {} is {:?}, not {value:?}", taint.key, taint.value)
            }
            _ => format!("taint {}:{}", taint.key, taint.effect.name()),
        },
        Blocker::EmptyTerm(_) => "an empty affinity term matches nothing".into(),
        Blocker::Unmet(wanted) | Blocker::Unmodelled(wanted) => {
            let key = &wanted.key;
            match (node.label(key, stage), wanted.operator) {
                (None, _) if profile::is_cloud_label(key) => format!("no label {key} yet"),
                (None, _) => format!("no label {key}"),
                (Some(actual), Operator::In) => {
                    format!("label {key} is {actual:?}, not {}", alternatives(wanted))
                }
                (Some(actual), operator) => {
                    format!("label {key} is {actual:?}, which fails {}", operator.name())
                }
            }
        }
    }
}

pub(super) fn wish(wanted: &Requirement) -> String {
    let key = if wanted.field.is_about_labels() {
        &wanted.key
    } else {
        "name"
    };
    match wanted.operator {
        Operator::In => format!("{key}={}", alternatives(wanted)),
        Operator::NotIn => format!("{key} other than {}", alternatives(wanted)),
        Operator::Exists => format!("the label {key}"),
        Operator::DoesNotExist => format!("no label {key}"),
        Operator::Gt => format!("{key} above {}", alternatives(wanted)),
        Operator::Lt => format!("{key} below {}", alternatives(wanted)),
    }
}

fn alternatives(wanted: &Requirement) -> String {
    wanted
        .values
        .iter()
        .map(|value| format!("{value:?}"))
        .collect::<Vec<_>>()
        .join(" or ")
}
