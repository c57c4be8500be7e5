//! What a pod template asks of a node.

use super::purpose::Purpose;
use crate::config::{Effect, Taint};
use crate::source::Place;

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
    pub terms: Vec<Term>,
    pub tolerations: Vec<Toleration>,
    /// Where a toleration would be added: the `tolerations` key, else the pod's `spec`.
    pub tolerations_place: Place,
}

impl Workload {
    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let terms = self.terms.iter_mut().flat_map(
            |Term {
                 requirements,
                 place,
             }| {
                requirements
                    .iter_mut()
                    .map(|requirement| &mut requirement.place)
                    .chain([place])
            },
        );
        let selector = self
            .selector
            .iter_mut()
            .map(|requirement| &mut requirement.place);
        let tolerations = self
            .tolerations
            .iter_mut()
            .map(|toleration| &mut toleration.place);
        std::iter::once(&mut self.tolerations_place)
            .chain(selector)
            .chain(terms)
            .chain(tolerations)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub requirements: Vec<Requirement>,
    pub place: Place,
}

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
        let is_listed =
            actual.is_some_and(|actual| self.values.iter().any(|value| value == actual));
        let numbers = || {
            Some((
                actual?.parse::<i64>().ok()?,
                self.values.first()?.parse::<i64>().ok()?,
            ))
        };
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => actual.is_some(),
            Operator::DoesNotExist => actual.is_none(),
            Operator::Gt => numbers().is_some_and(|(actual, bound)| actual > bound),
            Operator::Lt => numbers().is_some_and(|(actual, bound)| actual < bound),
        }
    }

    /// Whether its aim is a control-plane node, however it spells that.
    pub fn seeks_control_plane(&self) -> bool {
        matches!(self.operator, Operator::In | Operator::Exists)
            && super::profile::CONTROL_PLANE_LABELS.contains(&self.key.as_str())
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
