//! Cluster profiles: their nodes' labels and taints at each stage.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Stage;
use crate::config::{ClusterNode, PreflightConfig, Taint};

const DEFAULT_PROFILE: &str = "kubeadm";
const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";

pub(super) const CONTROL_PLANE_LABEL: &str = "node-role.kubernetes.io/control-plane";

/// The labels by which distributions mark a control-plane node, the current one first.
pub(super) const CONTROL_PLANE_LABELS: [&str; 3] = [
    CONTROL_PLANE_LABEL,
    "node-role.kubernetes.io/controlplane",
    "node-role.kubernetes.io/master",
];

/// Every node has these from the start.
const KUBELET_LABELS: [(&str, &str); 4] = [
    ("kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "amd64"),
    ("beta.kubernetes.io/os", "linux"),
    ("beta.kubernetes.io/arch", "amd64"),
];

/// A cloud controller manager sets these. The values are examples.
const CLOUD_LABELS: [(&str, &str); 3] = [
    ("topology.kubernetes.io/zone", "zone-a"),
    ("topology.kubernetes.io/region", "region-a"),
    ("node.kubernetes.io/instance-type", "small"),
];

static BUILT_IN: LazyLock<BTreeMap<String, Vec<ClusterNode>>> =
    LazyLock::new(|| crate::built_in(include_str!("../../config/profiles.toml")));

/// A kind of cluster, as one node of each kind that it has. It has at least one.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) name: String,
    pub(super) nodes: Vec<ClusterNode>,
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
    let names = if names.is_empty() {
        &config.profiles
    } else {
        names
    };
    if names.is_empty() {
        return Ok(vec![Profile::named(DEFAULT_PROFILE, config)?]);
    }
    let mut profiles: Vec<Profile> = Vec::new();
    for name in names {
        if !profiles.iter().any(|profile| profile.name == *name) {
            profiles.push(Profile::named(name, config)?);
        }
    }
    Ok(profiles)
}

fn known_names(config: &PreflightConfig) -> Vec<String> {
    let custom = config
        .nodes
        .keys()
        .filter(|name| !BUILT_IN.contains_key(*name));
    BUILT_IN.keys().chain(custom).cloned().collect()
}

impl Profile {
    /// A profile in the config replaces a built-in one of the same name.
    fn named(name: &str, config: &PreflightConfig) -> Result<Self, ProfileError> {
        let Some(nodes) = config.nodes.get(name).or(BUILT_IN.get(name)) else {
            return Err(ProfileError::Unknown {
                name: name.to_owned(),
                known: known_names(config),
            });
        };
        if nodes.is_empty() {
            return Err(ProfileError::Empty(name.to_owned()));
        }
        Ok(Self {
            name: name.to_owned(),
            nodes: nodes.clone(),
        })
    }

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

/// A node's labels and taints change as the cluster comes up, so ask for them by [`Stage`].
impl ClusterNode {
    pub fn label(&self, key: &str, stage: Stage) -> Option<&str> {
        if let Some(value) = self.labels.get(key) {
            return Some(value);
        }
        if key == HOSTNAME_LABEL {
            return Some(&self.name);
        }
        if stage == Stage::Ready && is_cloud_label(key) {
            return label_in(&CLOUD_LABELS, key);
        }
        label_in(&KUBELET_LABELS, key)
    }

    pub fn taints(&self, stage: Stage) -> Vec<&Taint> {
        let mut taints: Vec<&Taint> = self.taints.iter().collect();
        if stage < Stage::Ready {
            taints.extend(&self.until_ready);
        }
        if stage < Stage::Cni {
            taints.extend(&self.until_cni);
        }
        taints
    }

    pub fn control_plane_label(&self) -> Option<&'static str> {
        CONTROL_PLANE_LABELS
            .into_iter()
            .find(|key| self.labels.contains_key(*key))
    }
}

/// Whether a cloud controller manager is what sets this label.
pub(super) fn is_cloud_label(key: &str) -> bool {
    label_in(&CLOUD_LABELS, key).is_some()
}

fn label_in(labels: &[(&str, &'static str)], key: &str) -> Option<&'static str> {
    let (_, value) = labels.iter().find(|(name, _)| *name == key)?;
    Some(value)
}
