//! The images that GitHub workflows and GitLab pipelines run in.

use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::yaml::Node;

const TRANSPORT: &str = "docker://";

/// A workflow, or the `action.yml` of an action.
pub fn scan_workflow(root: Node, sink: &mut Sink) {
    for (_, job) in root.pairs_under("jobs") {
        scan_workflow_job(job, sink);
    }
    if let Some(runs) = root.get("runs") {
        scan_workflow_job(runs, sink);
    }
}

fn scan_workflow_job(job: Node, sink: &mut Sink) {
    if let Some(container) = job.get("container") {
        add_image(container, "image", sink);
    }
    for (_, service) in job.pairs_under("services") {
        add_image(service, "image", sink);
    }
    for step in job.list("steps") {
        if let Some(action) = step.get("uses") {
            add_docker_action(action, sink);
        }
        // What a build step is told to tag is a push target.
        if let Some(tags) = step.at(&["with", "tags"]).and_then(Node::traced) {
            sink.claim(&tags);
        }
    }
    if let Some(action) = job.get("image") {
        add_docker_action(action, sink);
    }
}

pub fn scan_gitlab(root: Node, sink: &mut Sink) {
    for (name, job) in root.pairs() {
        if name.str() != Some("variables") {
            scan_gitlab_job(job, sink);
        }
    }
    // The top level holds the defaults of every job.
    scan_gitlab_job(root, sink);
}

fn scan_gitlab_job(job: Node, sink: &mut Sink) {
    if let Some(image) = job.get("image") {
        add_image(image, "name", sink);
    }
    for service in job.list("services") {
        add_image(service, "name", sink);
    }
}

/// Adds an image written as a scalar, or under `key` of a mapping.
fn add_image(node: Node, key: &str, sink: &mut Sink) {
    let Some(written) = node.get(key).unwrap_or(node).traced() else {
        return;
    };
    let text = written.as_str();
    let image = text.strip_prefix(TRANSPORT).unwrap_or(text);
    sink.add(Candidate::certain(&written.part(image)));
}

/// Without the transport, an action is a repository or a Dockerfile.
fn add_docker_action(action: Node, sink: &mut Sink) {
    if let Some(written) = action.traced()
        && let Some(image) = written.as_str().strip_prefix(TRANSPORT)
    {
        sink.add(Candidate::certain(&written.part(image)));
    }
}
