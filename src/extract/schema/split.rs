//! References written over several keys, as in Helm values, read without any template.

use std::collections::HashMap;

use super::context::Context;
use crate::extract::candidate::{Candidate, Confidence, EMPTY_TAG, TAG_FROM_ELSEWHERE};
use crate::extract::lex::{shape, variables};
use crate::extract::pin::{PullPolicy, Renaming};
use crate::extract::sink::Sink;
use crate::image::{Layout, Repository};
use crate::source::{Spot, Traced};
use crate::words::WORDS;
use crate::yaml::Node;

const DIGEST_KEYS: [&str; 4] = ["digest", "imageDigest", "sha", "sha256"];
const SHA256_HEX_DIGITS: usize = 64;

const PARTIAL_NAME: &str = "only a template says how the name is put together";

/// What the top of a values file says about all of its images.
pub struct Globals {
    /// `global.imageRegistry`, which by convention replaces each image's own.
    image_registry: Option<Traced>,
    /// A registry under another key, which a template may or may not put before a name.
    has_other_registry: bool,
    renaming: Renaming,
}

impl Globals {
    pub fn of(root: Node) -> Self {
        let global = root.get("global");
        let holders = [global, root.at(&["global", "image"])];
        Self {
            image_registry: global.and_then(|global| filled(global, &["imageRegistry"])),
            has_other_registry: filled(root, &["imageRegistry"]).is_some()
                || holders.into_iter().flatten().any(has_registry),
            renaming: Renaming::unread(
                root.at(&Renaming::WAIVER).and_then(Node::boolean) == Some(true),
            ),
        }
    }
}

fn has_registry(node: Node) -> bool {
    filled(node, &["registry", "hub"]).is_some()
}

/// The first non-empty scalar under one of `keys`.
pub fn filled(node: Node, keys: &[&str]) -> Option<Traced> {
    keys.iter().find_map(|key| non_empty(node.get(key)?))
}

fn non_empty(scalar: Node) -> Option<Traced> {
    let text = scalar.traced()?.trimmed();
    if text.is_empty() { None } else { Some(text) }
}

/// A whole `name:tag`, with the digest from a key beside it if there is one.
pub fn with_sibling_digest(whole: Traced, holder: Node) -> Traced {
    let layout = Layout::of(whole.as_str());
    if layout.tag.is_some()
        && layout.digest.is_none()
        && let Some(digest) = filled(holder, &DIGEST_KEYS)
        && digest.as_str().trim_start_matches("sha256:").len() == SHA256_HEX_DIGITS
    {
        return Candidate::joined(&whole, None, Some(&digest)).spelling;
    }
    whole
}

/// Adds the split references of one mapping. Returns true if that dealt with its `image` key too.
pub fn scan(node: Node, globals: &Globals, context: &Context, sink: &mut Sink) -> bool {
    // This runs for every mapping, so one pass over the keys rules most of them out.
    let mut has_part_key = false;
    let mut has_prefixed_name = false;
    for (key, value) in node.pairs() {
        let key = key.str().unwrap_or_default();
        if matches!(
            key,
            "tag" | "imageTag" | "digest" | "repository" | "hub" | "<<"
        ) {
            has_part_key = true;
        } else if image_prefix(key).is_some() && value.str().is_some_and(is_bare) {
            has_prefixed_name = true;
        }
    }
    if has_prefixed_name {
        scan_prefixed_keys(node, sink);
    }
    if !has_part_key && !is_called_image(context) {
        return false;
    }

    let block = Block::read(node, context);
    let Some(name) = block.name() else {
        scan_istio_hub(node, context, sink);
        if block.is_called_image
            && !node.has("image")
            && let Some(tag) = filled(node, &["tag"])
        {
            sink.add(Candidate::lone_tag(&tag));
        }
        return false;
    };
    if !block.is_reference(name.as_str()) {
        return false;
    }
    if is_bare(name.as_str()) || variables::is_present(name.as_str()) {
        sink.add(block.candidate(name, globals));
    } else {
        let name = match filled(node, &["registry"]) {
            Some(registry) if !has_host(name.as_str()) => with_prefix(&registry, &name),
            _ => name,
        };
        sink.add(Candidate::possible(&with_sibling_digest(name, node)));
    }
    true
}

/// Istio's settings give only a `hub` and a `tag`, under which every installation pulls these two.
fn scan_istio_hub(node: Node, context: &Context, sink: &mut Sink) {
    let Some(hub) = filled(node, &["hub"]).filter(|_| matches!(context.key, "spec" | "global"))
    else {
        return;
    };
    if context.kind != "IstioOperator" && !hub.as_str().contains("istio") {
        return;
    }
    let tag = filled(node, &["tag"]);
    for name in ["pilot", "proxyv2"] {
        sink.add(Candidate {
            unresolved: tag.is_none().then_some(TAG_FROM_ELSEWHERE),
            subject: hub.first_spot().cloned(),
            ..Candidate::joined(&with_prefix(&hub, &name.into()), tag.as_ref(), None)
        });
    }
}

