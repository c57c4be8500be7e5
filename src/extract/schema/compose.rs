//! Compose files, known by their shape since their names vary.

use crate::extract::candidate::Candidate;
use crate::extract::heuristics::mention::{self, Hint};
use crate::extract::sink::Sink;
use crate::yaml::Node;

const TOP_LEVEL: [&str; 9] = [
    "services", "version", "name", "networks", "volumes", "configs", "secrets", "include", "models",
];

/// The `services` mapping, if `root` is a Compose file.
pub fn services(root: Node<'_>) -> Option<Node<'_>> {
    let services = root.get("services")?;
    let is_compose = services.is_mapping()
        && root
            .pairs()
            .all(|(key, _)| key.str().is_some_and(is_top_level_key))
        && !services
            .pairs()
            .any(|(_, service)| has_split_image(service));
    if is_compose { Some(services) } else { None }
}

pub fn scan(services: Node, sink: &mut Sink) {
    for (_, service) in services.merged_pairs() {
        scan_image(service, sink);
        for key in ["environment", "command"] {
            if let Some(settings) = service.get(key) {
                scan_settings(settings, sink);
            }
        }
    }
}

fn is_top_level_key(key: &str) -> bool {
    TOP_LEVEL.contains(&key) || key.starts_with("x-")
}

/// Helm values may have `services` too, but Compose never spreads an image over keys.
fn has_split_image(service: Node) -> bool {
    service.at(&["image", "repository"]).is_some() || service.has("tag")
}

fn scan_image(service: Node, sink: &mut Sink) {
    let build = service.get("build");
    if let Some(build) = build {
        sink.claim_node(build);
    }
    let Some(node) = service.get("image") else {
        return;
    };
    let Some(image) = node.traced() else {
        return;
    };
    if build.is_some() || matches!(service.text("pull_policy"), Some("never" | "build")) {
        sink.note_built(image);
        return;
    }
    let mut candidate = Candidate::certain(&image);
    if node.is_alias() {
        candidate.site = node.spot();
    }
    sink.add(candidate);
}

/// Variables or arguments, as a scalar, a sequence or a mapping.
fn scan_settings(settings: Node, sink: &mut Sink) {
    scan_setting(settings, Hint::None, sink);
    for item in settings.items() {
        scan_setting(item, Hint::None, sink);
    }
    for (name, value) in settings.pairs() {
        scan_setting(value, name.str().map_or(Hint::None, Hint::of_name), sink);
    }
}

fn scan_setting(value: Node, hint: Hint, sink: &mut Sink) {
    if let Some(text) = value.traced() {
        mention::scan_shapes(&text, text.as_str(), hint, sink);
    }
}
