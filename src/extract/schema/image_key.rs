//! The scalar under an `image:` key, judged by what stands around it.

use super::generic::Context;
use super::split;
use crate::extract::candidate::{Candidate, Confidence};
use crate::extract::heuristics::shape;
use crate::extract::kind::Dialect;
use crate::extract::sink::Sink;
use crate::extract::syntax::variables;
use crate::extract::{PullPolicy, Role};
use crate::image::Layout;
use crate::yaml::Node;

/// Keys that show their mapping to be a container.
#[rustfmt::skip]
const CONTAINER_KEYS: [&str; 16] = [
    "imagePullPolicy", "ports", "env", "args", "command", "commands", "volumeMounts", "resources", "script",
    "securityContext", "environment", "entrypoint", "container_name", "restart", "restart_policy", "depends_on",
];
/// Keys that show their mapping to be a virtual machine.
#[rustfmt::skip]
const MACHINE_KEYS: [&str; 12] = [
    "flavor", "flavorName", "instanceType", "instance_type", "machineType", "machine_type", "server_type", "vmSize",
    "sshKeyName", "ssh_keys", "key_name", "availabilityZone",
];

#[rustfmt::skip]
const WORKLOAD_KINDS: [&str; 8] = [
    "Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "Job", "CronJob",
];

/// `value` is the `image` of the mapping `holder`, and `context` that of the mapping.
pub fn scan(holder: Node, value: Node, context: &Context, sink: &mut Sink) {
    let Some(written) = value.traced() else {
        sink.add(Candidate {
            site: value.spot(),
            ..Candidate::possible(&value.raw().into())
        });
        return;
    };
    if written.as_str().contains("{{") && written.spots().any(|spot| sink.is_claimed(spot)) {
        return;
    }
    let is_container = context.is_item && lists_containers(context.key);
    if !is_container && !context.is_in_object() && !context.is_values && holder.has("build") {
        sink.note_built(written);
        return;
    }

    let mut candidate = Candidate::certain(&split::with_sibling_digest(written, holder));
    let text = candidate.spelling.as_str();
    if !is_container {
        if !sink.is_own(text) {
            let Some(confidence) = confidence(text, holder, context, sink.role) else {
                return;
            };
            candidate.confidence = confidence;
        }
        // `server.image` in a file of no known kind is most likely a value for somebody's chart.
        let is_setting = !context.key.is_empty()
            && context.dialect == Dialect::Generic
            && !context.is_in_object()
            && !context.is_item
            && !mentions_containers(context.key);
        if Layout::of(text).is_bare() && (context.is_values || is_setting || holder.has("version"))
        {
            candidate.unresolved = Some(split::TAG_FROM_ELSEWHERE);
        }
    } else if WORKLOAD_KINDS.contains(&context.kind) {
        candidate.confidence = Confidence::Container;
    } else if context.kind.ends_with("Policy") {
        candidate.confidence = Confidence::Possible;
    }
    if value.is_alias() {
        candidate.site = value.spot();
    }
    let policy = holder
        .text("imagePullPolicy")
        .or_else(|| holder.text("pullPolicy"));
    candidate.pull_policy = match policy {
        Some(policy) => PullPolicy::written(policy),
        None if is_container && context.is_in_object() => PullPolicy::Defaulted,
        None => PullPolicy::Other,
    };
    sink.add(candidate);
}

/// `containers`, `initContainers`, `extraContainers` and so on.
fn lists_containers(key: &str) -> bool {
    // Without its first letter, the word matches in either case.
    key.ends_with("ontainers") || key == "sidecars"
}

/// `container` is searched for without its first letter, to match `initContainer` too.
fn mentions_containers(key: &str) -> bool {
    ["ontainer", "docker", "podman"]
        .iter()
        .any(|word| key.contains(word))
}

/// For an `image` outside a list of containers. `None` for a look-alike.
fn confidence(text: &str, holder: Node, context: &Context, role: Role) -> Option<Confidence> {
    if is_machine(holder, context) {
        let is_reference = text.contains('/') && shape::is_unmistakable(text);
        return if is_reference {
            Some(Confidence::Possible)
        } else {
            None
        };
    }
    let has_container_keys = holder.has_any(&CONTAINER_KEYS);
    let is_object_spec = context.is_in_object() && context.key == "spec";
    if !has_container_keys && !is_object_spec {
        // An allow-list, or a table of what to scan or mirror.
        let is_listed_name =
            context.is_item && role == Role::Deploy && !context.is_values && context.key != "steps";
        if is_listed_name && Layout::of(text).is_bare() && !variables::is_present(text) {
            return None;
        }
        let is_reference = shape::is_plausible(text)
            && (is_about_containers(context, role) || shape::stands_alone(text));
        return if is_reference {
            Some(Confidence::Possible)
        } else {
            None
        };
    }

    let is_bare = Layout::of(text).is_bare();
    let is_reference = (has_container_keys && is_single_word(text))
        || (!is_bare && has_path_and_is_no_url(text))
        || shape::is_plausible(text);
    if !is_reference {
        None
    } else if is_bare {
        Some(Confidence::Possible)
    } else {
        Some(Confidence::Certain)
    }
}

fn is_machine(holder: Node, context: &Context) -> bool {
    context.is_machine
        || matches!(context.key, "machine" | "vm" | "instance")
        || holder.has_any(&MACHINE_KEYS)
}

/// False for data of unknown purpose, where an `image` is as likely a picture.
fn is_about_containers(context: &Context, role: Role) -> bool {
    role != Role::Deploy
        || context.is_values
        || context.dialect == Dialect::Compose
        || context.is_in_object()
        || mentions_containers(context.key)
}

fn is_single_word(text: &str) -> bool {
    !text.contains(['/', '.', ' ']) && !shape::is_machine_image(text)
}

/// Enough to take it for a reference, even a malformed one.
fn has_path_and_is_no_url(text: &str) -> bool {
    text.contains('/') && !text.contains("://") && !text.starts_with("data:")
}
