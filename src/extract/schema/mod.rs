//! What the keys of a YAML document mean: one file for each kind of document.

pub mod ci;
pub mod compose;
mod generic;
pub mod image_key;
pub mod kustomize;
pub mod pushed;
pub mod split;

use super::kind::Dialect;
use super::sink::Sink;
use crate::yaml::Node;
use generic::{Context, Walker};

pub fn document(root: Node, dialect: Dialect, depth: usize, sink: &mut Sink) {
    match dialect {
        Dialect::Workflow => return ci::workflow(root, sink),
        Dialect::GitLab => return ci::gitlab(root, sink),
        // The tests of helm-unittest set made-up images and assert on them.
        _ if root.list("tests").any(|test| test.get("asserts").is_some()) => {
            return sink.claim_node(root);
        }
        Dialect::Values => {}
        _ if compose::scan(root, sink) => return,
        _ => {}
    }
    let context = Context {
        is_values: dialect == Dialect::Values,
        is_ci: dialect == Dialect::OtherCi,
        is_compose: dialect == Dialect::Compose,
        depth,
        ..Context::default()
    };
    Walker {
        globals: split::Globals::of(root),
        sink,
    }
    .node(root, context);
}
