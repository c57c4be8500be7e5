//! Telling what a cluster will be sent from what another tool fills in or merges first.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;
use crate::source::path;
use crate::yaml::Node;

/// Kinds that are not whole without a selector, or the labels from which old versions made one.
const SELECTING_KINDS: [&str; 5] = [
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "ReplicaSet",
    "ReplicationController",
];

/// Whether the file is a chart's template or ytt's, where any part may be conditional.
pub(super) fn is_template_file(file: &str, text: &str) -> bool {
    static YTT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(^|\s)#@( |overlay/|data/)"));
    let in_templates = path::parent(file)
        .split('/')
        .any(|folder| folder == "templates");
    (in_templates && has_action(text)) || (text.contains("#@") && YTT.is_match(text))
}

/// Whether `text` holds a Go or Jinja template action.
pub(super) fn has_action(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// Whether a template or a variable decides this value.
pub(super) fn is_placeholder(node: Node) -> bool {
    match node.str() {
        Some(text) => has_action(text) || text.contains('$') || text.contains("<%"),
        None => node.raw().starts_with("{{"),
    }
}

/// Whether a workload lacks what every whole one has, as a strategic merge patch does.
pub(super) fn is_fragment(object: Node, kind: &str, pod: Node, containers: &[Node]) -> bool {
    let lacks_selector = SELECTING_KINDS.contains(&kind)
        && object.at(&["spec", "selector"]).is_none()
        && object
            .at(&["spec", "template", "metadata", "labels"])
            .is_none();
    let has_directive = |node: &Node| {
        node.pairs()
            .any(|(key, _)| key.str().is_some_and(|key| key.starts_with('$')))
    };
    lacks_selector
        || containers.is_empty()
        || containers
            .iter()
            .any(|container| container.get("image").is_none())
        || [object, pod].iter().chain(containers).any(has_directive)
}

/// A static pod is started by the kubelet, so no scheduler sees it. Only its path tells.
pub(super) fn is_static_pod(kind: &str, file: &str) -> bool {
    kind == "Pod"
        && [
            "kubernetes/manifests/",
            "static-pod",
            "static_pod",
            "staticpod",
        ]
        .iter()
        .any(|hint| file.contains(hint))
}
