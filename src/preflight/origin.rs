//! Tracing a place in a renderer's output back to a line that someone wrote.
//!
//! Neither helm nor kustomize keeps such a map, so this looks for the same words under the same
//! scheduling field.

use std::ops::Range;

use crate::source::{Document, Mark, Place, lines};
use crate::yaml;

/// The words that open a part of a pod spec. Of two on one line, the earlier entry counts.
const SECTIONS: [(&str, Section); 5] = [
    ("nodeSelectorTerms", Section::Affinity),
    ("ffinity", Section::Affinity),
    ("nodeSelector", Section::Selector),
    ("olerations", Section::Tolerations),
    ("containers:", Section::Containers),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Heading,
    Affinity,
    Selector,
    Tolerations,
    Containers,
}

/// One YAML document of a file, or all of the file.
#[derive(Clone)]
pub(super) struct Passage<'a> {
    pub document: &'a Document,
    pub range: Range<usize>,
}

/// A line without its comment.
struct Line<'a> {
    start: usize,
    text: &'a str,
    section: Section,
}

impl<'a> Passage<'a> {
    pub fn whole(document: &'a Document) -> Self {
        Self {
            document,
            range: 0..document.text.as_str().len(),
        }
    }

    pub fn each(document: &'a Document) -> impl Iterator<Item = Self> {
        yaml::documents(document.text.as_str()).map(move |range| Self { document, range })
    }

    pub fn text(&self) -> &'a str {
        self.document
            .text
            .as_str()
            .get(self.range.clone())
            .unwrap_or_default()
    }

    /// Where a top-level `kind` says `kind`.
    pub fn kind_place(&self, kind: &str) -> Option<Place> {
        let line = self.lines().find(|line| {
            line.text
                .strip_prefix("kind:")
                .is_some_and(|rest| bare(rest) == kind)
        })?;
        self.place(&line, kind)
    }

    /// The name in its `metadata`, as written.
    pub fn name(&self) -> Option<&'a str> {
        let after_metadata = self
            .lines()
            .skip_while(|line| !line.text.starts_with("metadata:"));
        after_metadata
            .filter_map(|line| {
                line.text
                    .split_once(" name:")
                    .or(line.text.split_once("{name:"))
            })
            .next()
            .map(|(_, rest)| bare(rest.split([',', '}']).next().unwrap_or(rest)))
    }

    /// Whether a comment says to ignore the whole object.
    pub fn is_ignored(&self) -> bool {
        let mut heading = self.lines().filter(|line| {
            ["apiVersion:", "kind:", "  name:"]
                .iter()
                .any(|key| line.text.starts_with(key))
        });
        heading.any(|line| self.document.mark_at(line.start) == Some(Mark::Ignore))
    }

    /// The line here that `place`, in the passage `rendered`, came from, and whether a comment ignores it.
    pub fn source_of(&self, place: &Place, rendered: &Passage) -> Option<(Place, bool)> {
        let words = bare(place.excerpt.get(place.underline.0..place.underline.1)?);
        let before = rendered
            .lines()
            .take_while(|line| rendered.document.line_of(line.start) <= place.line);
        let section = before.last()?.section;
        let mut alike = self
            .lines()
            .filter(|line| line.section == section && !words.is_empty());
        let line = match words {
            // The pod's `spec` is the innermost one.
            "spec" => alike.filter(|line| line.text.trim() == "spec:").last(),
            _ => alike.find(|line| line.text.contains(words)),
        }?;
        Some((
            self.place(&line, words)?,
            self.document.mark_at(line.start) == Some(Mark::Ignore),
        ))
    }

    fn place(&self, line: &Line, words: &str) -> Option<Place> {
        let start = line.start + line.text.find(words)?;
        Some(self.document.place(start..start + words.len()))
    }

    fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        let offset = self.range.start;
        lines(self.text()).scan(Section::Heading, move |section, (start, text)| {
            let text = text.split('#').next().unwrap_or(text);
            *section = SECTIONS
                .iter()
                .find(|(word, _)| text.contains(word))
                .map_or(*section, |(_, opened)| *opened);
            Some(Line {
                start: offset + start,
                text,
                section: *section,
            })
        })
    }
}

fn bare(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}
