//! The images that GitHub workflows and GitLab pipelines run in.

use crate::extract::candidate::Candidate;
use crate::extract::lex::shape;
use crate::extract::sink::Sink;
use crate::extract::text::script;
use crate::yaml::Node;

const TRANSPORT: &str = "docker://";

/// A workflow, or the `action.yml` of an action.
pub fn scan_workflow(root: Node, sink: &mut Sink) {
    scan_variables(root, "env", sink);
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
    scan_variables(job, "env", sink);
    for step in job.list("steps") {
        scan_variables(step, "env", sink);
        if let Some(script) = step.get("run") {
            scan_setting("run", script, sink);
        }
        if let Some(action) = step.get("uses") {
            add_docker_action(action, sink);
        }
        // What a build step is told to tag is a push target.
        if let Some(tags) = step.at(&["with", "tags"]).and_then(Node::traced) {
            sink.claim(&tags);
            for name in tags.as_str().split([',', '\n']) {
                sink.note_built(tags.part(name.trim()));
            }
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
    scan_variables(job, "variables", sink);
    for script in ["before_script", "script", "after_script"]
        .iter()
        .filter_map(|key| job.get(key))
    {
        for line in script.items().chain([script]) {
            scan_setting("script", line, sink);
        }
    }
    if let Some(image) = job.get("image") {
        add_image(image, "name", sink);
    }
    for service in job.list("services") {
        add_image(service, "name", sink);
    }
}

pub fn scan_variables(holder: Node, key: &str, sink: &mut Sink) {
    for (name, value) in holder.pairs_under(key) {
        scan_setting(name.str().unwrap_or_default(), value, sink);
    }
}

/// A step's commands, or a variable that may hold an image.
pub fn scan_setting(key: &str, value: Node, sink: &mut Sink) {
    let Some(text) = value.traced() else { return };
    if matches!(key, "run" | "script" | "command" | "commands" | "cmds") {
        script::scan(&text, sink);
    } else if shape::names_an_image(key) && script::is_image_variable(key, text.as_str()) {
        sink.add_unclaimed(Candidate::possible(&text));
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
