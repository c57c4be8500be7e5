//! References written over several keys, as in Helm values, read without any template.

use super::generic::Context;
use crate::extract::PullPolicy;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::shape;
use crate::extract::sink::Sink;
use crate::extract::syntax::variables;
use crate::image::{Layout, Repository};
use crate::source::{Spot, Traced};
use crate::yaml::Node;

const DIGEST_KEYS: [&str; 4] = ["digest", "imageDigest", "sha", "sha256"];

pub const EMPTY_TAG: &str = "the tag is empty, and no template says what that means";

/// What the top of a values file says about all of its images.
pub struct Globals {
    /// `global.imageRegistry`, which by convention replaces each image's own.
    image_registry: Option<Traced>,
    has_other_registry: bool,
}

impl Globals {
    pub fn of(root: Node) -> Self {
        let global = root.get("global");
        let places = [global, global.and_then(|global| global.get("image"))];
        Self {
            image_registry: global.and_then(|global| filled(global, &["imageRegistry"])),
            has_other_registry: places
                .into_iter()
                .flatten()
                .any(|node| filled(node, &["registry", "hub"]).is_some())
                || filled(root, &["imageRegistry"]).is_some(),
        }
    }
}

pub fn joined(name: &Traced, tag: Option<&Traced>, digest: Option<&Traced>) -> Candidate {
    let mut spelling = name.clone();
    if let Some(tag) = tag {
        spelling = spelling.joined(
            if tag.as_str().starts_with('@') {
                ""
            } else {
                ":"
            },
            tag,
        );
    }
    if let Some(digest) = digest {
        spelling = spelling.joined(
            if digest.as_str().contains(':') {
                "@"
            } else {
                "@sha256:"
            },
            digest,
        );
    }
    Candidate {
        is_split: true,
        subject: name.spots().last().cloned(),
        ..Candidate::certain(&spelling)
    }
}

pub fn lone_tag(tag: &Traced) -> Candidate {
    Candidate {
        is_split: true,
        unresolved: Some("a chart elsewhere supplies the repository"),
        ..Candidate::possible(tag)
    }
}

/// A non-empty scalar under one of `keys`.
pub fn filled(node: Node, keys: &[&str]) -> Option<Traced> {
    keys.iter().find_map(|key| {
        Some(node.get(key)?.traced()?.trimmed()).filter(|text| !text.as_str().is_empty())
    })
}

/// A whole `name:tag`, with the digest from a key beside it if there is one.
pub fn with_sibling_digest(whole: &Traced, holder: Node) -> Traced {
    let layout = Layout::of(whole.as_str());
    let is_digest = |text: &Traced| text.as_str().trim_start_matches("sha256:").len() == 64;
    match filled(holder, &DIGEST_KEYS)
        .filter(|digest| is_digest(digest) && layout.tag.is_some() && layout.digest.is_none())
    {
        Some(digest) => joined(whole, None, Some(&digest)).spelling,
        None => whole.clone(),
    }
}

/// Adds the split references of one mapping, and returns whether its `image` key was part of one.
pub fn scan(node: Node, globals: &Globals, context: &Context, sink: &mut Sink) -> bool {
    let is_image_block = shape::names_an_image(context.key)
        || context.outer_key.eq_ignore_ascii_case("images")
        || context.outer_key == "image";
    let mut has_version_key = false;
    for key in node.pairs().filter_map(|(key, _)| key.str()).take(1024) {
        has_version_key |= matches!(key, "tag" | "imageTag" | "digest" | "repository" | "<<");
        scan_prefixed(node, key, sink);
    }
    if !has_version_key && !is_image_block {
        return false;
    }
    let tag_keys: &[&str] =
        if is_image_block || node.get("repository").and(node.get("image")).is_some() {
            &["tag", "imageTag", "version"]
        } else {
            &["tag", "imageTag"]
        };
    let tag_pair = tag_keys.iter().find_map(|key| node.pair(key));
    let (tag, digest) = (filled(node, tag_keys), filled(node, &DIGEST_KEYS));
    let Some(name) = name(
        node,
        is_image_block && (tag_pair.is_some() || digest.is_some()),
    ) else {
        if let Some(tag) =
            filled(node, &["tag"]).filter(|_| is_image_block && node.get("image").is_none())
        {
            sink.add(lone_tag(&tag));
        }
        return false;
    };
    let has_image_sibling = ["pullPolicy", "imagePullPolicy", "registry", "image"]
        .iter()
        .any(|key| node.get(key).is_some());
    let is_other_source = ["git", "chart", "source", "dependencies"]
        .iter()
        .any(|word| context.key.to_ascii_lowercase().contains(word));
    let is_likely = has_image_sibling
        || Repository::written_host(name.as_str()).is_some()
        || (context.is_values && !is_other_source);
    let is_reference = is_image_block
        || ((tag_pair.is_some() || digest.is_some()) && is_likely && node.get("chart").is_none());
    // Machine images have a name and a version too, but no path.
    let is_vague = context.is_machine
        || (tag_pair.is_some_and(|(key, _)| key.str() == Some("version"))
            && node.get("name").is_some());
    let has_path = name.as_str().contains('/') || node.get("registry").is_some();
    if !is_reference
        || (is_vague && !has_path)
        || shape::is_machine_image(name.as_str())
        || name.as_str().starts_with("github.com/")
    {
        return false;
    }
    if !Layout::of(name.as_str()).is_bare() && !variables::is_present(name.as_str()) {
        sink.add(Candidate::possible(&with_sibling_digest(&name, node)));
        return true;
    }
    let (name, doubt) = with_registry(name, node, globals);
    let mut candidate = joined(&name, tag.as_ref(), digest.as_ref());
    candidate.is_certain = is_image_block;
    candidate.unresolved = doubt.or((tag.is_none() && digest.is_none()).then_some(EMPTY_TAG));
    candidate.site = match tag_pair {
        Some((_, value)) if value.is_alias() => value.spot(),
        Some((key, _)) if tag.is_none() && digest.is_none() => {
            key.spot().map(|key| through(key, tag_pair))
        }
        None if digest.is_none() => candidate.subject.clone(),
        _ => None,
    };
    candidate.spare_digest = node
        .get("digest")
        .filter(|digest| matches!(digest.raw(), "\"\"" | "''"))
        .and_then(Node::spot)
        .map(inside);
    candidate.pull_policy = node
        .text("pullPolicy")
        .or(node.text("imagePullPolicy"))
        .map(PullPolicy::written)
        .unwrap_or_default();
    sink.add(candidate);
    true
}

