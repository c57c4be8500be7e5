//! What the keys of a YAML document mean.
//!
//! A new kind of document gets a file here and a line in [`scan`]. A new shape of mapping that can
//! turn up in any document, as kustomize's `images:` entries do, gets a line in `generic`.

mod addon;
pub mod builders;
pub mod chart;
pub mod ci;
pub mod compose;
mod context;
mod generic;
mod image_key;
pub mod jinja;
pub mod kustomize;
mod not_pulled;
mod split;

use super::classify::Dialect;
use super::sink::Sink;
use crate::yaml::Node;
use generic::ReadEmbedded;

/// Reads one document by its schema. `embedded` takes any file that a scalar of it holds.
pub fn scan(root: Node, dialect: Dialect, embedded: ReadEmbedded, sink: &mut Sink) {
    if dialect == Dialect::Workflow {
        ci::scan_workflow(root, sink);
    } else if dialect == Dialect::GitLab {
        ci::scan_gitlab(root, sink);
    } else if dialect == Dialect::CloudBuild {
        builders::scan_cloud_build(root, sink);
    } else if dialect == Dialect::Ko {
        builders::scan_ko(root, sink);
    } else if not_pulled::is_helm_unittest_suite(root) {
        sink.claim_node(root);
    } else if dialect != Dialect::Values
        && let Some(services) = compose::services(root)
    {
        compose::scan(services, sink);
    } else {
        addon::scan(root, sink);
        jinja::scan(root, sink);
        generic::scan(root, dialect, embedded, sink);
    }
}
