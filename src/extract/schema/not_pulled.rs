//! YAML that names images without pulling them.

use super::generic::Context;
use crate::yaml::Node;

/// The tests of helm-unittest set made-up images and assert on them.
pub fn is_helm_unittest_suite(root: Node) -> bool {
    root.list("tests").any(|test| test.has("asserts"))
}

/// Whether objects of `kind` describe or watch images.
pub fn is_descriptive_kind(kind: &str) -> bool {
    matches!(kind, "CustomResourceDefinition" | "ImageRepository")
}

/// Whether nothing in the mapping `node` is pulled.
pub fn is_look_alike(node: Node, context: &Context) -> bool {
    match context.key {
        // A schema's examples. One with a kind is a whole object, which may well be applied.
        "examples" => node.text("kind").is_none(),
        "example" => !context.is_values && node.text("kind").is_none(),
        // Ceph's disk images.
        "rbd" => node.has("monitors"),
        // Cluster API's test configs list the images that a test run builds and loads.
        // A node lists those that it has.
        "images" => node.has("loadBehavior") || node.has("sizeBytes"),
        "status" => context.is_in_object() && !context.is_values,
        _ => is_image_stream_tag(node),
    }
}

/// OpenShift's name for an image in the cluster's own registry.
fn is_image_stream_tag(node: Node) -> bool {
    let has_its_keys = node.has("namespace") && node.has("name") && node.has("tag");
    let is_of_its_kind = node.text("kind") == Some("ImageStreamTag") && !node.has("apiVersion");
    is_of_its_kind || (has_its_keys && !node.has_any(&["registry", "repository", "image"]))
}

/// Whether the mapping `node` says where a build pushes. If that were rewritten, the next build
/// would overwrite a floating tag.
pub fn is_push_target(node: Node, context: &Context) -> bool {
    match context.key {
        // OpenShift and Shipwright builds.
        "output" => context.kind.starts_with("Build"),
        // What a Tekton run is given is the image to build.
        "params" => context.kind.ends_with("Run") || node.text("name").is_some_and(names_a_target),
        // Concourse.
        "resources" => matches!(node.text("type"), Some("registry-image" | "docker-image")),
        // Ansible's image modules.
        key if key.ends_with("_image") => node.has_any(&["push", "build"]),
        key => key.ends_with("_image_push") || key.ends_with("_image_build"),
    }
}

/// Whether a scalar under `key` may say where a build pushes.
pub fn is_push_key(key: &str) -> bool {
    matches!(
        key,
        "tag" | "tags" | "dest" | "destination" | "target" | "to" | "output"
    )
}

fn names_a_target(parameter: &str) -> bool {
    parameter.split(['-', '_']).any(|word| {
        ["output", "destination", "push"]
            .iter()
            .any(|target| word.eq_ignore_ascii_case(target))
    })
}
