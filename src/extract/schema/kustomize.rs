//! An entry of a kustomization's `images:`.

use regex::{Regex, RegexBuilder};

use super::split;
use crate::extract::candidate::Candidate;
use crate::extract::sink::Sink;
use crate::image::Layout;
use crate::source::{Form, Traced};
use crate::yaml::Node;

/// An entry that changes the images which its `name` selects.
pub struct Override {
    pub name: Traced,
    new_name: Option<Traced>,
    new_tag: Option<Traced>,
    digest: Option<Traced>,
    has_tag_suffix: bool,
    /// `name` as the regular expression that it is to kustomize, if it has more of one than dots.
    pattern: Option<Regex>,
}

impl Override {
    /// `None` if `entry` selects nothing or changes nothing.
    pub fn read(entry: Node) -> Option<Self> {
        let name = split::filled(entry, &["name"])?;
        let entry = Self {
            pattern: pattern_of(name.as_str()),
            name,
            new_name: split::filled(entry, &["newName"]),
            new_tag: split::filled(entry, &["newTag"]),
            digest: split::filled(entry, &["digest"]),
            has_tag_suffix: split::filled(entry, &["tagSuffix"]).is_some(),
        };
        if entry.new_name.is_none() && !entry.has_tag_suffix && !entry.sets_version() {
            return None;
        }
        Some(entry)
    }

    /// The mapping under `key` in a document of any kind, if it is such an entry. With a `tag`, it
    /// is a block of Helm values.
    pub fn at(mapping: Node, key: &str) -> Option<Self> {
        if !matches!(key, "images" | "imageTag" | "imageTags") || mapping.has("tag") {
            return None;
        }
        Self::read(mapping)
    }

    /// Adds what the entry spells without its bases. The second pass may replace that.
    pub fn scan(&self, sink: &mut Sink) {
        sink.claim(&self.name);
        sink.add(self.alone());
    }

    pub fn sets_version(&self) -> bool {
        self.new_tag.is_some() || self.digest.is_some()
    }

    pub fn matches(&self, image: &str) -> bool {
        if let Some(pattern) = &self.pattern {
            return pattern.is_match(image);
        }
        let name = self.name.as_str();
        let Some((start, rest)) = image.split_at_checked(name.len()) else {
            return false;
        };
        let is_end = rest.is_empty() || (rest.starts_with([':', '@']) && !rest.contains('/'));
        is_end
            && name
                .bytes()
                .zip(start.bytes())
                .all(|(wanted, byte)| wanted == byte || wanted == b'.')
    }

    pub fn is_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    /// What the entry spells when no image is known to match it.
    pub fn alone(&self) -> Candidate {
        let name = self.resulting_name();
        let mut candidate = self.candidate(&name);
        if self.is_pattern() && self.new_name.is_none() {
            candidate.unresolved =
                Some("its name is a pattern, and no base that was read matches it");
        } else if !self.sets_version()
            && !self.has_tag_suffix
            && Layout::of(name.as_str()).is_bare()
        {
            candidate.unresolved = Some("the tag comes from a base that was not read");
        }
        candidate
    }

    /// What `image` becomes.
    pub fn apply(&self, image: &Traced) -> Candidate {
        let mut name = self.resulting_name();
        let written = Layout::of(image.as_str()).name;
        if self.new_name.is_none() && name.as_str() != &image.as_str()[written.clone()] {
            name = image.slice(written).with_form(Form::Fixed);
        }
        let mut candidate = self.candidate(&name);
        if !self.sets_version() {
            let version = Layout::of(image.as_str()).name.end..image.as_str().len();
            candidate.spelling.push(&image.slice(version));
        }
        candidate
    }

    fn resulting_name(&self) -> Traced {
        if let Some(name) = &self.new_name {
            return name.clone();
        }
        // The selector has to keep matching its base, so it is never edited.
        let name = Layout::of(self.name.as_str()).name;
        self.name.slice(name).with_form(Form::Fixed)
    }

    fn candidate(&self, name: &Traced) -> Candidate {
        let mut candidate = Candidate::joined(name, self.new_tag.as_ref(), self.digest.as_ref());
        candidate.refuses_numbers = true;
        if !self.sets_version() {
            candidate.site = name.first_spot().cloned();
            if self.has_tag_suffix {
                candidate.unresolved =
                    Some("what `tagSuffix` gives varies with the version of kustomize");
            }
        }
        candidate
    }
}

fn pattern_of(name: &str) -> Option<Regex> {
    if !name.contains(['*', '+', '?', '(', '[', '|', '\\']) || name.contains("$(") {
        return None;
    }
    let expression = format!("^{name}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$");
    small_regex(&expression)
}

/// Compiles an expression from a file, unless it is malformed or large.
pub fn small_regex(text: &str) -> Option<Regex> {
    RegexBuilder::new(text).size_limit(1 << 16).build().ok()
}
