//! Helm values given one by one: with `--set`, or as Argo CD's `parameters`.

use std::collections::HashMap;

use super::split;
use crate::extract::heuristics::shape;
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::source::Traced;
use crate::yaml::Node;

/// Each `….tag` of an image, with the repository and the registry if those are set too.
pub fn scan(settings: &[(&str, Traced)], sink: &mut Sink) {
    // Of two settings of a key, Helm takes the later.
    let values: HashMap<&str, &Traced> =
        settings.iter().map(|(key, value)| (*key, value)).collect();
    for (key, tag) in &values {
        let Some(block) = key
            .strip_suffix(".tag")
            .filter(|block| shape::names_an_image(block))
        else {
            continue;
        };
        let part = |name: &str| values.get(format!("{block}.{name}").as_str()).copied();
        let Some(repository) =
            part("repository").filter(|name| Layout::of(name.as_str()).is_bare())
        else {
            sink.add(split::lone_tag(tag));
            continue;
        };
        let name = match part("registry") {
            Some(registry) => registry.clone().joined("/", repository),
            None => repository.clone(),
        };
        sink.add(split::joined(&name, Some(tag), part("digest")));
    }
}

/// The `helm` mapping of an Argo CD source.
pub fn scan_parameters(helm: Node, sink: &mut Sink) {
    let setting = |parameter| {
        Some((
            Node::text(parameter, "name")?,
            split::filled(parameter, &["value"])?,
        ))
    };
    scan(
        &helm
            .list("parameters")
            .filter_map(setting)
            .collect::<Vec<_>>(),
        sink,
    );
}
