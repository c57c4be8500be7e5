//! `devcontainer.json`, which is JSON with comments: its image, its features and its build's arguments.

use std::sync::LazyLock;

use regex::Regex;

use super::loose;
use crate::extract::candidate::Candidate;
use crate::extract::pin::ReferenceKind;
use crate::extract::schema::ci;
use crate::extract::sink::Sink;
use crate::image::Repository;
use crate::pattern;
use crate::source::Traced;
use crate::yaml::{Node, Tree};

pub fn scan(text: &Traced, sink: &mut Sink) {
    let json = without_comments(text, sink);
    let tree = Tree::parse_first(&json);
    let Some(root) = tree.as_ref().and_then(Tree::root) else {
        loose::scan(&json, sink);
        return;
    };
    sink.extend(
        root.get("image")
            .and_then(Node::traced)
            .map(|image| Candidate::certain(&image)),
    );
    // Any other feature is a folder, a URL or a retired short name.
    for name in root
        .pairs_under("features")
        .filter_map(|(name, _)| name.traced())
    {
        if Repository::written_host(name.as_str()).is_some() && !name.as_str().starts_with('.') {
            sink.add(Candidate {
                kind: ReferenceKind::Artifact,
                ..Candidate::possible(&name)
            });
        }
    }
    if let Some(build) = root.get("build") {
        ci::scan_variables(build, "args", sink);
    }
}

fn without_comments(text: &Traced, sink: &mut Sink) -> Traced {
    static STRING_OR_COMMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/"#));
    let (mut json, mut copied) = (Traced::default(), 0);
    for found in STRING_OR_COMMENT.find_iter(text.as_str()) {
        if found.as_str().starts_with('/') {
            sink.claim(&text.slice(found.range()));
            json.push_slice(text, copied..found.start());
            copied = found.end();
        }
    }
    json.push_slice(text, copied..text.as_str().len());
    json
}
