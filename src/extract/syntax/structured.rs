//! YAML and JSON of any schema: Kubernetes objects, custom resources, values files.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::loose;
use crate::extract::kind::Dialect;
use crate::extract::schema::document;
use crate::extract::sink::Sink;
use crate::source::Traced;
use crate::yaml;
use crate::yaml::{Node, Tree, YamlError};

/// Scans every document, and returns the errors of those that had to be read line by line.
pub fn scan(text: &Traced, dialect: Dialect, sink: &mut Sink) -> Vec<YamlError> {
    let mut errors = Vec::new();
    for range in yaml::documents(text.as_str())
        .filter(|range| is_worth_parsing(&text.as_str()[range.clone()]))
    {
        // Schemas are the largest files of many projects.
        if memchr::memmem::find(
            text.as_str()[range.clone()].as_bytes(),
            b"\nkind: CustomResourceDefinition\n",
        )
        .is_some()
        {
            sink.claim(&text.slice(range));
            continue;
        }
        match Tree::parse(text, range.clone()) {
            Ok(tree) => tree
                .root()
                .into_iter()
                .for_each(|root| document(root, dialect, 0, sink)),
            Err(error) => {
                loose::scan(&text.slice(range), sink);
                errors.push(error);
            }
        }
    }
    errors.sort_by_key(|error| *error != YamlError::TooDeep);
    errors
}

/// Scans `text` and returns true if all of it is YAML mappings or sequences.
pub fn scan_embedded(text: &Traced, depth: usize, sink: &mut Sink) -> bool {
    let trees: Result<Vec<Tree>, _> = yaml::documents(text.as_str())
        .map(|range| Tree::parse(text, range))
        .collect();
    let Ok(trees) = trees else { return false };
    let roots = || {
        trees
            .iter()
            .filter_map(Tree::root)
            .filter(|root| !root.is_null())
    };
    // A shell script can happen to parse, with a command for its first key.
    let is_data = |root: Node| {
        root.is_sequence()
            || root
                .pairs()
                .next()
                .is_some_and(|(key, _)| !key.raw().contains(' '))
    };
    let is_yaml = roots().all(is_data);
    if is_yaml {
        roots().for_each(|root| document(root, Dialect::Generic, depth, sink));
    }
    is_yaml
}

/// Most documents hold no reference, and a search shows that far sooner than a parse.
pub fn is_worth_parsing(text: &str) -> bool {
    static SIGNS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"(?-u)[iI]mage|IMAGE|ontainer:|services:|repo(sitory)?:|/[a-z0-9._-]+[:@][A-Za-z0-9$]",
        )
        .ok()
    });
    let bytes = text.as_bytes();
    let may_be_too_deep = || {
        memchr::memchr2_iter(b'[', b'{', bytes)
            .nth(yaml::MAX_NESTING)
            .is_some()
            || (bytes.len() > yaml::MAX_NESTING * 2
                && (text.contains("- - - - ") || text.contains(&" ".repeat(yaml::MAX_NESTING / 2))))
    };
    SIGNS.as_ref().is_none_or(|signs| signs.is_match(bytes)) || may_be_too_deep()
}
