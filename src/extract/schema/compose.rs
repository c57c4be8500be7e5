//! Compose files, known by their shape since their names vary.

use crate::extract::candidate::Candidate;
use crate::extract::heuristics::{mention, shape};
use crate::extract::sink::Sink;
use crate::yaml::Node;

const TOP_LEVEL: [&str; 9] = [
    "services", "version", "name", "networks", "volumes", "configs", "secrets", "include", "models",
];

/// Scans `root` and returns true if it is a Compose file.
pub fn scan(root: Node, sink: &mut Sink) -> bool {
    let is_top_level = |key: Node| {
        key.str()
            .is_some_and(|key| TOP_LEVEL.contains(&key) || key.starts_with("x-"))
    };
    let Some(services) = root
        .get("services")
        .filter(|services| services.is_mapping())
    else {
        return false;
    };
    let has_image_block = |service: Node| {
        service
            .get("image")
            .is_some_and(|image| image.get("repository").is_some())
            || service.get("tag").is_some()
    };
    if !root.pairs().all(|(key, _)| is_top_level(key))
        || services
            .pairs()
            .any(|(_, service)| has_image_block(service))
    {
        return false;
    }
    for (_, service) in services.merged_pairs() {
        let is_built = service.get("build").is_some()
            || matches!(service.text("pull_policy"), Some("never" | "build"));
        service
            .get("build")
            .into_iter()
            .for_each(|build| sink.claim_node(build));
        match service
            .get("image")
            .and_then(|node| Some((node, node.traced()?)))
        {
            Some((_, image)) if is_built => sink.note_built(&image),
            Some((node, image)) => sink.add(Candidate {
                site: node.spot().filter(|_| node.is_alias()),
                ..Candidate::certain(&image)
            }),
            None => {}
        }
        for carrier in ["environment", "command"]
            .iter()
            .filter_map(|key| service.get(key))
        {
            let unnamed = carrier.items().chain([carrier]).map(|value| (false, value));
            let named = carrier
                .pairs()
                .map(|(key, value)| (key.str().is_some_and(shape::names_an_image), value));
            for (is_hinted, value) in unnamed.chain(named) {
                value
                    .traced()
                    .into_iter()
                    .for_each(|text| mention::scan_shapes(&text, text.as_str(), is_hinted, sink));
            }
        }
    }
    true
}