fn is_bare(name: &str) -> bool {
    Layout::of(name).is_bare()
}

fn has_host(name: &str) -> bool {
    Repository::written_host(name).is_some()
}

/// `proxy` for `proxyImage` and `proxy_image`.
fn image_prefix(key: &str) -> Option<&str> {
    key.strip_suffix("Image")
        .or(key.strip_suffix("_image"))
        .filter(|prefix| !prefix.is_empty())
}

/// `proxyImage` beside `proxyImageTag` or `proxyTag`, in either spelling.
fn scan_prefixed_keys(node: Node, sink: &mut Sink) {
    // A mapping may have any number of these, and a search of its keys for each would be quadratic.
    let mut values: HashMap<&str, Node> = HashMap::new();
    for (key, value) in node.merged_pairs() {
        values.entry(key.str().unwrap_or_default()).or_insert(value);
    }
    let filled = |key: &str| non_empty(*values.get(key)?);
    for key in node.pairs().filter_map(|(key, _)| key.str()) {
        let ending = if key.ends_with("_image") {
            "_tag"
        } else {
            "Tag"
        };
        if let Some(prefix) = image_prefix(key)
            && let Some(name) = filled(key)
            && is_bare(name.as_str())
            && shape::is_plausible(name.as_str())
            && let Some(tag) =
                filled(&format!("{key}{ending}")).or_else(|| filled(&format!("{prefix}{ending}")))
        {
            sink.add(Candidate::joined(&name, Some(&tag), None));
        }
    }
}

/// A mapping that may hold the parts of one reference.
struct Block<'a> {
    node: Node<'a>,
    context: &'a Context<'a>,
    /// A key above it is called an image.
    is_called_image: bool,
    /// The key for the tag and its value, even if that is empty.
    tag_pair: Option<(Node<'a>, Node<'a>)>,
    tag: Option<Traced>,
    digest: Option<Traced>,
}

impl<'a> Block<'a> {
    fn read(node: Node<'a>, context: &'a Context<'a>) -> Self {
        let is_called_image = is_called_image(context);
        // `version` is too common a key to be a tag without more evidence.
        let tag_keys: &[&str] = if is_called_image || (node.has("repository") && node.has("image"))
        {
            &["tag", "imageTag", "version"]
        } else {
            &["tag", "imageTag"]
        };
        Self {
            node,
            context,
            is_called_image,
            tag_pair: tag_keys.iter().find_map(|key| node.pair(key)),
            tag: filled(node, tag_keys),
            digest: filled(node, &DIGEST_KEYS),
        }
    }

    fn has_version_key(&self) -> bool {
        self.tag_pair.is_some() || self.digest.is_some()
    }

    fn has_version(&self) -> bool {
        self.tag.is_some() || self.digest.is_some()
    }

    /// `repository`, `image` or `name`; with two of them, the first is a prefix.
    fn name(&self) -> Option<Traced> {
        let repository = filled(self.node, &["repository", "repo"]);
        if let Some(repository) = &repository
            && is_chart_source(repository.as_str())
        {
            return None;
        }
        let last = match filled(self.node, &["image"]) {
            // It is a whole reference, which is read by itself.
            Some(image) if !is_bare(image.as_str()) => return None,
            Some(image) => Some(image),
            None if self.is_called_image && self.has_version_key() => filled(self.node, &["name"]),
            None if self.context.key == "image" && repository.is_none() => {
                filled(self.node, &["name"])
                    .filter(|name| shape::is_plausible_with_tag(name.as_str()))
            }
            None => None,
        };
        let Some(repository) = repository else {
            return last;
        };
        match last {
            Some(last) if self.is_prefix(repository.as_str(), last.as_str()) => {
                Some(with_prefix(&repository, &last))
            }
            _ => Some(repository),
        }
    }

    /// Whether `last` is a path under `repository`.
    fn is_prefix(&self, repository: &str, last: &str) -> bool {
        if has_host(last) || repository.ends_with(last) {
            return false;
        }
        // A `name` beside a full repository is more often a label than a path segment.
        self.node.has("image") || !is_full_repository(repository)
    }

