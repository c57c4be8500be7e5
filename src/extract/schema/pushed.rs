//! YAML that names where a build pushes. Rewritten, the next build would overwrite a floating tag.

use crate::yaml::Node;

/// Whether the mapping `node`, held by `key` in an object of `kind`, describes a push target.
pub fn is_target(node: Node, key: &str, kind: &str) -> bool {
    let is_named_target = |name: &str| {
        let name = name.to_ascii_lowercase();
        ["output", "destination", "push"]
            .iter()
            .any(|word| name.split(['-', '_']).any(|part| part == *word))
    };
    match key {
        // OpenShift and Shipwright builds.
        "output" => kind.starts_with("Build"),
        // What a Tekton run is given is the image to build.
        "params" => kind.ends_with("Run") || node.text("name").is_some_and(is_named_target),
        // Concourse.
        "resources" => matches!(node.text("type"), Some("registry-image" | "docker-image")),
        // Ansible's image modules.
        _ if key.ends_with("_image") => node.get("push").or(node.get("build")).is_some(),
        _ => key.ends_with("_image_push") || key.ends_with("_image_build"),
    }
}
