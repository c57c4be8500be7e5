//! The images of a build, and which resource each is in.

use std::rc::Rc;

use crate::extract::candidate::Candidate;
use crate::extract::lex::shape;
use crate::extract::pin::PullPolicy;
use crate::extract::schema::kustomize::Override;
use crate::image::Layout;
use crate::source::{Spot, Traced};
use crate::yaml::Node;

/// Overlays share the containers of their base until they change one.
pub type Containers = Vec<Rc<Container>>;

/// What a patch finds a resource by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub kind: String,
    pub name: String,
}

impl Resource {
    pub fn of(root: Node) -> Self {
        let text = |path: &[&str]| {
            root.at(path)
                .and_then(Node::str)
                .unwrap_or_default()
                .to_owned()
        };
        Self {
            kind: text(&["kind"]),
            name: text(&["metadata", "name"]),
        }
    }
}

#[derive(Clone)]
pub struct Container {
    pub resource: Resource,
    /// The list that it is in, such as `initContainers`, and its name there.
    pub list: String,
    pub name: String,
    /// As it reads after the overrides so far.
    pub image: Traced,
    pub pull_policy: PullPolicy,
    /// As first written, it is a word such as `controller`, which names no real image.
    pub is_symbolic: bool,
    /// Its image's name as first written.
    pub first_name: String,
    /// Where that is.
    pub origin: Option<Spot>,
    /// The result of the last override that matched, unless a base reports that itself.
    pub overridden: Option<Candidate>,
    /// Something that is not followed here may have changed or removed it.
    pub is_uncertain: bool,
}

impl Container {
    pub fn new(image: Traced, resource: &Resource, list: &str) -> Self {
        let name = &image.as_str()[Layout::of(image.as_str()).name];
        Self {
            resource: resource.clone(),
            list: list.to_owned(),
            name: String::new(),
            pull_policy: PullPolicy::Defaulted,
            is_symbolic: shape::is_unknown_word(name),
            first_name: name.to_owned(),
            origin: image.first_spot().cloned(),
            overridden: None,
            is_uncertain: false,
            image,
        }
    }

    /// A container, or an image volume.
    pub fn read(node: Node, resource: &Resource, list: &str) -> Option<Self> {
        let image = node.get("image")?;
        Some(Self {
            name: node.text("name").unwrap_or_default().to_owned(),
            pull_policy: node
                .text("imagePullPolicy")
                .map_or(PullPolicy::Defaulted, PullPolicy::written),
            ..Self::new(
                image.get("reference").unwrap_or(image).traced()?,
                resource,
                list,
            )
        })
    }

    pub fn apply(&mut self, entry: &Override) {
        let mut candidate = entry.apply(&self.image);
        self.image = candidate.spelling.clone();
        if self.is_uncertain && !entry.sets_version() {
            candidate.unresolved =
                Some("a patch or a replacement that is not followed may decide it");
        }
        self.overridden = Some(candidate);
    }
}

/// Calls `visit` with each entry of a list of containers or volumes under `node`, and that list's key.
/// `is_any_field` takes every mapping for one.
pub fn walk<'a>(
    node: Node<'a>,
    key: &'a str,
    is_any_field: bool,
    visit: &mut dyn FnMut(Node<'a>, &'a str),
) {
    if node.is_alias() {
        return;
    }
    if node.is_mapping()
        && (is_any_field || matches!(key, "containers" | "initContainers" | "volumes"))
    {
        visit(node, key);
    }
    for item in node.items() {
        walk(item, key, is_any_field, visit);
    }
    for (key, value) in node.pairs() {
        walk(value, key.str().unwrap_or_default(), is_any_field, visit);
    }
}
