//! Compose files, known by their shape since their names vary.

use super::ci;
use crate::extract::candidate::Candidate;
use crate::extract::pin::{PullPolicy, Supply};
use crate::extract::sink::Sink;
use crate::extract::text::mention::{self, Hint};
use crate::image::{ImageRef, Repository, is_local_host};
use crate::source::Traced;
use crate::yaml::Node;

const TOP_LEVEL: [&str; 9] = [
    "services", "version", "name", "networks", "volumes", "configs", "secrets", "include", "models",
];

/// The `services` mapping, if `root` is a Compose file.
pub fn services(root: Node<'_>) -> Option<Node<'_>> {
    root.get("services")
        .filter(|services| services.is_mapping() && has_its_keys(root))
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

pub fn has_its_keys(root: Node) -> bool {
    root.pairs()
        .all(|(key, _)| key.str().is_some_and(is_top_level_key))
}

fn is_top_level_key(key: &str) -> bool {
    TOP_LEVEL.contains(&key) || key.starts_with("x-")
}

fn scan_image(service: Node, sink: &mut Sink) {
    if let Some(written) = service.get("image").and_then(Node::traced) {
        let candidate = candidate(service, &written, sink.own);
        if candidate.supply == Some(Supply::Built) {
            sink.note_built(written);
        }
        sink.add(candidate);
    }
    if let Some(build) = service.get("build") {
        ci::scan_variables(build, "args", sink);
        sink.claim_node(build);
    }
}

/// What `service` runs, where its `image` reads `written`.
pub fn candidate(service: Node, written: &Traced, own: &[Repository]) -> Candidate {
    let mut candidate = Candidate::certain(written);
    let policy = service.text("pull_policy");
    if service.has("build") || policy == Some("build") {
        let text = candidate.spelling.as_str();
        let is_own = text
            .parse::<ImageRef>()
            .is_ok_and(|image| own.contains(&image.repository));
        let is_published =
            is_own || Repository::written_host(text).is_some_and(|host| !is_local_host(host));
        let pulls_first = is_published && !matches!(policy, Some("build" | "never"));
        candidate.supply = Some(if pulls_first {
            Supply::BuiltIfMissing
        } else {
            Supply::Built
        });
    }
    if matches!(policy, Some("build" | "never")) {
        candidate.pull_policy = PullPolicy::Never;
    }
    candidate.site = service
        .get("image")
        .filter(|node| node.is_alias())
        .and_then(Node::spot);
    candidate
}

/// Variables or arguments, as a scalar, a sequence or a mapping.
fn scan_settings(settings: Node, sink: &mut Sink) {
    let unnamed = settings
        .items()
        .chain([settings])
        .map(|value| (None, value));
    for (name, value) in unnamed.chain(settings.pairs().map(|(name, value)| (name.str(), value))) {
        if let Some(text) = value.traced() {
            let hint = name.map_or(Hint::None, Hint::of_name);
            mention::scan_shapes(&text, text.as_str(), hint, sink);
        }
    }
}
