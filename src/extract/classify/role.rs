//! What a file is for. The words that tell are in `config/roles.toml`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::format::{Category, Dialect, Format, stem_and_extension};
use crate::source::TreePath;
use crate::words::List;
use crate::{built_in, pattern};

const SOURCE: &str = include_str!("../../../config/roles.toml");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Deploy,
    Doc,
    /// A deploy file that shows how the project is used.
    Sample,
    /// A doc about a migration, which may or may not be from an old version.
    Migration,
    Test,
    Script,
    Source,
    #[serde(untagged)]
    Record(Record),
}

/// A file that is meant to stay as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    Notes,
    Design,
    UpgradeGuide,
    Archive,
    /// Its path names a version.
    Release,
    /// A sample whose path names a version.
    OldSample,
    /// A package manager writes it.
    Lock,
}

impl Role {
    pub fn of(path: &TreePath, format: Format) -> Self {
        static TABLE: LazyLock<Table> = LazyLock::new(|| built_in(SOURCE));
        TABLE.role(path, format)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    group: Vec<Group>,
    doc_folders: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Group {
    role: Role,
    on: Vec<Part>,
    among: Option<Among>,
    words: List,
    #[serde(default)]
    unless_in: List,
    #[serde(default)]
    unless_with: List,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Folder,
    TopFolder,
    Parent,
    Name,
    Stem,
    /// The name up to its first dot, as in `HISTORY.en.md`.
    BaseName,
    /// The stem, if the file is prose.
    ProseStem,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Among {
    Deploy,
    Prose,
    /// Prose, and the deploy files in a folder of docs.
    Docs,
    Source,
    Values,
}

impl Table {
    fn role(&self, path: &TreePath, format: Format) -> Role {
        // What lies above the project says nothing about a file that was named from outside it.
        let folders: Vec<&str> = path.folder_names().filter(|_| !path.is_outside()).collect();
        let is_among_docs = folders.iter().any(|name| self.doc_folders.has(name));
        let is_among = |files: Among| match (files, format.category) {
            (Among::Deploy, Category::Deploy)
            | (Among::Prose | Among::Docs, Category::Doc)
            | (Among::Source, Category::Source) => true,
            (Among::Docs, Category::Deploy) => is_among_docs,
            (Among::Values, _) => format.dialect == Dialect::Values,
            _ => false,
        };
        let mut groups = self
            .group
            .iter()
            .filter(|group| group.among.is_none_or(is_among));
        let group = groups.find(|group| group.matches(&folders, path.name(), format.category));
        let is_release = || {
            let stem = stem_and_extension(path.name()).0;
            folders
                .iter()
                .chain([&stem])
                .any(|part| names_a_version(part))
        };
        match (group.map(|group| group.role), format.category) {
            (Some(role), _) if role != Role::Sample => role,
            (_, Category::Script) => Role::Script,
            (Some(_), _) if is_release() => Role::Record(Record::OldSample),
            _ if is_release() => Role::Record(Record::Release),
            (Some(sample), _) => sample,
            (None, Category::Source) => Role::Source,
            (None, Category::Doc) => Role::Doc,
            (None, Category::Deploy) => Role::Deploy,
        }
    }
}

impl Group {
    fn matches(&self, folders: &[&str], name: &str, category: Category) -> bool {
        let fits = |part: &str| self.words.has(part) && !self.unless_with.has(part);
        let stem = stem_and_extension(name).0;
        self.on.iter().any(|part| match part {
            Part::Folder => {
                let parents = [""].iter().chain(folders);
                let mut nested = folders.iter().zip(parents);
                nested.any(|(folder, parent)| fits(folder) && !self.unless_in.has(parent))
            }
            Part::TopFolder => folders.first().is_some_and(|folder| fits(folder)),
            Part::Parent => folders.last().is_some_and(|folder| fits(folder)),
            Part::BaseName => name.split('.').next().is_some_and(fits),
            Part::Name => fits(name),
            Part::Stem => fits(stem),
            Part::ProseStem => category == Category::Doc && fits(stem),
        })
    }
}

/// `v1.25` or `app-4.1.0`, and not `v1`.
fn names_a_version(part: &str) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)^((version|release)[-_])?v?[0-9]+\.[0-9]+(\.([0-9]+|x))?(-(rc|alpha|beta)[.0-9]*)?$",
            // With no `v` it may be the version of what it runs on, so two numbers are not enough.
            r"|[-_](v[0-9]+\.[0-9]+(\.[0-9]+)?|[0-9]+\.[0-9]+\.[0-9]+)(-(rc|alpha|beta)[.0-9]*)?$",
            r"|[-_]v?[0-9]+\.[0-9]+\.[0-9]+[-_]|^v[0-9]+_[0-9]+(_[0-9]+)?$",
        ))
    });
    part.contains(['.', '_']) && VERSION.is_match(part)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::Row;

    /// Each row is taken out in turn, which must change the role of its example and not of its near miss.
    #[test]
    fn each_entry_decides_its_example_and_not_its_near_miss() {
        let role = |table: &Table, path: &str| table.role(&path.into(), Format::of(&path.into()));
        let whole: Table = built_in(SOURCE);
        let mut faults = Vec::new();
        let rows = SOURCE
            .split_inclusive('\n')
            .filter(|line| line.starts_with("  ["));
        for line in rows {
            let [entry, example, near_miss]: Row =
                serde_json::from_str(line.trim_end().trim_end_matches(',')).unwrap();
            let without: Table = built_in(&SOURCE.replace(line, ""));
            if role(&whole, &example) == role(&without, &example) {
                faults.push(format!("`{entry}` does not decide {example}"));
            }
            if role(&whole, &near_miss) != role(&without, &near_miss) {
                faults.push(format!("`{entry}` decides {near_miss}"));
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
