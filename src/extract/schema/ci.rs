//! The images that GitHub workflows and GitLab pipelines run in.

use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::yaml::Node;

pub fn workflow(root: Node, sink: &mut Sink) {
    let jobs = root
        .get("jobs")
        .into_iter()
        .flat_map(Node::pairs)
        .map(|(_, job)| job);
    for job in jobs.chain(root.get("runs")) {
        let services = job
            .get("services")
            .into_iter()
            .flat_map(Node::pairs)
            .map(|(_, service)| service);
        for container in job.get("container").into_iter().chain(services) {
            add(container, "image", sink);
        }
        let actions = job
            .list("steps")
            .filter_map(|step| step.get("uses"))
            .chain(job.get("image"));
        for action in actions.filter_map(Node::traced) {
            if let Some(image) = action.as_str().strip_prefix("docker://") {
                sink.add(Candidate::certain(&action.part(image)));
            }
        }
        // What a build step is told to tag is a push target.
        for tags in job
            .list("steps")
            .filter_map(|step| step.at(&["with", "tags"])?.traced())
        {
            sink.claim(&tags);
        }
    }
}

pub fn gitlab(root: Node, sink: &mut Sink) {
    let jobs = root
        .pairs()
        .filter(|(key, _)| key.str() != Some("variables"))
        .map(|(_, job)| job);
    for job in jobs.chain([root]) {
        for image in job.get("image").into_iter().chain(job.list("services")) {
            add(image, "name", sink);
        }
    }
}

/// Adds an image written as a scalar, or under `key` of a mapping.
fn add(node: Node, key: &str, sink: &mut Sink) {
    if let Some(image) = node.get(key).unwrap_or(node).traced() {
        let name = image
            .as_str()
            .strip_prefix("docker://")
            .unwrap_or(image.as_str());
        sink.add(Candidate::certain(&image.part(name)));
    }
}
