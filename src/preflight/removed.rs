//! API versions that Kubernetes no longer serves.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::finding::{Finding, Rule};
use crate::image::Line;
use crate::source::Place;

static TABLE: LazyLock<RemovalTable> =
    LazyLock::new(|| crate::built_in(include_str!("../../config/removed-apis.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RemovalTable {
    /// The newest Kubernetes that the table was checked against. Later removals are only announced.
    verified: Line,
    removed: Vec<Removal>,
}

/// The end of one API version.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Removal {
    /// The first Kubernetes that does not serve it.
    gone: Line,
    version: String,
    kinds: Vec<String>,
    instead: String,
}

impl Removal {
    pub fn of(version: &str, kind: &str) -> Option<&'static Self> {
        TABLE.removed.iter().find(|removal| {
            removal.version == version && removal.kinds.iter().any(|own| own == kind)
        })
    }
}

/// An object's `apiVersion` that some Kubernetes no longer serves.
#[derive(Clone, Debug)]
pub(super) struct RemovedVersion {
    pub removal: &'static Removal,
    pub place: Place,
}

impl RemovedVersion {
    /// `None` while `kubernetes` still serves the version.
    pub fn finding(&self, title: &str, kubernetes: Option<Line>) -> Option<Finding> {
        let Removal {
            gone,
            version,
            instead,
            ..
        } = self.removal;
        let kubernetes = kubernetes.unwrap_or(TABLE.verified);
        if kubernetes < *gone {
            return None;
        }
        let status = if *gone > TABLE.verified {
            "is marked for removal"
        } else {
            "was removed"
        };
        let message =
            format!("Kubernetes {kubernetes} refuses {title}: {version} {status} in {gone}");
        let finding = Finding::new(Rule::RemovedApi, message).with_help(format!("use {instead}"));
        Some(finding.at(&self.place))
    }
}
