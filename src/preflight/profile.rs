//! Cluster profiles: their nodes' labels and taints at each stage.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Stage;
use crate::config::{Effect, NodeConfig, PreflightConfig, Taint};

const DEFAULT_PROFILE: &str = "kubeadm";
pub(super) const NOT_READY: &str = "node.kubernetes.io/not-ready";
const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";
const HOSTNAME: &str = "kubernetes.io/hostname";

/// The labels by which distributions mark a control-plane node, the current one first.
pub(super) const CONTROL_PLANE_LABELS: [&str; 3] = [
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/controlplane",
    "node-role.kubernetes.io/master",
];

const KUBELET_LABELS: [(&str, &str); 4] = [
    ("kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "amd64"),
    ("beta.kubernetes.io/os", "linux"),
    ("beta.kubernetes.io/arch", "amd64"),
];

const CLOUD_LABELS: [(&str, &str); 3] = [
    ("topology.kubernetes.io/zone", "zone-a"),
    ("topology.kubernetes.io/region", "region-a"),
    ("node.kubernetes.io/instance-type", "small"),
];

static BUILT_IN: LazyLock<BTreeMap<String, Vec<NodeConfig>>> =
    LazyLock::new(|| crate::built_in(include_str!("../../config/profiles.toml")));

#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) name: String,
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub name: String,
    labels: BTreeMap<String, String>,
    taints: Vec<Taint>,
    pub until_cni: Vec<Taint>,
    until_ready: Vec<Taint>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProfileError {
    #[error("unknown profile `{name}`; the known profiles are {}", known.join(", "))]
    Unknown { name: String, known: Vec<String> },
    #[error("the profile `{0}` has no node; add one under [[preflight.nodes.{0}]]")]
    Empty(String),
}

/// The profiles called `names`, else those that the config names, else the default one.
pub fn profiles(names: &[String], config: &PreflightConfig) -> Result<Vec<Profile>, ProfileError> {
    let default = [DEFAULT_PROFILE.to_owned()];
    let names = [names, &config.profiles]
        .into_iter()
        .find(|names| !names.is_empty())
        .unwrap_or(&default);
    let mut profiles: Vec<Profile> = Vec::new();
    for name in names {
        let Some(nodes) = config.nodes.get(name).or(BUILT_IN.get(name)) else {
            let own = config
                .nodes
                .keys()
                .filter(|name| !BUILT_IN.contains_key(*name));
            let known = BUILT_IN.keys().chain(own).cloned().collect();
            return Err(ProfileError::Unknown {
                name: name.clone(),
                known,
            });
        };
        if nodes.is_empty() {
            return Err(ProfileError::Empty(name.clone()));
        }
        if profiles.iter().all(|profile| profile.name != *name) {
            profiles.push(Profile {
                name: name.clone(),
                nodes: nodes.iter().map(Node::new).collect(),
            });
        }
    }
    Ok(profiles)
}

impl Profile {
    /// Whether the profile's answer for this label holds for real clusters of its kind. It does not
    /// for a label that no profile knows, nor for one whose value is only an example.
    pub(super) fn models(&self, key: &str, stage: Stage) -> bool {
        if self.nodes.iter().any(|node| node.labels.contains_key(key)) {
            return true;
        }
        if is_cloud_label(key) {
            return stage != Stage::Ready;
        }
        BUILT_IN
            .values()
            .flatten()
            .any(|node| node.labels.contains_key(key))
    }
}

impl Node {
    fn new(config: &NodeConfig) -> Self {
        let taint = |key: &str, value: &str| Taint {
            key: key.into(),
            value: value.into(),
            effect: Effect::NoSchedule,
        };
        Self {
            name: config.name.clone(),
            labels: config.labels.clone(),
            taints: config.taints.clone(),
            until_cni: config
                .until_cni
                .clone()
                .unwrap_or_else(|| vec![taint(NOT_READY, "")]),
            until_ready: config
                .until_ready
                .clone()
                .unwrap_or_else(|| vec![taint(CLOUD_TAINT, "true")]),
        }
    }

    pub fn label(&self, key: &str, stage: Stage) -> Option<&str> {
        let common = KUBELET_LABELS
            .iter()
            .chain(CLOUD_LABELS.iter().filter(|_| stage == Stage::Ready));
        let mut implied = common.copied().chain([(HOSTNAME, self.name.as_str())]);
        self.labels
            .get(key)
            .map(String::as_str)
            .or_else(|| Some(implied.find(|(name, _)| *name == key)?.1))
    }

    pub fn taints(&self, stage: Stage) -> impl Iterator<Item = &Taint> {
        let until_ready = self
            .until_ready
            .iter()
            .filter(move |_| stage < Stage::Ready);
        let until_cni = self.until_cni.iter().filter(move |_| stage < Stage::Cni);
        self.taints.iter().chain(until_ready).chain(until_cni)
    }

    pub fn control_plane_label(&self) -> Option<&'static str> {
        CONTROL_PLANE_LABELS
            .into_iter()
            .find(|key| self.labels.contains_key(*key))
    }
}

/// Whether a cloud controller manager is what sets this label.
pub(super) fn is_cloud_label(key: &str) -> bool {
    CLOUD_LABELS.iter().any(|(name, _)| *name == key)
}