/// `proxyImage` beside `proxyImageTag` or `proxyTag`.
fn scan_prefixed(node: Node, key: &str, sink: &mut Sink) {
    let Some(stem) = key.strip_suffix("Image").filter(|stem| !stem.is_empty()) else {
        return;
    };
    let name = filled(node, &[key])
        .filter(|name| Layout::of(name.as_str()).is_bare() && shape::is_plausible(name.as_str()));
    if let Some((name, tag)) =
        name.zip(filled(node, &[&format!("{key}Tag"), &format!("{stem}Tag")]))
    {
        sink.add(joined(&name, Some(&tag), None));
    }
}

/// `repository`, `image` or `name`; with two of them, the first is a prefix.
fn name(node: Node, may_use_name: bool) -> Option<Traced> {
    let is_chart_source = |text: &str| {
        text.contains("://")
            || text.starts_with(['@', '.'])
            || text.starts_with("alias:")
            || text.ends_with(".git")
    };
    let repository = filled(node, &["repository", "repo"]);
    if repository
        .as_ref()
        .is_some_and(|repository| is_chart_source(repository.as_str()))
    {
        return None;
    }
    let image = filled(node, &["image"]);
    if image
        .as_ref()
        .is_some_and(|image| !Layout::of(image.as_str()).is_bare())
    {
        return None;
    }
    match (
        repository,
        image.or_else(|| filled(node, &["name"]).filter(|_| may_use_name)),
    ) {
        (Some(prefix), Some(last))
            if Repository::written_host(last.as_str()).is_none()
                && !prefix.as_str().ends_with(last.as_str()) =>
        {
            // A lone `name` beside a full repository is more often a label than a path segment.
            let has_host = Repository::written_host(prefix.as_str()).is_some();
            let is_full = prefix.as_str().matches('/').count() > usize::from(has_host)
                || shape::is_official(prefix.as_str());
            let is_label = node.get("image").is_none() && is_full;
            Some(if is_label {
                prefix
            } else {
                prefix
                    .part(prefix.as_str().trim_end_matches('/'))
                    .joined("/", &last)
            })
        }
        (Some(repository), _) => Some(repository),
        (None, last) => last,
    }
}

/// The name with its registry, or a reason why the values alone do not settle it.
fn with_registry(name: Traced, node: Node, globals: &Globals) -> (Traced, Option<&'static str>) {
    const PART: Option<&str> = Some("only a template says how the name is put together");
    let has_host = Repository::written_host(name.as_str()).is_some();
    if name.as_str().starts_with('/') || name.as_str().ends_with('/') {
        return (name, PART);
    }
    let sibling = filled(node, &["registry", "hub", "defaultRegistry"]);
    match globals
        .image_registry
        .clone()
        .filter(|_| !has_host)
        .or(sibling)
    {
        Some(_) if has_host => (name, PART),
        Some(registry) => (
            registry
                .part(registry.as_str().trim_end_matches('/'))
                .joined("/", &name),
            None,
        ),
        None => (
            name,
            PART.filter(|_| !has_host && globals.has_other_registry),
        ),
    }
}

fn through(key: Spot, pair: Option<(Node, Node)>) -> Spot {
    let end = pair
        .and_then(|(_, value)| value.spot())
        .map_or(key.end, |value| value.end.max(key.end));
    Spot { end, ..key }
}

fn inside(quotes: Spot) -> Spot {
    Spot {
        start: quotes.start + 1,
        end: quotes.start + 1,
        ..quotes
    }
}
