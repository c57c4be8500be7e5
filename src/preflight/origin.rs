//! Tracing a place in a renderer's output back to a line that someone wrote.
//!
//! Neither helm nor kustomize keeps such a map, so this looks for the same words under the same
//! scheduling field.

use std::ops::Range;

use crate::source::{Document, Mark, Place, lines};
use crate::yaml;

/// An ignore comment on a line that starts with one of these covers the whole object.
const HEADING_KEYS: [&str; 3] = ["apiVersion:", "kind:", "  name:"];

/// A part of an object. It lasts until a line opens another, whatever the indentation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Heading,
    Affinity,
    Selector,
    Tolerations,
    Containers,
}

impl Section {
    fn opened_by(line: &str) -> Option<Self> {
        if mentions_affinity(line) {
            Some(Self::Affinity)
        } else if line.contains("nodeSelector") {
            Some(Self::Selector)
        } else if mentions_tolerations(line) {
            Some(Self::Tolerations)
        } else if line.contains("containers:") {
            Some(Self::Containers)
        } else {
            None
        }
    }
}

/// Also within a longer key, such as `nodeAffinity`.
fn mentions_affinity(line: &str) -> bool {
    line.contains("affinity") || line.contains("Affinity") || line.contains("nodeSelectorTerms")
}

/// Also within a chart's own key, such as `extraTolerations`.
fn mentions_tolerations(line: &str) -> bool {
    line.contains("tolerations") || line.contains("Tolerations")
}

/// One YAML document of a file, or all of the file. It is read by lines, since a template is no YAML.
#[derive(Clone)]
pub(super) struct Passage<'a> {
    pub document: &'a Document,
    pub range: Range<usize>,
}

/// A line without its comment.
struct PassageLine<'a> {
    /// Its offset in the file.
    start: usize,
    text: &'a str,
    section: Section,
}

/// Where a rendered value was written.
pub(super) struct WrittenPlace {
    pub place: Place,
    /// A `tagbuoy: ignore` comment covers it.
    pub is_ignored: bool,
}

impl<'a> Passage<'a> {
    pub fn whole(document: &'a Document) -> Self {
        Self {
            document,
            range: 0..document.text.as_str().len(),
        }
    }

    /// One for each YAML document of the file.
    pub fn split(document: &'a Document) -> impl Iterator<Item = Self> {
        yaml::documents(document.text.as_str()).map(move |range| Self { document, range })
    }

    pub fn text(&self) -> &'a str {
        let file = self.document.text.as_str();
        file.get(self.range.clone()).unwrap_or_default()
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.kind_place(kind).is_some()
    }

    /// Where a top-level `kind` says `kind`.
    pub fn kind_place(&self, kind: &str) -> Option<Place> {
        let line = self
            .lines()
            .find(|line| line.text.strip_prefix("kind:").map(unquoted) == Some(kind))?;
        self.place(&line, kind)
    }

    /// The name in its `metadata`, as written.
    pub fn name(&self) -> Option<&'a str> {
        self.lines()
            .skip_while(|line| !line.text.starts_with("metadata:"))
            .find_map(|line| name_value(line.text))
    }

    /// Whether a comment says to ignore the whole object.
    pub fn is_ignored(&self) -> bool {
        self.lines()
            .filter(|line| HEADING_KEYS.iter().any(|key| line.text.starts_with(key)))
            .any(|line| self.is_line_ignored(&line))
    }

    /// The line here that `place`, in the passage `rendered`, came from.
    pub fn source_of(&self, place: &Place, rendered: &Passage) -> Option<WrittenPlace> {
        let line = rendered.document.line(place.line);
        let text: String = line
            .chars()
            .skip(place.column - 1)
            .take(place.length)
            .collect();
        let words = unquoted(&text);
        if words.is_empty() {
            return None;
        }
        let section = rendered.section_at(place.line)?;
        let mut candidates = self.lines().filter(|line| line.section == section);
        let line = if words == "spec" {
            // The pod's `spec` is the innermost one.
            candidates
                .filter(|line| line.text.trim() == "spec:")
                .last()?
        } else {
            candidates.find(|line| line.text.contains(words))?
        };
        Some(WrittenPlace {
            place: self.place(&line, words)?,
            is_ignored: self.is_line_ignored(&line),
        })
    }

    fn section_at(&self, line_number: usize) -> Option<Section> {
        let line = self
            .lines()
            .take_while(|line| self.document.line_of(line.start) <= line_number)
            .last()?;
        Some(line.section)
    }

    fn is_line_ignored(&self, line: &PassageLine) -> bool {
        self.document.mark_at(line.start) == Some(Mark::Ignore)
    }

    fn place(&self, line: &PassageLine, words: &str) -> Option<Place> {
        let start = line.start + line.text.find(words)?;
        Some(self.document.place(start..start + words.len()))
    }

    fn lines(&self) -> impl Iterator<Item = PassageLine<'a>> {
        let offset = self.range.start;
        lines(self.text()).scan(Section::Heading, move |section, (start, line)| {
            let text = line.split('#').next().unwrap_or(line);
            if let Some(opened) = Section::opened_by(text) {
                *section = opened;
            }
            Some(PassageLine {
                start: offset + start,
                text,
                section: *section,
            })
        })
    }
}

/// The value of a `name` key on `line`, in block or flow style.
fn name_value(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once(" name:").or(line.split_once("{name:"))?;
    rest.split([',', '}']).next().map(unquoted)
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}
