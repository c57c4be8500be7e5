//! YAML that names images without pulling them.

use super::context::Context;
use crate::extract::lex::kubernetes::holds_secrets;
use crate::words::{self, WORDS};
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
        key if holds_secrets(context.kind, key) => true,
        // A schema's examples. One with a kind is a whole object, which may well be applied.
        "examples" => node.text("kind").is_none(),
        "example" => !context.is_values && node.text("kind").is_none(),
        // Ceph's disk images.
        "rbd" => node.has("monitors"),
        // Cluster API's test configs list the images that a test run builds and loads.
        // A node lists those that it has.
        "images" => node.has("loadBehavior") || node.has("sizeBytes"),
        "status" => context.is_in_object() && !context.is_values,
        // Ansible's image and container modules, where they remove one.
        key if key.ends_with("_image") || key.ends_with("_container") => {
            node.text("state") == Some("absent") || is_image_stream_tag(node)
        }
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
        "params" => is_target_parameter(node, context),
        // Concourse.
        "resources" => matches!(node.text("type"), Some("registry-image" | "docker-image")),
        // Ansible's image modules.
        key if key.ends_with("_image") => node.has_any(&["push", "build"]),
        key => key.ends_with("_image_push") || key.ends_with("_image_build"),
    }
}

/// A Tekton run is most often given the image to build, so there a name must say otherwise.
fn is_target_parameter(parameter: Node, context: &Context) -> bool {
    let name = parameter.text("name").unwrap_or_default();
    if parameter
        .text("value")
        .is_some_and(|value| value.contains("@sha256:"))
    {
        return false;
    }
    let says_no_more = || words::split(name).all(|word| WORDS.tekton_plain_word.has(word));
    WORDS.target_name.has(name) || (context.kind.ends_with("Run") && says_no_more())
}
