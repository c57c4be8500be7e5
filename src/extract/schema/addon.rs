//! A Home Assistant add-on's `config.yaml`: `image` is pulled at `version`, for each `arch`.

use super::split::filled;
use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::yaml::Node;

/// The Supervisor knows five architectures.
const MAX_ARCHITECTURES: usize = 16;

pub fn scan(root: Node, sink: &mut Sink) {
    if root.has("slug")
        && let Some(name) = filled(root, &["image"])
        && let Some(version) = filled(root, &["version"])
    {
        for architecture in root
            .list("arch")
            .filter_map(Node::str)
            .take(MAX_ARCHITECTURES)
        {
            let name = name.replaced("{arch}", architecture);
            sink.add(Candidate::joined(&name, Some(&version), None));
        }
    }
}
