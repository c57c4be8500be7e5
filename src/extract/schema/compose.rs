//! Compose files, known by their shape since their names vary.

use super::ci;
use crate::extract::candidate::Candidate;
use crate::extract::pin::{PullPolicy, Supply};
use crate::extract::sink::Sink;
use crate::extract::text::mention::{self, Hint};
use crate::image::{ImageRef, Repository, is_local_host};
use crate::source::{Spot, Traced};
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
    for (name, service) in services.merged_pairs() {
        scan_image(name, service, sink);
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

fn scan_image(name: Node, service: Node, sink: &mut Sink) {
    if let Some(written) = service.get("image").and_then(Node::traced) {
        let mut candidate = candidate(&Service::of(service), &written, sink.own);
        candidate.used_by = name.spot();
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

/// What a service says about its image.
#[derive(Clone, Default)]
pub struct Service {
    pub image: Option<Traced>,
    /// Where the image is named, if by an alias.
    alias: Option<Spot>,
    pub builds: bool,
    pull_policy: Option<String>,
}

impl Service {
    pub fn of(node: Node) -> Self {
        let image = node.get("image");
        Self {
            image: image.and_then(Node::traced),
            alias: image.filter(|node| node.is_alias()).and_then(Node::spot),
            builds: node.has("build"),
            pull_policy: node.text("pull_policy").map(str::to_owned),
        }
    }

    /// This one, with what it lacks taken from the one that it extends or overrides.
    pub fn over(self, base: Self) -> Self {
        Self {
            alias: if self.image.is_some() {
                self.alias
            } else {
                base.alias
            },
            image: self.image.or(base.image),
            builds: self.builds || base.builds,
            pull_policy: self.pull_policy.or(base.pull_policy),
        }
    }
}

/// What `service` runs, where its `image` reads `written`.
pub fn candidate(service: &Service, written: &Traced, own: &[Repository]) -> Candidate {
    let mut candidate = Candidate::certain(written);
    let policy = service.pull_policy.as_deref();
    if service.builds || policy == Some("build") {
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
    candidate.site.clone_from(&service.alias);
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
