//! What a pod template asks of a node.

use std::cmp::Ordering;

use super::profile::CONTROL_PLANE_LABELS;
use super::purpose::Purpose;
use crate::config::{Effect, Taint};
use crate::source::Place;

/// The key of a requirement on a node's name.
pub(super) const NODE_NAME_KEY: &str = "metadata.name";

/// The fields of a pod spec that decide which nodes it fits.
///
/// It holds them as written, without the tolerations that Kubernetes adds. If it `is_refused`,
/// they may be incomplete or invalid, and must not be matched against a node.
#[derive(Clone, Debug)]
pub(super) struct Workload {
    pub purpose: Purpose,
    pub is_daemon_set: bool,
    pub host_network: bool,
    /// The API server would not store it.
    pub is_refused: bool,
    /// `nodeSelector` and `nodeName`: all must hold.
    pub selector: Vec<Requirement>,
    /// Required node affinity: one term must hold. There are none if it is not set.
    pub terms: Vec<NodeSelectorTerm>,
    pub tolerations: Vec<Toleration>,
    /// Where a toleration would be added: the `tolerations` key, else the pod's `spec`.
    pub tolerations_place: Place,
}

impl Workload {
    pub fn has_node_name(&self) -> bool {
        self.selector.iter().any(|own| own.field == Field::NodeName)
    }

    pub fn places_mut(&mut self) -> Vec<&mut Place> {
        let mut places = vec![&mut self.tolerations_place];
        places.extend(self.selector.iter_mut().map(|own| &mut own.place));
        for term in &mut self.terms {
            places.extend(term.requirements.iter_mut().map(|own| &mut own.place));
            places.push(&mut term.place);
        }
        places.extend(self.tolerations.iter_mut().map(|own| &mut own.place));
        places
    }
}

/// One alternative of a node affinity: all of its requirements must hold. An empty one matches nothing.
#[derive(Clone, Debug)]
pub(super) struct NodeSelectorTerm {
    pub requirements: Vec<Requirement>,
    pub place: Place,
}

/// One condition on a node's label or name. An entry of `nodeSelector` is an `In` with one value.
#[derive(Clone, Debug)]
pub(super) struct Requirement {
    pub field: Field,
    pub key: String,
    pub operator: Operator,
    pub values: Vec<String>,
    pub place: Place,
}

/// Where in the pod spec a requirement is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    NodeSelector,
    NodeName,
    MatchExpressions,
    MatchFields,
}

impl Field {
    pub fn name(self) -> &'static str {
        match self {
            Self::NodeSelector => "nodeSelector",
            Self::NodeName => "nodeName",
            Self::MatchExpressions => "matchExpressions",
            Self::MatchFields => "matchFields",
        }
    }

    /// The others are about the node's name.
    pub fn is_about_labels(self) -> bool {
        matches!(self, Self::NodeSelector | Self::MatchExpressions)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

impl Operator {
    pub fn parse(text: &str) -> Option<Self> {
        let all = [
            Self::In,
            Self::NotIn,
            Self::Exists,
            Self::DoesNotExist,
            Self::Gt,
            Self::Lt,
        ];
        all.into_iter().find(|operator| operator.name() == text)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::In => "In",
            Self::NotIn => "NotIn",
            Self::Exists => "Exists",
            Self::DoesNotExist => "DoesNotExist",
            Self::Gt => "Gt",
            Self::Lt => "Lt",
        }
    }
}

impl Requirement {
    /// Whether a node whose label or name is `actual` meets it.
    pub fn accepts(&self, actual: Option<&str>) -> bool {
        match self.operator {
            Operator::In => self.lists(actual),
            Operator::NotIn => !self.lists(actual),
            Operator::Exists => actual.is_some(),
            Operator::DoesNotExist => actual.is_none(),
            Operator::Gt => self.compare_as_integers(actual) == Some(Ordering::Greater),
            Operator::Lt => self.compare_as_integers(actual) == Some(Ordering::Less),
        }
    }

    fn lists(&self, actual: Option<&str>) -> bool {
        actual.is_some_and(|actual| self.values.iter().any(|value| value == actual))
    }

    fn compare_as_integers(&self, actual: Option<&str>) -> Option<Ordering> {
        let actual: i64 = actual?.parse().ok()?;
        let bound: i64 = self.values.first()?.parse().ok()?;
        Some(actual.cmp(&bound))
    }

    /// Whether its aim is a control-plane node, however it spells that.
    pub fn selects_control_plane(&self) -> bool {
        matches!(self.operator, Operator::In | Operator::Exists)
            && CONTROL_PLANE_LABELS.contains(&self.key.as_str())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Toleration {
    /// Empty for every key.
    pub key: String,
    /// `None` for the operator `Exists`.
    pub value: Option<String>,
    /// `None` for every effect.
    pub effect: Option<Effect>,
    pub place: Place,
}

impl Toleration {
    /// Whether its key and effect are the taint's, whatever its value.
    pub fn addresses(&self, taint: &Taint) -> bool {
        (self.key.is_empty() || self.key == taint.key)
            && self.effect.is_none_or(|effect| effect == taint.effect)
    }

    pub fn matches(&self, taint: &Taint) -> bool {
        self.addresses(taint)
            && self
                .value
                .as_ref()
                .is_none_or(|value| *value == taint.value)
    }
}
