//! The images that build tools pull: Cloud Build's steps and ko's bases.

use super::split::filled;
use crate::extract::candidate::Candidate;
use crate::extract::lex::variables;
use crate::extract::sink::Sink;
use crate::extract::text::{command, script};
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
        let mut line = Traced::default();
        for argument in step
            .list("args")
            .chain(step.get("script"))
            .filter_map(Node::traced)
        {
            let argument = variables::expand(argument, &substitution);
            if argument.as_str().contains(char::is_whitespace) {
                script::scan(&argument, sink);
            } else {
                line = line.joined(" ", &argument);
            }
        }
        let words: Vec<&str> = line.as_str().split(' ').collect();
        command::note_builds(&line, &words, sink);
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
