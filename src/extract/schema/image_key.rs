//! The scalar under an `image:` key, judged by what stands around it.

use super::generic::Context;
use super::split;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::shape;
use crate::extract::sink::Sink;
use crate::extract::{PullPolicy, Role};
use crate::image::Layout;
use crate::yaml::Node;

#[rustfmt::skip]
const CONTAINER_KEYS: [&str; 16] = [
    "imagePullPolicy", "ports", "env", "args", "command", "commands", "volumeMounts", "resources", "script",
    "securityContext", "environment", "entrypoint", "container_name", "restart", "restart_policy", "depends_on",
];
#[rustfmt::skip]
const MACHINE_KEYS: [&str; 12] = [
    "flavor", "flavorName", "instanceType", "instance_type", "machineType", "machine_type", "server_type", "vmSize",
    "sshKeyName", "ssh_keys", "key_name", "availabilityZone",
];

pub fn scan(holder: Node, value: Node, context: &Context, sink: &mut Sink) {
    let Some(spelling) = value.traced() else {
        return sink.add(Candidate {
            site: value.spot(),
            ..Candidate::possible(&value.raw().into())
        });
    };
    let is_container =
        context.is_item && (context.key.ends_with("ontainers") || context.key == "sidecars");
    if !is_container
        && context.kind.is_empty()
        && !context.is_values
        && holder.get("build").is_some()
    {
        return sink.note_built(&spelling);
    }
    let mut candidate = Candidate::certain(&split::with_sibling_digest(&spelling, holder));
    let text = candidate.spelling.as_str();
    if !is_container && !sink.is_own(text) {
        let Some(is_certain) = weigh(text, holder, context, sink.role) else {
            return;
        };
        candidate.is_certain = is_certain;
    }
    if Layout::of(text).is_bare()
        && !is_container
        && (context.is_values || holder.get("version").is_some())
    {
        candidate.unresolved = Some("a template or an operator supplies the tag");
    }
    candidate.site = value.spot().filter(|_| value.is_alias());
    candidate.pull_policy = match holder.text("imagePullPolicy").or(holder.text("pullPolicy")) {
        Some(policy) => PullPolicy::written(policy),
        None if is_container && !context.kind.is_empty() => PullPolicy::Defaulted,
        None => PullPolicy::Other,
    };
    sink.add(candidate);
}

/// Outside a list of containers: `None` for a look-alike, or else whether it is surely pulled.
fn weigh(text: &str, holder: Node, context: &Context, role: Role) -> Option<bool> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| holder.get(key).is_some());
    if context.is_machine
        || matches!(context.key, "machine" | "vm" | "instance")
        || has_any(&MACHINE_KEYS)
    {
        return (text.contains('/') && shape::is_unmistakable(text)).then_some(false);
    }
    let has_container_keys = has_any(&CONTAINER_KEYS);
    if !has_container_keys && (context.kind.is_empty() || context.key != "spec") {
        let is_about_containers = role != Role::Deploy
            || context.is_values
            || context.is_compose
            || !context.kind.is_empty()
            || ["ontainer", "docker", "podman"]
                .iter()
                .any(|word| context.key.contains(word));
        return (shape::is_plausible(text) && (is_about_containers || shape::stands_alone(text)))
            .then_some(false);
    }
    let is_bare = Layout::of(text).is_bare();
    let is_word =
        has_container_keys && !text.contains(['/', '.', ' ']) && !shape::is_machine_image(text);
    let may_be_malformed =
        !is_bare && text.contains('/') && !text.contains("://") && !text.starts_with("data:");
    (is_word || may_be_malformed || shape::is_plausible(text)).then_some(!is_bare)
}
