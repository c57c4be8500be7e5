//! An entry of a kustomization's `images:`.

use super::split;
use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::source::{Form, Traced};
use crate::yaml::Node;

pub struct Override {
    pub name: Traced,
    new_name: Option<Traced>,
    tag: Option<Traced>,
    digest: Option<Traced>,
    has_suffix: bool,
}

impl Override {
    pub fn read(entry: Node) -> Option<Self> {
        let part = |key: &str| split::filled(entry, &[key]);
        let entry = Self {
            name: part("name")?,
            new_name: part("newName"),
            tag: part("newTag"),
            digest: part("digest"),
            has_suffix: part("tagSuffix").is_some(),
        };
        (entry.new_name.is_some() || entry.has_suffix || entry.sets_version()).then_some(entry)
    }

    pub fn sets_version(&self) -> bool {
        self.tag.is_some() || self.digest.is_some()
    }

    pub fn matches(&self, image: &str) -> bool {
        image
            .strip_prefix(self.name.as_str())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']))
    }

    /// What `image` becomes. With no image, what the entry spells alone.
    pub fn apply(&self, image: Option<&Traced>) -> Candidate {
        // The selector has to keep matching its base, so it is never edited.
        let selector = || {
            self.name
                .slice(Layout::of(self.name.as_str()).name)
                .with_form(Form::Fixed)
        };
        let name = self.new_name.clone().unwrap_or_else(selector);
        let mut candidate = split::joined(&name, self.tag.as_ref(), self.digest.as_ref());
        candidate.refuses_numbers = true;
        if !self.sets_version() {
            candidate.site = name.spots().next().cloned();
            match image {
                Some(image) => candidate
                    .spelling
                    .push(&image.slice(Layout::of(image.as_str()).name.end..image.as_str().len())),
                None if Layout::of(name.as_str()).is_bare() => {
                    candidate.unresolved = Some("the tag comes from a base that was not read")
                }
                None => {}
            }
            if self.has_suffix {
                candidate.unresolved =
                    Some("what `tagSuffix` gives varies with the version of kustomize");
            }
        }
        candidate
    }
}

/// Reads one `images:` entry without its bases, and returns whether `node` is one.
pub fn scan_entry(node: Node, sink: &mut Sink) -> bool {
    let Some(entry) = Override::read(node).filter(|_| node.get("tag").is_none()) else {
        return false;
    };
    sink.claim(&entry.name);
    sink.add(entry.apply(None));
    true
}
