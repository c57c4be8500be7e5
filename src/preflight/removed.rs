//! API versions that Kubernetes no longer serves.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::finding::{Finding, Rule};
use crate::image::Line;
use crate::source::Place;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| crate::built_in(include_str!("../../config/removed-apis.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    verified: Line,
    removed: Vec<Removal>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Removal {
    gone: Line,
    version: String,
    kinds: Option<Vec<String>>,
    instead: String,
}

impl Removal {
    pub fn of(version: &str, kind: &str) -> Option<&'static Self> {
        let has_kind = |removal: &Self| {
            removal
                .kinds
                .as_ref()
                .is_none_or(|kinds| kinds.iter().any(|own| own == kind))
        };
        TABLE
            .removed
            .iter()
            .find(|removal| removal.version == version && has_kind(removal))
    }

    /// `None` while `kubernetes` still serves the version.
    pub fn finding(&self, title: &str, place: &Place, kubernetes: Option<Line>) -> Option<Finding> {
        let Self {
            gone,
            version,
            instead,
            ..
        } = self;
        let kubernetes = kubernetes.unwrap_or(TABLE.verified);
        let fate = if *gone > TABLE.verified {
            "is marked for removal"
        } else {
            "was removed"
        };
        (*gone <= kubernetes).then(|| {
            let message =
                format!("Kubernetes {kubernetes} refuses {title}: {version} {fate} in {gone}");
            Finding::new(Rule::RemovedApi, message)
                .with_help(format!("use {instead}"))
                .at(place)
        })
    }
}
