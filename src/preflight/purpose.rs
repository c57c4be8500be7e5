//! Telling the workloads that bring a cluster up from those that wait for them.

use crate::config::PreflightConfig;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A cloud controller manager or cloud node manager.
    CloudController,
    Network,
    Other,
}

const CLOUD_CONTROLLERS: [&str; 4] = [
    "cloud-controller",
    "cloud-node-manager",
    "cloud-provider",
    "ccm",
];

/// Programs that take `--cloud-provider` too, or that are named after the controller they serve.
const LOOK_ALIKES: [&str; 19] = [
    "apiserver",
    "autoscaler",
    "csi",
    "dashboard",
    "docs",
    "e2e",
    "exporter",
    "hyperkube",
    "karpenter",
    "kube-controller-manager",
    "kubelet",
    "machine-controller",
    "metrics",
    "operator",
    "provisioner",
    "secret",
    "sync",
    "ui",
    "webhook",
];

const NETWORKS: [&str; 12] = [
    "antrea",
    "aws-node",
    "calico",
    "canal",
    "cilium",
    "cni",
    "flannel",
    "kindnet",
    "kube-ovn",
    "kube-router",
    "ovnkube",
    "weave",
];

impl Purpose {
    pub fn of(kind: &str, name: &str, containers: &[Node]) -> Self {
        if matches!(kind, "Job" | "CronJob") {
            return Self::Other;
        }
        let is_look_alike = |container: &Node| has_any(image_name(*container), &LOOK_ALIKES);
        let is_named_so = names_controller(name) && !containers.iter().all(is_look_alike);
        let mut names = containers
            .iter()
            .map(|container| image_name(*container))
            .chain([name]);
        if is_named_so
            || containers
                .iter()
                .any(|container| runs_controller(*container, name))
        {
            Self::CloudController
        } else if kind == "DaemonSet" && names.any(|name| has_any(name, &NETWORKS)) {
            Self::Network
        } else {
            Self::Other
        }
    }

    /// Applies `cloud-controllers`, whose keys are `Kind/name` or a bare name.
    pub fn overridden(self, name: &str, title: &str, config: &PreflightConfig) -> Self {
        match config
            .cloud_controllers
            .get(title)
            .or(config.cloud_controllers.get(name))
        {
            Some(true) => Self::CloudController,
            Some(false) if self == Self::CloudController => Self::Other,
            _ => self,
        }
    }
}

fn runs_controller(container: Node, workload: &str) -> bool {
    let arguments = container
        .list("command")
        .chain(container.list("args"))
        .filter_map(Node::str);
    let words: Vec<&str> = arguments
        .flat_map(str::split_whitespace)
        .take(1024)
        .collect();
    let program = words
        .first()
        .filter(|word| !word.starts_with('-'))
        .map_or("", |word| last_segment(word));
    let names = [image_name(container), program];
    let provider = words.iter().enumerate().find_map(|(at, word)| {
        match word.strip_prefix("--cloud-provider")? {
            "" => words.get(at + 1).copied(),
            rest => rest.strip_prefix('='),
        }
    });
    // `external` is how every other component says that it leaves the cloud alone.
    let names_a_cloud = provider.is_some_and(|provider| !matches!(provider, "" | "external"));
    names.into_iter().any(names_controller)
        || (names_a_cloud
            && !names
                .into_iter()
                .chain([workload])
                .any(|name| has_any(name, &LOOK_ALIKES)))
}

fn names_controller(name: &str) -> bool {
    has_any(name, &CLOUD_CONTROLLERS) && !has_any(name, &LOOK_ALIKES)
}

/// Only the last segment: a cloud provider's other images share the rest of the path.
fn image_name(container: Node<'_>) -> &str {
    let name = last_segment(container.text("image").unwrap_or_default());
    name.split([':', '@']).next().unwrap_or(name)
}

fn last_segment(path: &str) -> &str {
    crate::source::path::file_name(path)
}

/// Whether `name` holds one of `phrases` as whole words.
fn has_any(name: &str, phrases: &[&str]) -> bool {
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|c| !c.is_ascii_alphanumeric());
    let mut found = phrases.iter().flat_map(|phrase| name.match_indices(phrase));
    found.any(|(at, phrase)| {
        is_edge(name[..at].chars().next_back()) && is_edge(name[at + phrase.len()..].chars().next())
    })
}
