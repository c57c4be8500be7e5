//! Text that spells an image's name without pulling it, and that another name would leave behind.

use std::ops::Range;

use super::classify::{Category, Dialect, FileKind, Role, Syntax};
use super::pin::Pin;
use crate::source::{Document, Spot};

/// How much of a line before a name is looked at.
const CONTEXT_CHARS: usize = 200;

/// The deploy files' uses of one name.
#[derive(Default)]
pub struct Dependants {
    /// An override picks images by it. No kustomization here need apply that, as with a component's or Flux's.
    is_selected: bool,
    /// Where a template's action spells it, as a condition does.
    in_actions: Vec<Spot>,
}

impl Dependants {
    /// Whether `document` is a file that users deploy.
    pub fn may_be_in(document: &Document) -> bool {
        let file = FileKind::of(&document.path, document.text.as_str());
        file.category == Category::Deploy && matches!(file.role, Role::Deploy | Role::Sample)
    }

    /// `documents` are those that [`Self::may_be_in`] admits.
    pub fn of(name: &str, documents: &[Document]) -> Self {
        let mut found = Self::default();
        for document in documents {
            found.read(name, document);
        }
        found
    }

    fn read(&mut self, name: &str, document: &Document) {
        let text = document.text.as_str();
        let has_overrides = ["newName", "newTag", "kustomize:"]
            .iter()
            .any(|key| text.contains(key));
        for Range { start, end } in spellings(text, name) {
            let line = text[..start]
                .char_indices()
                .rev()
                .take(CONTEXT_CHARS)
                .take_while(|(_, c)| *c != '\n');
            let before = &text[line.last().map_or(start, |(at, _)| at)..start];
            let before = before
                .trim_end_matches("docker.io/")
                .trim_end_matches([' ', '"', '\'']);
            if before.contains('#') {
                continue;
            }
            self.is_selected |=
                has_overrides && (before.ends_with("name:") || before.ends_with(['-', '[', ',']));
            if before.rfind("{{") > before.rfind("}}") {
                self.in_actions.push(Spot {
                    path: document.path.clone(),
                    start,
                    end,
                });
            }
        }
    }

    /// Whether any of them may be about `pin`, which has that name.
    pub fn need(&self, pin: &Pin) -> bool {
        let is_manifest = matches!(
            pin.file.syntax,
            Syntax::Yaml | Syntax::Json | Syntax::Template | Syntax::ChartTemplate
        ) && pin.file.dialect != Dialect::Compose;
        let is_own_text = |action: &Spot| pin.spelling.spots().any(|spot| spot.overlaps(action));
        is_manifest && (self.is_selected || !self.in_actions.iter().all(is_own_text))
    }
}

/// Where `name` stands in `text`, and is no part of a longer one or of a URL.
pub fn spellings<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-/".contains(c);
    let spans = text
        .match_indices(name)
        .map(|(start, _)| start..start + name.len());
    spans.filter(move |span| {
        let before = &text[..span.start];
        (before.ends_with("docker.io/") || !before.ends_with(is_in_name))
            && !text[span.end..].starts_with(is_in_name)
    })
}
