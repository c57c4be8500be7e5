//! Finding image references: text in, occurrences out.
//!
//! [`scan`] reads one file alone. [`link`] then settles what only other files can: a chart's
//! templates, a kustomization's bases, Skaffold's artifacts.
//!
//! - `syntax`: how text is parsed.
//! - `schema`: what a kind of YAML document means.
//! - `heuristics`: what looks like a reference where neither settles it.
//! - `link`: the pass across files.
//! - `helm`: what a chart renders to.

mod candidate;
mod helm;
mod heuristics;
mod in_memory;
mod kind;
mod link;
mod occurrence;
mod schema;
mod sink;
mod syntax;
#[cfg(test)]
mod tests;

pub use helm::is_chart_template;
pub use heuristics::local::{has_scratch_tag, is_example_host, is_local_host, is_unknown_word};
pub use heuristics::placeholder::is_in_docs as is_made_up;
pub use in_memory::InMemory;
pub use kind::{Kind, Role, Syntax, acts_on_others, is_data_file};
pub use link::kustomize::Kustomization;
pub use link::{Dependency, Files, Linked, link};
pub use occurrence::{
    Artifact, Local, Number, Occurrence, OtherUse, PullPolicy, Resolution, sort_and_merge,
};

use std::fmt::Display;

use crate::finding::{Finding, Rule};
use crate::image::Repository;
use crate::source::{Document, Place, TreePath};
use crate::yaml::YamlError;
use heuristics::mention;
use kind::{Dialect, is_build_script};
use sink::Sink;
use syntax::{dockerfile, embedded, hcl, list, loose, markdown, markup, script, structured, unit};

/// The references in some files, and what kept any of them from being read in full.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub occurrences: Vec<Occurrence>,
    pub findings: Vec<Finding>,
    /// The names that their commands build.
    pub built: Vec<String>,
}

/// The first pass: what `document` says when it is read alone.
pub fn scan(document: &Document, own: &[Repository]) -> Scan {
    let kind = Kind::of_content(&document.path, document.text.as_str());
    let text = &document.text;
    let mut sink = Sink::new(own, kind.role);
    let mut findings = Vec::new();
    match kind.syntax {
        Syntax::Yaml | Syntax::Json | Syntax::Template
            if is_chart_template(&document.path, text.as_str()) =>
        {
            loose::scan(text, &mut sink);
        }
        Syntax::Yaml | Syntax::Json => {
            if let Err(error) = structured::scan(text, kind.dialect, &mut sink) {
                findings.extend(yaml_finding(document, kind.syntax, &error));
            }
        }
        Syntax::Template => embedded::scan(text, 0, &mut sink),
        Syntax::Dockerfile => dockerfile::scan(text, &mut sink),
        Syntax::Markdown => markdown::scan(text, &mut sink),
        Syntax::Prose => markup::scan(text, &mut sink),
        Syntax::Shell | Syntax::Env => script::scan(text, &mut sink),
        Syntax::Unit => unit::scan(text, &mut sink),
        Syntax::Hcl => hcl::scan(text, &mut sink),
        Syntax::List => list::scan(text, &mut sink),
        Syntax::Text => {}
    }
    if kind.dialect == Dialect::DevContainer {
        schema::builders::scan_features(text, &mut sink);
    }
    mention::scan_own(text, &mut sink);
    if let Some(cause) = sink.limit_reached() {
        findings.push(partly_read(&document.path, cause));
    }
    let has_commands = match kind.syntax {
        Syntax::Text => is_build_script(&document.path),
        _ => kind.role != Role::Deploy,
    };
    let mut occurrences = sink.finish(document);
    if kind.role == Role::Deploy {
        heuristics::catalogue::mark(&mut occurrences, text.as_str(), kind.syntax, own);
    }
    Scan {
        occurrences,
        findings,
        built: if has_commands {
            heuristics::local::built_names(text.as_str())
        } else {
            Vec::new()
        },
    }
}

/// The finding for a file whose references could not be looked for.
pub fn unreadable(path: &TreePath, cause: &dyn Display) -> Finding {
    Finding::new(Rule::Unreadable, format!("this file was not read: {cause}"))
        .at(&Place::top(path))
        .with_help("its references were not checked; mend it or add it to `exclude`")
}

/// The finding for a file that was read only up to a limit, which `cause` names.
fn partly_read(path: &TreePath, cause: impl Display) -> Finding {
    Finding::new(
        Rule::Unreadable,
        format!("this file was read only in part: {cause}"),
    )
    .at(&Place::top(path))
    .with_help("references past the limit were not checked; simplify it or add it to `exclude`")
}

fn yaml_finding(document: &Document, syntax: Syntax, error: &YamlError) -> Option<Finding> {
    let YamlError::Syntax { message, offset } = error else {
        return Some(unreadable(&document.path, error));
    };
    if !is_meant_to_parse(document.text.as_str(), syntax) {
        return None;
    }
    let help =
        "it was scanned line by line, which can miss references; mend it or add it to `exclude`";
    let finding = Finding::new(Rule::InvalidYaml, format!("this does not parse: {message}"))
        .at(&document.place(*offset..offset + 1))
        .with_help(help);
    Some(finding)
}

/// A template is not, and JSON other than a Kubernetes object often has comments.
fn is_meant_to_parse(text: &str, syntax: Syntax) -> bool {
    let is_template = ["{{", "{%", "<%", "%{"]
        .iter()
        .any(|opener| text.contains(opener));
    !is_template && (syntax != Syntax::Json || text.contains("\"apiVersion\""))
}
