//! The first pass: what one file says when it is read alone.

use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;

use super::candidate::Candidate;
use super::classify::{Dialect, FileKind, Role, Syntax};
use super::lex::prose::Prose;
use super::lex::shell;
use super::pin::{Build, Pin, Scan, sort_and_merge};
use super::schema::builders;
use super::sink::Sink;
use super::syntax::{devcontainer, dockerfile, loose, markdown, markup, program, structured, unit};
use super::text::{mention, script};
use super::{catalogue, table};
use crate::finding::{Finding, Rule};
use crate::image::Repository;
use crate::pattern;
use crate::source::{Document, Place, TreePath};
use crate::yaml::YamlError;

const WEB_PAGE: &str = "it is a web page, such as a login form, and not the file itself";

pub fn scan(document: &Document, own: &[Repository]) -> Scan {
    scan_as(
        document,
        FileKind::of(&document.path, document.text.as_str()),
        own,
    )
}

/// The same for a file that has been classified.
pub fn scan_as(document: &Document, file: FileKind, own: &[Repository]) -> Scan {
    let text = &document.text;
    let mut sink = Sink::new(own, file.category);
    let mut findings = Vec::new();
    if let Some(cause) = why_stand_in(text.as_str())
        && file.syntax.must_be_read()
        // A doc or a template may well be HTML.
        && (cause != WEB_PAGE || matches!(file.syntax, Syntax::Yaml | Syntax::Json | Syntax::Dockerfile))
        && file.role != Role::Test
    {
        findings.push(unreadable(&document.path, &cause));
    }
    match file.syntax {
        Syntax::Json if file.dialect == Dialect::DevContainer => {
            devcontainer::scan(text, &mut sink)
        }
        Syntax::Yaml | Syntax::Json => {
            if let Err(error) = structured::scan(text, file.dialect, &mut sink) {
                findings.extend(yaml_finding(document, file.syntax, &error));
            }
        }
        Syntax::ChartTemplate => loose::scan(text, &mut sink),
        Syntax::Template => structured::scan_embedded(text, Dialect::Generic, 0, &mut sink),
        Syntax::Dockerfile => dockerfile::scan(text, &mut sink),
        Syntax::Markdown => markdown::scan(text, &mut sink),
        Syntax::Prose => markup::scan(text, &mut sink),
        Syntax::Shell | Syntax::Env => script::scan(text, &mut sink),
        Syntax::Unit => unit::scan(text, &mut sink),
        // A module has many files, so the second pass reads it.
        Syntax::Hcl => program::claim_block_comments(text, &mut sink),
        Syntax::Tiltfile => builders::scan_tilt(text, &mut sink),
        Syntax::List => {
            let lines = shell::uncommented_lines(text.as_str());
            sink.extend(lines.map(|line| Candidate::certain(&text.part(line))));
        }
        Syntax::Text if file.holds_only_own_images() => {}
        Syntax::Text => program::scan(text, file.dialect, &mut sink),
    }
    mention::scan_own(text, &mut sink);
    findings.extend(
        sink.limit_reached()
            .map(|cause| partly_read(&document.path, cause)),
    );

    let builds = std::mem::take(&mut sink.built)
        .into_iter()
        .map(|image| Build {
            image,
            file: document.path.clone(),
        });
    let finish = |candidate: Candidate| candidate.finish(&|_| file, &|_| Some(document));
    let mut pins: Vec<Pin> = sink
        .into_candidates()
        .into_iter()
        .filter_map(finish)
        .collect();
    sort_and_merge(&mut pins);
    pins.shrink_to_fit();
    catalogue::mark(&mut pins, document, file, own);
    if file.is_doc() && !pins.is_empty() {
        mark_dated(&mut pins, document);
    }
    Scan {
        pins,
        findings,
        builds: builds.collect(),
        installers: Vec::from_iter(may_install(text.as_str(), file).then(|| document.path.clone())),
    }
}

fn may_install(text: &str, file: FileKind) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"kind: *["']?(?:HelmRelease|HelmRepository|OCIRepository)|repoURL:|helmCharts:|releases:"#,
        )
    });
    (file.syntax == Syntax::Yaml && SIGNS.is_match(text))
        || (file.is_doc() && text.contains("helm "))
}

/// Notes which references of a doc are there for the sake of that very version.
fn mark_dated(pins: &mut [Pin], document: &Document) {
    let prose = Prose::of(document.text.as_str(), true);
    for pin in pins {
        let (Some(first), Some(last)) = (pin.spelling.first_spot(), pin.spelling.spots().last())
        else {
            continue;
        };
        let span = first.start.min(last.start)..last.end;
        if table::is_headed_by_version(document.line(pin.place.line))
            || prose.sentence(span).singles_out()
        {
            pin.details_mut().is_dated = true;
        }
    }
}

/// Why `text` only stands in for the file that was meant, if it does.
pub fn why_stand_in(text: &str) -> Option<&'static str> {
    let opens_with = |start: &str| {
        let opening = text.trim_start().get(..start.len());
        opening.is_some_and(|opening| opening.eq_ignore_ascii_case(start))
    };
    if opens_with("version https://git-lfs.github.com/spec/") {
        Some("it is a Git LFS pointer; `git lfs pull` fetches the file")
    } else if opens_with("<!doctype html") || opens_with("<html") {
        Some(WEB_PAGE)
    } else {
        None
    }
}

/// The finding for a file whose references could not be looked for.
pub fn unreadable(path: &TreePath, cause: &dyn Display) -> Finding {
    Finding::new(Rule::Unreadable, format!("this file was not read: {cause}"))
        .at(&Place::top(path))
        .with_help("its references were not checked; mend it or add it to `exclude`")
}

/// The finding for a file that was read only up to a limit, which `cause` names.
pub fn partly_read(path: &TreePath, cause: impl Display) -> Finding {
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
    Some(not_parsed(document, message, *offset))
}

/// The finding for a file that its parser stopped in at `offset`.
pub fn not_parsed(document: &Document, message: &str, offset: usize) -> Finding {
    let help =
        "it was scanned line by line, which can miss references; mend it or add it to `exclude`";
    Finding::new(Rule::InvalidYaml, format!("this does not parse: {message}"))
        .at(&document.place(offset..offset + 1))
        .with_help(help)
}

/// A template is not, and JSON other than a Kubernetes object often has comments.
fn is_meant_to_parse(text: &str, syntax: Syntax) -> bool {
    let is_template = ["{{", "{%", "<%", "%{"]
        .iter()
        .any(|opener| text.contains(opener));
    !is_template && (syntax != Syntax::Json || text.contains("\"apiVersion\""))
}
