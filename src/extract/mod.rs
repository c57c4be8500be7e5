//! Finding image references: text in, occurrences out. One file for each syntax.
//!
//! [`scan`] reads one file alone. [`link`] then settles what only other files can: a chart's
//! templates, a kustomization's bases, Skaffold's artifacts.

mod candidate;
mod helm;
mod heuristics;
mod kind;
mod link;
mod occurrence;
mod schema;
mod sink;
mod syntax;
#[cfg(test)]
mod tests;

pub use helm::is_chart_template;
pub use kind::{Kind, Role, Syntax};
pub use link::kustomize::Kustomization;
pub use link::{Files, Linked, link};
pub use occurrence::{Number, Occurrence, PullPolicy, Resolution};

use crate::finding::{Finding, Rule};
use crate::image::Repository;
use crate::source::TreePath;
use crate::source::{Document, Place};
use crate::yaml::YamlError;
use heuristics::mention;
use sink::Sink;
use syntax::{dockerfile, embedded, loose, markdown, markup, structured};

#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub occurrences: Vec<Occurrence>,
    pub findings: Vec<Finding>,
}

pub fn scan(document: &Document, own: &[Repository]) -> Scan {
    let kind = Kind::of(&document.path);
    let mut sink = Sink::new(own, kind.role);
    let text = &document.text;
    let is_template = is_chart_template(&document.path, text.as_str());
    let mut findings = Vec::new();
    match kind.syntax {
        Syntax::Yaml | Syntax::Json | Syntax::Template if is_template => {
            loose::scan(text, &mut sink)
        }
        Syntax::Template => embedded::scan(text, 0, &mut sink),
        Syntax::Yaml | Syntax::Json => {
            let errors = structured::scan(text, kind.dialect, &mut sink);
            findings.extend(
                errors
                    .first()
                    .and_then(|error| yaml_finding(document, kind, error)),
            );
        }
        Syntax::Dockerfile => dockerfile::scan(text, &mut sink),
        Syntax::Markdown => markdown::scan(text, &mut sink),
        Syntax::Prose => markup::scan(text, &mut sink),
        Syntax::Text => {}
    }
    mention::scan_own(text, &mut sink);
    let occurrences = sink.finish(&|_| Some(document));
    Scan {
        occurrences,
        findings,
    }
}

fn yaml_finding(document: &Document, kind: Kind, error: &YamlError) -> Option<Finding> {
    let YamlError::Syntax { message, offset } = error else {
        return Some(unreadable(&document.path, error));
    };
    // Templates and JSON with comments are not meant to parse.
    let text = document.text.as_str();
    let is_template = ["{{", "{%", "<%", "%{"]
        .iter()
        .any(|opener| text.contains(opener));
    let is_expected =
        is_template || (kind.syntax == Syntax::Json && !text.contains("\"apiVersion\""));
    (!is_expected).then(|| {
        Finding::new(Rule::InvalidYaml, format!("this does not parse: {message}"))
            .at(&document.place(*offset..offset + 1))
            .with_help("it was scanned line by line, which can miss references; mend it or add it to `exclude`")
    })
}

pub fn unreadable(path: &TreePath, cause: &dyn std::fmt::Display) -> Finding {
    Finding::new(Rule::Unreadable, format!("this file was not read: {cause}"))
        .at(&Place::top(path))
        .with_help("its references were not checked; mend it or add it to `exclude`")
}
