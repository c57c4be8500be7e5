//! YAML and JSON, as a file or embedded in something else: parses each document and hands it to its schema.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use super::loose;
use crate::extract::classify::Dialect;
use crate::extract::schema;
use crate::extract::sink::Sink;
use crate::pattern;
use crate::source::{Traced, lines};
use crate::yaml::{self, MAX_NESTING, Node, Tree, YamlError};

/// YAML in a heredoc in a block scalar in a fence is about as deep as real files go.
const MAX_LAYERS: usize = 5;

/// Scans every document. One that does not parse is read line by line, and gives the error: that
/// of the nesting limit if any has it, or else the first.
pub fn scan(text: &Traced, dialect: Dialect, sink: &mut Sink) -> Result<(), YamlError> {
    let mut result = Ok(());
    for range in yaml::documents(text.as_str()) {
        let document = &text.as_str()[range.clone()];
        if !is_worth_parsing(document) {
            continue;
        }
        if is_custom_resource_definition(document) {
            sink.claim(&text.slice(range));
            continue;
        }
        match Tree::parse(text, range.clone()) {
            Ok(tree) => scan_tree(&tree, dialect, 0, sink),
            Err(error) => {
                loose::scan(&text.slice(range), sink);
                if result.is_ok() || error == YamlError::TooDeep {
                    result = Err(error);
                }
            }
        }
    }
    result
}

/// Reads a block scalar, a heredoc or an untagged fence as YAML if it is that, and else line by line.
/// `depth` counts the layers around it.
pub fn scan_embedded(text: &Traced, dialect: Dialect, depth: usize, sink: &mut Sink) {
    if depth >= MAX_LAYERS {
        sink.note_limit(format!(
            "text is embedded in text deeper than the limit of {MAX_LAYERS} layers"
        ));
        return;
    }
    let Some(trees) = parse_data(text) else {
        scan_script(text, depth, sink);
        return;
    };
    for tree in &trees {
        scan_tree(tree, dialect, depth + 1, sink);
    }
}

/// Reads each heredoc's body on its own, and the lines between them with the line scanner.
fn scan_script(text: &Traced, depth: usize, sink: &mut Sink) {
    let mut rest = lines(text.as_str());
    let mut unread = 0;
    while let Some((start, line)) = rest.next() {
        let Some(delimiter) = heredoc_delimiter(line) else {
            continue;
        };
        let Some((end, _)) = rest.find(|(_, line)| line.trim() == delimiter) else {
            break;
        };
        loose::scan(&text.slice(unread..start), sink);
        let body = text.slice(start + line.len()..end);
        scan_embedded(&body, Dialect::Generic, depth + 1, sink);
        unread = end;
    }
    loose::scan(&text.slice(unread..text.as_str().len()), sink);
}

fn heredoc_delimiter(line: &str) -> Option<&str> {
    static OPENER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<<-?[ \t]*["'\\]?([A-Za-z_][A-Za-z0-9_]*)"#));
    Some(OPENER.captures(line)?.get(1)?.as_str())
}

/// The documents of `text`, if every one is a mapping, a sequence or empty.
fn parse_data(text: &Traced) -> Option<Vec<Tree<'_>>> {
    let mut trees = Vec::new();
    for range in yaml::documents(text.as_str()) {
        let tree = Tree::parse(text, range).ok()?;
        let Some(root) = tree.root() else {
            continue;
        };
        if root.is_null() {
            continue;
        }
        if !is_data(root) {
            return None;
        }
        trees.push(tree);
    }
    Some(trees)
}

/// `depth` counts the layers of text that the document is embedded in.
fn scan_tree(tree: &Tree, dialect: Dialect, depth: usize, sink: &mut Sink) {
    if let Some(root) = tree.root() {
        let embedded = |text: &Traced, dialect: Dialect, sink: &mut Sink| {
            if is_worth_parsing(text.as_str()) {
                scan_embedded(text, dialect, depth, sink);
            }
        };
        schema::scan(root, dialect, &embedded, sink);
    }
    if let Some(limit) = tree.limit_reached() {
        sink.note_limit(limit);
    }
}

/// Most documents hold no reference, and a search shows that far sooner than a parse.
pub fn is_worth_parsing(text: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"[iI]mage|IMAGE",
            // `container:`, and the end of a key such as `initContainer:`.
            r"|ontainer:|services:|hub:|repo(sitory|URL)?:|oci://|steps:|(docker|podman) ",
            // Where a release is installed, broken YAML must not pass in silence.
            r"|chart:|HelmRepository",
            // The end of a name, and the start of its tag or digest.
            r"|/[a-z0-9._-]+[:@][A-Za-z0-9$]",
        ))
    });
    SIGNS.is_match(text) || may_be_too_deep(text.as_bytes())
}

/// A document past the nesting limit is reported whatever it holds, which takes a parse.
fn may_be_too_deep(text: &[u8]) -> bool {
    static NESTED_ITEMS: LazyLock<Finder> = LazyLock::new(|| Finder::new("- - - - "));
    static DEEP_INDENT: LazyLock<Finder> = LazyLock::new(|| Finder::new(&[b' '; MAX_NESTING / 2]));
    let mut brackets = memchr::memchr2_iter(b'[', b'{', text);
    if brackets.nth(MAX_NESTING).is_some() {
        return true;
    }
    // A level in block style takes at least two bytes.
    text.len() > MAX_NESTING * 2
        && (NESTED_ITEMS.find(text).is_some() || DEEP_INDENT.find(text).is_some())
}

/// These pull nothing and are the largest files of many projects, so they are not parsed.
fn is_custom_resource_definition(document: &str) -> bool {
    static KIND: LazyLock<Finder> =
        LazyLock::new(|| Finder::new("\nkind: CustomResourceDefinition\n"));
    KIND.find(document.as_bytes()).is_some()
}

/// A shell script can happen to parse, with a command for its first key.
fn is_data(root: Node) -> bool {
    match root.pairs().next() {
        Some((first_key, _)) => !first_key.raw().contains(' '),
        None => root.is_sequence(),
    }
}
