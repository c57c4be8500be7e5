//! The images that build tools pull: Cloud Build's steps, ko's bases and a dev container's features.

use std::sync::LazyLock;

use regex::Regex;

use super::split::filled;
use crate::extract::candidate::Candidate;
use crate::extract::lex::variables;
use crate::extract::pin::ReferenceKind;
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::Traced;
use crate::yaml::Node;

pub fn scan_cloud_build(root: Node, sink: &mut Sink) {
    let substitution = |name: &str| filled(root.get("substitutions")?, &[name]);
    for step in root.list("steps") {
        if let Some(name) = filled(step, &["name"]) {
            let used_at = name.first_spot().cloned();
            sink.add(Candidate {
                used_at,
                ..Candidate::possible(&variables::expand(name, &substitution))
            });
        }
        // A later step may run what this one builds.
        let arguments: Vec<Node> = step.list("args").collect();
        for pair in arguments
            .windows(2)
            .filter(|pair| matches!(pair[0].str(), Some("-t" | "--tag")))
        {
            if let Some(target) = pair[1].traced() {
                sink.note_built(target);
            }
        }
    }
    // The arguments and `images` name what is pushed.
    sink.claim_node(root);
}

pub fn scan_ko(root: Node, sink: &mut Sink) {
    let overrides = root
        .pairs_under("baseImageOverrides")
        .map(|(_, image)| image);
    for image in overrides
        .chain(root.get("defaultBaseImage"))
        .filter_map(Node::traced)
    {
        sink.add(Candidate::possible(&image));
    }
}

/// The file is JSON with comments, which no parser here takes.
pub fn scan_features(text: &Traced, sink: &mut Sink) {
    static FEATURE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?m)^[ \t]*"([a-z0-9.-]+\.[a-z]+/[^"\s]+[:@][^"\s]+)"[ \t]*:[ \t]*\{"#)
    });
    for parts in FEATURE.captures_iter(text.as_str()) {
        let (_, [name]) = parts.extract();
        sink.add(Candidate {
            kind: ReferenceKind::Artifact,
            ..Candidate::possible(&text.part(name))
        });
    }
}

/// Tilt builds the first argument of `docker_build` and `custom_build`.
pub fn scan_tilt(text: &Traced, sink: &mut Sink) {
    for call in text.as_str().split("_build").skip(1) {
        let arguments = call.lines().next().and_then(|line| line.split_once('('));
        if let Some(name) = arguments.and_then(|(_, arguments)| arguments.split(['"', '\'']).nth(1))
        {
            sink.note_built(text.part(name));
        }
    }
}
