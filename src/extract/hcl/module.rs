//! The files that are evaluated together, parsed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use hcl_edit::expr::Expression;
use hcl_edit::parser::parse_body;
use hcl_edit::structure::Body;
use regex::{Captures, Regex};

use super::value::Value;
use crate::extract::files::Loader;
use crate::extract::read::{not_parsed, unreadable};
use crate::finding::Finding;
use crate::pattern;
use crate::source::{Document, Traced, TreePath};
use crate::yaml::Tree;

/// The parser takes a few hundred times the size of its input.
const MAX_BYTES: usize = 1 << 20;
/// The parser takes time by the square of an object's entries.
const MAX_ENTRIES: usize = 5_000;

/// Terraform's folder, or one file of another tool.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Folder(TreePath),
    File(TreePath),
}

impl Unit {
    pub fn of(file: &TreePath) -> Self {
        if is_terraform(file) {
            Self::Folder(file.folder())
        } else {
            Self::File(file.clone())
        }
    }
}

fn is_terraform(file: &TreePath) -> bool {
    let endings = [".tf", ".tofu", ".tfvars", ".tfvars.json"];
    endings.iter().any(|ending| file.name().ends_with(ending))
}

pub struct File {
    pub document: Rc<Document>,
    pub body: Body,
}

/// An expression, and the text that its spans count in.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub expression: &'a Expression,
    pub source: &'a Traced,
}

/// A `.tfvars` file.
pub enum Settings {
    Native(File),
    Json(Value),
}

#[derive(Default)]
pub struct Module {
    pub files: Vec<File>,
    /// Those that Terraform loads by itself, the winning one last.
    pub automatic: Vec<Settings>,
    /// Those for `-var-file`.
    pub optional: Vec<Settings>,
    /// Those that do not parse.
    pub broken: Vec<Rc<Document>>,
    pub findings: Vec<Finding>,
}

impl Module {
    /// Empty if nothing in it can lead to a reference.
    pub fn load(unit: &Unit, loader: &Loader) -> Self {
        let mut paths = match unit {
            Unit::File(file) => vec![file.clone()],
            Unit::Folder(folder) => loader.files.children(folder),
        };
        paths.retain(|file| Unit::of(file) == *unit);
        paths.sort_by_key(|file| {
            (
                is_override(file) || file.name().contains(".auto."),
                file.clone(),
            )
        });
        let documents: Vec<_> = paths
            .iter()
            .filter_map(|file| loader.document(file))
            .collect();
        let mut module = Self::default();
        if !documents
            .iter()
            .any(|document| may_pull(document.text.as_str()))
        {
            return module;
        }
        let mut bytes = 0;
        for document in documents {
            let (name, text) = (document.path.name(), document.text.as_str());
            let is_settings = name.contains(".tfvars");
            if !is_settings
                && !may_pull(text)
                && !text.contains("variable")
                && !text.contains("locals")
            {
                continue;
            }
            bytes += text.len();
            if bytes > MAX_BYTES || has_large_object(text) {
                let cause =
                    "its module passes the limit of 1 MiB, or of 5,000 entries in one object";
                module.findings.push(unreadable(&document.path, &cause));
            } else {
                module.add(document, is_settings);
            }
        }
        module
    }

    fn add(&mut self, document: Rc<Document>, is_settings: bool) {
        let name = document.path.name().trim_end_matches(".json");
        let is_automatic = name == "terraform.tfvars" || name.ends_with(".auto.tfvars");
        let settings = if document.path.name().ends_with(".json") {
            let tree = Tree::parse_first(&document.text);
            let value = tree
                .as_ref()
                .and_then(Tree::root)
                .map(|root| Value::from_json(root, 0));
            Settings::Json(value.unwrap_or_default())
        } else {
            let Some(file) = self.parse(document) else {
                return;
            };
            if !is_settings {
                self.files.push(file);
                return;
            }
            Settings::Native(file)
        };
        if is_automatic {
            self.automatic.push(settings);
        } else {
            self.optional.push(settings);
        }
    }

