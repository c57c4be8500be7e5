//! Telling what a cluster will be sent from what another tool fills in or merges first.

use std::sync::LazyLock;

use regex::Regex;

use super::pod::PodSpec;
use crate::pattern;
use crate::source::TreePath;
use crate::yaml::Node;

/// Kinds that are not whole without a selector, or the labels from which old versions made one.
const SELECTING_KINDS: [&str; 5] = [
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "ReplicaSet",
    "ReplicationController",
];

const STATIC_POD_PATHS: [&str; 4] = [
    "kubernetes/manifests/",
    "static-pod",
    "static_pod",
    "staticpod",
];

/// Whether the file is a chart's template or ytt's, where any part may be conditional.
pub(super) fn is_template_file(file: &TreePath, text: &str) -> bool {
    static YTT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(^|\s)#@( |overlay/|data/)"));
    let in_templates = file.folder_names().any(|folder| folder == "templates");
    (in_templates && has_action(text)) || (text.contains("#@") && YTT.is_match(text))
}

/// Whether `text` holds a Go or Jinja template action.
pub(super) fn has_action(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// Whether a template or a variable decides this value.
pub(super) fn is_placeholder(node: Node) -> bool {
    static BLANK: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[A-Za-z][A-Za-z0-9 ._-]*>"));
    match node.str() {
        Some(text) => {
            has_action(text) || text.contains('$') || text.contains("<%") || BLANK.is_match(text)
        }
        None => node.raw().starts_with("{{"),
    }
}

pub(super) fn has_templated_image(pod: &PodSpec) -> bool {
    pod.containers
        .iter()
        .filter_map(|container| container.get("image"))
        .any(|image| has_action(image.raw()))
}

/// Whether a workload lacks what every whole one has, as a strategic merge patch does.
pub(super) fn is_fragment(object: Node, kind: &str, pod: &PodSpec) -> bool {
    if SELECTING_KINDS.contains(&kind) && !has_selector_or_labels(object) {
        return true;
    }
    if has_patch_directive(object) || has_patch_directive(pod.value) || pod.containers.is_empty() {
        return true;
    }
    pod.containers
        .iter()
        .any(|container| container.get("image").is_none() || has_patch_directive(*container))
}

fn has_selector_or_labels(object: Node) -> bool {
    let selector = object.at(&["spec", "selector"]);
    let labels = object.at(&["spec", "template", "metadata", "labels"]);
    selector.is_some() || labels.is_some()
}

/// A key such as `$patch`.
fn has_patch_directive(mapping: Node) -> bool {
    mapping
        .pairs()
        .filter_map(|(key, _)| key.str())
        .any(|key| key.starts_with('$'))
}

/// A static pod is started by the kubelet, so no scheduler sees it. Only its path tells.
pub(super) fn is_static_pod(kind: &str, file: &TreePath) -> bool {
    kind == "Pod"
        && STATIC_POD_PATHS
            .iter()
            .any(|part| file.as_str().contains(part))
}
