//! Telling the workloads that bring a cluster up from those that wait for them.

use super::pod::command_line;
use crate::config::PreflightConfig;
use crate::words::{self, WORDS};
use crate::yaml::Node;

/// A workload's part in bringing a cluster up. It is a guess from names and arguments, which the
/// config can correct: see [`Purpose::overridden`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A cloud controller manager or cloud node manager.
    CloudController,
    Cni,
    /// The part of a storage driver that mounts volumes, and so belongs on every worker.
    CsiNode,
    Other,
}

impl Purpose {
    pub fn of(kind: &str, name: &str, containers: &[Node]) -> Self {
        if matches!(kind, "Job" | "CronJob") {
            return Self::Other;
        }
        let images: Vec<&str> = containers.iter().copied().map(image_name).collect();
        if is_controller_name(name) && !images.iter().all(|image| is_look_alike(image)) {
            return Self::CloudController;
        }
        if containers
            .iter()
            .any(|container| runs_controller(*container, name))
        {
            return Self::CloudController;
        }
        let has_cni_name = is_cni_name(name) || images.iter().any(|image| is_cni_name(image));
        if kind == "DaemonSet" && has_cni_name {
            return Self::Cni;
        }
        let is_registrar = |image: &&str| image.contains("driver-registrar");
        let is_named_so =
            words::contains(name, "csi") && (name.contains("node") || name.contains("plugin"));
        if kind == "DaemonSet" && (is_named_so || images.iter().any(is_registrar)) {
            return Self::CsiNode;
        }
        Self::Other
    }

    /// Applies `cloud-controllers`, whose keys are `Kind/name` or a bare name.
    pub fn overridden(self, name: &str, title: &str, config: &PreflightConfig) -> Self {
        let overrides = &config.cloud_controllers;
        let Some(&is_controller) = overrides.get(title).or(overrides.get(name)) else {
            return self;
        };
        if is_controller {
            Self::CloudController
        } else if self == Self::CloudController {
            Self::Other
        } else {
            self
        }
    }
}

fn runs_controller(container: Node, workload_name: &str) -> bool {
    let image = image_name(container);
    let program = program_name(container);
    if is_controller_name(image) || is_controller_name(program) {
        return true;
    }
    if [image, program, workload_name]
        .into_iter()
        .any(is_look_alike)
    {
        return false;
    }
    // `external` is how every other component says that it leaves the cloud alone.
    !matches!(cloud_provider_flag(container), None | Some("" | "external"))
}

/// The words of the command line, those of a shell script in it included.
fn words(container: Node<'_>) -> impl Iterator<Item = &str> {
    command_line(container)
        .filter_map(Node::str)
        .flat_map(str::split_whitespace)
}

/// Empty if the container runs its image's entrypoint with flags alone.
fn program_name(container: Node<'_>) -> &str {
    match words(container).next() {
        Some(word) if !word.starts_with('-') => after_last_slash(word),
        _ => "",
    }
}

/// The value of the first `--cloud-provider`.
fn cloud_provider_flag(container: Node<'_>) -> Option<&str> {
    let mut words = words(container);
    while let Some(word) = words.next() {
        if word == "--cloud-provider" {
            return words.next();
        }
        if let Some(value) = word.strip_prefix("--cloud-provider=") {
            return Some(value);
        }
    }
    None
}

/// Only the last segment: a cloud provider's other images share the rest of the path.
fn image_name(container: Node<'_>) -> &str {
    let name = after_last_slash(container.text("image").unwrap_or_default());
    name.split([':', '@']).next().unwrap_or(name)
}

fn after_last_slash(text: &str) -> &str {
    text.rsplit('/').next().unwrap_or(text)
}

fn is_controller_name(name: &str) -> bool {
    WORDS.cloud_controller.has(name) && !is_look_alike(name)
}

fn is_look_alike(name: &str) -> bool {
    WORDS.controller_look_alike.has(name)
}

fn is_cni_name(name: &str) -> bool {
    WORDS.cni_plugin.has(name)
}