    fn parse(&mut self, document: Rc<Document>) -> Option<File> {
        let text = document.text.as_str();
        let plain = without_empty_heredocs(text);
        let parsed = parse_body(&plain)
            .or_else(|error| parse_body(&with_operators_joined(&plain)).map_err(|_| error));
        let error = match parsed {
            Ok(body) => return Some(File { document, body }),
            Err(error) => error,
        };
        if error.message().contains("at most") {
            self.findings
                .push(unreadable(&document.path, &error.message()));
        } else if !text.contains("[[") && !text.contains("{{") {
            // With those marks, it is a job that Levant or Nomad Pack fills in first.
            self.findings.push(not_parsed(
                &document,
                error.message(),
                error.location().offset(),
            ));
        }
        self.broken.push(document);
        None
    }
}

/// What a module's names stand for.
#[derive(Default)]
pub struct Names<'a> {
    /// The variables that have a default. Bake's need no `var.`.
    pub defaults: HashMap<&'a str, Definition<'a>>,
    pub locals: HashMap<&'a str, Definition<'a>>,
}

impl<'a> Names<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut names = Self::default();
        for File { document, body } in &module.files {
            let source = &document.text;
            let define = |expression| Definition { expression, source };
            let top_level = body
                .attributes()
                .map(|one| (one.key.as_str(), define(&one.value)));
            names.defaults.extend(top_level);
            for block in body.blocks() {
                for attribute in block.body.attributes() {
                    let (key, definition) = (attribute.key.as_str(), define(&attribute.value));
                    match (block.ident.as_str(), &block.labels[..]) {
                        ("variable", [name]) if key == "default" => {
                            names.defaults.insert(name.as_str(), definition)
                        }
                        ("variables", []) => names.defaults.insert(key, definition),
                        ("locals", []) => names.locals.insert(key, definition),
                        _ => None,
                    };
                }
            }
        }
        names
    }
}

/// The parser reads past the end of a heredoc that has no line. An empty string of the same length
/// leaves every span as it is.
fn without_empty_heredocs(text: &str) -> Cow<'_, str> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?mR)<<-?([A-Za-z0-9_-]+)\r?\n[ \t]*([A-Za-z0-9_-]+)$"));
    OPENING.replace_all(text, |parts: &Captures| {
        if parts[1] == parts[2] {
            format!("{:1$}", "\"\"", parts[0].len())
        } else {
            parts[0].to_owned()
        }
    })
}

/// The parser takes no line break beside an operator in a `for` expression, where Terraform does.
/// Spaces in their place leave every span as it is.
fn with_operators_joined(text: &str) -> String {
    let is_operator = |word: Option<&str>| matches!(word, Some("?" | ":" | "&&" | "||"));
    let mut joined = String::with_capacity(text.len());
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let code = line.trim_end();
        let next = lines.peek().and_then(|next| next.split_whitespace().next());
        let may_end_heredoc =
            !code.contains(char::is_lowercase) && code.ends_with(char::is_uppercase);
        let must_end = code.contains('#') || code.contains(" // ") || may_end_heredoc;
        if !must_end && (is_operator(next) || is_operator(code.split_whitespace().next_back())) {
            joined += &line.replace(['\r', '\n'], " ");
        } else {
            joined += line;
        }
    }
    joined
}

fn may_pull(text: &str) -> bool {
    [
        "mage", "MAGE", "oci://", "docker", "podman", "module", "target",
    ]
    .iter()
    .any(|sign| text.contains(sign))
}

/// Terraform reads these after the others.
fn is_override(file: &TreePath) -> bool {
    file.name()
        .split('.')
        .next()
        .is_some_and(|stem| stem.ends_with("override"))
}

/// Counts without parsing, so it may count too many.
fn has_large_object(text: &str) -> bool {
    let mut entries: Vec<usize> = Vec::new();
    for byte in text.bytes() {
        match (byte, entries.last_mut()) {
            (b'{', _) => entries.push(0),
            (b'}', _) => drop(entries.pop()),
            (b'=' | b':', Some(count)) if *count == MAX_ENTRIES => return true,
            (b'=' | b':', Some(count)) => *count += 1,
            _ => {}
        }
    }
    false
}