    /// False for a chart, a git source or a machine image, which have names and versions too.
    fn is_reference(&self, name: &str) -> bool {
        if !self.is_called_image && !self.looks_like_an_image(name) {
            return false;
        }
        let has_path = name.contains('/') || self.node.has("registry");
        if !has_path && (self.context.is_machine || self.is_name_and_version()) {
            return false;
        }
        !shape::is_machine_image(name) && !name.starts_with("github.com/") && !name.contains('*')
    }

    fn looks_like_an_image(&self, name: &str) -> bool {
        if !self.has_version_key() || self.node.has("chart") {
            return false;
        }
        self.node
            .has_any(&["pullPolicy", "imagePullPolicy", "registry", "image"])
            || has_host(name)
            || (self.context.is_values && !WORDS.other_source_key.has(self.context.key))
            || (self.has_version() && name.contains('/') && !self.is_near_other_source())
    }

    /// Whether a key above or beside `repository` shows it to be git's, or a chart's.
    fn is_near_other_source(&self) -> bool {
        let beside = self.node.pairs().filter_map(|(key, _)| key.str());
        let mut keys = beside.chain([self.context.key, self.context.outer_key]);
        keys.any(|key| WORDS.other_source_key.has(key))
    }

    fn is_name_and_version(&self) -> bool {
        let tag_key = self.tag_pair.and_then(|(key, _)| key.str());
        tag_key == Some("version") && self.node.has("name")
    }

    fn candidate(&self, mut name: Traced, globals: &Globals) -> Candidate {
        let sibling = filled(self.node, &["registry", "hub", "defaultRegistry"]);
        let mut is_partial = name.as_str().starts_with('/') || name.as_str().ends_with('/');
        if is_partial || has_host(name.as_str()) {
            is_partial |= sibling.is_some();
        } else if let Some(registry) = globals.image_registry.clone().or(sibling) {
            name = with_prefix(&registry, &name);
        } else {
            is_partial = globals.has_other_registry;
        }
        let mut candidate = Candidate::joined(&name, self.tag.as_ref(), self.digest.as_ref());
        if !self.is_called_image {
            candidate.confidence = Confidence::Possible;
        }
        if is_partial {
            candidate.unresolved = Some(PARTIAL_NAME);
        } else if !self.has_version() {
            candidate.unresolved = Some(EMPTY_TAG);
        }
        if self.node.has("repository") && (self.context.is_values || !self.context.is_in_object()) {
            candidate.renaming = globals.renaming;
        }
        candidate.site = self.site(&name);
        candidate.spare_digest = self.spare_digest();
        candidate.pull_policy = pull_policy(self.node).unwrap_or_default();
        candidate
    }

    /// Where to report the reference, if no tag or digest is written in this mapping.
    fn site(&self, name: &Traced) -> Option<Spot> {
        if let Some((_, value)) = self.tag_pair
            && value.is_alias()
        {
            return value.spot();
        }
        if self.has_version() {
            return None;
        }
        match self.tag_pair {
            Some((key, value)) => spot_of_pair(key, value),
            None => name.spots().last().cloned(),
        }
    }

    /// The inside of `digest: ""`.
    fn spare_digest(&self) -> Option<Spot> {
        let digest = self.node.get("digest")?;
        if !matches!(digest.raw(), "\"\"" | "''") {
            return None;
        }
        let quotes = digest.spot()?;
        Some(Spot {
            start: quotes.start + 1,
            end: quotes.start + 1,
            ..quotes
        })
    }
}

/// The pull policy that is written in the mapping `node`.
pub fn pull_policy(node: Node) -> Option<PullPolicy> {
    let policy = node
        .text("imagePullPolicy")
        .or_else(|| node.text("pullPolicy"));
    policy.map(PullPolicy::written)
}

fn is_called_image(context: &Context) -> bool {
    shape::names_an_image(context.key) || context.is_under_images() || context.outer_key == "image"
}

/// The `repository` of a chart's dependency, or of git.
fn is_chart_source(repository: &str) -> bool {
    repository.contains("://")
        || repository.starts_with(['@', '.'])
        || repository.starts_with("alias:")
        || repository.ends_with(".git")
}

/// An owner and a name after any host, or an official image.
fn is_full_repository(repository: &str) -> bool {
    let path = match Repository::written_host(repository) {
        Some(host) => &repository[host.len() + 1..],
        None => repository,
    };
    path.contains('/') || shape::is_official(repository)
}

fn with_prefix(prefix: &Traced, name: &Traced) -> Traced {
    let prefix = prefix.part(prefix.as_str().trim_end_matches('/'));
    prefix.joined("/", name)
}

fn spot_of_pair(key: Node, value: Node) -> Option<Spot> {
    let mut spot = key.spot()?;
    if let Some(value) = value.spot() {
        spot.end = spot.end.max(value.end);
    }
    Some(spot)
}
