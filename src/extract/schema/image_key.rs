//! The scalar under an `image:` key, judged by what stands around it.

use super::context::Context;
use super::split;
use crate::extract::candidate::{Candidate, Confidence, TAG_FROM_ELSEWHERE};
use crate::extract::classify::{Category, Dialect};
use crate::extract::lex::{kubernetes, shape, variables};
use crate::extract::pin::PullPolicy;
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::words::{List, WORDS};
use crate::yaml::Node;

/// `value` is the `image` of the mapping `holder`, and `context` that of the mapping.
pub fn scan(holder: Node, value: Node, context: &Context, sink: &mut Sink) {
    let Some(written) = value.traced() else {
        sink.add(Candidate {
            site: value.spot(),
            ..Candidate::possible(&value.raw().into())
        });
        return;
    };
    // A template or an add-on's name has been read with what completes it.
    let is_partial = written.as_str().contains('{') || holder.has("slug");
    if is_partial && written.spots().any(|spot| sink.is_claimed(spot)) {
        return;
    }
    let is_container = context.is_item && kubernetes::lists_containers(context.key);
    if !is_container && !context.is_in_object() && !context.is_values && holder.has("build") {
        // Compose's first format had its services at the top.
        sink.note_built(written.clone());
    }

    let mut candidate = Candidate::certain(&split::with_sibling_digest(written, holder));
    let text = candidate.spelling.as_str();
    if !is_container {
        if !sink.is_own(text) {
            let Some(confidence) = confidence(text, holder, context, sink.category) else {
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
        if Layout::of(text).is_bare()
            && (context.is_values
                || is_setting
                || holder.has("version")
                || kubernetes::supplies_tags(context.kind))
        {
            candidate.unresolved = Some(TAG_FROM_ELSEWHERE);
        }
    }
    let is_pattern =
        candidate.spelling.as_str().contains('*') && !kubernetes::is_workload(context.kind);
    if is_pattern || (is_container && kubernetes::is_policy(context.kind)) {
        candidate.confidence = Confidence::Possible;
    }
    if value.is_alias() {
        candidate.site = value.spot();
    }
    candidate.pull_policy = match split::pull_policy(holder) {
        Some(policy) => policy,
        None if is_container && context.is_in_object() => PullPolicy::Defaulted,
        None => PullPolicy::Other,
    };
    sink.add(candidate);
}

fn has_key_in(holder: Node, keys: &List) -> bool {
    let pairs = holder.merged_pairs();
    pairs
        .iter()
        .any(|(key, _)| key.str().is_some_and(|key| keys.has(key)))
}

/// `container` is searched for without its first letter, to match `initContainer` too.
fn mentions_containers(key: &str) -> bool {
    ["ontainer", "docker", "podman"]
        .iter()
        .any(|word| key.contains(word))
}

/// For an `image` outside a list of containers. `None` for a look-alike.
fn confidence(
    text: &str,
    holder: Node,
    context: &Context,
    category: Category,
) -> Option<Confidence> {
    if is_machine(holder, context) {
        let is_reference = text.contains('/') && shape::is_unmistakable(text);
        return is_reference.then_some(Confidence::Possible);
    }
    let has_container_keys = has_key_in(holder, &WORDS.container_key);
    let is_object_spec = context.is_in_object() && context.key == "spec";
    if !has_container_keys && !is_object_spec {
        // An allow-list, or a table of what to scan or mirror.
        let is_listed_name = context.is_item
            && category == Category::Deploy
            && !context.is_values
            && context.key != "steps";
        if is_listed_name && Layout::of(text).is_bare() && !variables::is_present(text) {
            return None;
        }
        let is_reference = shape::is_plausible(text)
            && (is_about_containers(context, category) || shape::stands_alone(text));
        return is_reference.then_some(Confidence::Possible);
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
        || WORDS.machine_key.has(context.key)
        || has_key_in(holder, &WORDS.machine_key)
}

/// False for data of unknown purpose, where an `image` is as likely a picture.
fn is_about_containers(context: &Context, category: Category) -> bool {
    category != Category::Deploy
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
