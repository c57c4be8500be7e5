//! Patterns for paths, names and tags.

use std::str::FromStr;

use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use crate::image::{Line, Release, Version, VersionTag};
use crate::source::TreePath;

/// Paths in .gitignore syntax. One with `{major}` or `{minor}` matches only [on a line](Self::on).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct PathPatterns {
    written: Vec<String>,
    compiled: Option<Gitignore>,
}

impl PathPatterns {
    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn matches(&self, path: &TreePath) -> bool {
        let Some(patterns) = &self.compiled else {
            return false;
        };
        patterns
            .matched_path_or_any_parents(path.as_str(), false)
            .is_ignore()
    }

    /// Whether they match the files in `folder`, whatever those are called.
    pub fn matches_folder(&self, folder: &TreePath) -> bool {
        self.matches(&folder.join("file"))
    }

    pub fn depends_on_line(&self) -> bool {
        self.written.iter().any(|pattern| names_line(pattern))
    }

    /// The patterns with the numbers of `line` filled in.
    pub fn on(&self, line: Line) -> Self {
        Self {
            written: self.written.clone(),
            compiled: compile(&self.written, Some(line)).ok(),
        }
    }
}

impl TryFrom<Vec<String>> for PathPatterns {
    type Error = ignore::Error;

    fn try_from(written: Vec<String>) -> Result<Self, ignore::Error> {
        // If they compile on one line, they do on any.
        compile(&written, Some(Line { major: 0, minor: 0 }))?;
        Ok(Self {
            compiled: Some(compile(&written, None)?),
            written,
        })
    }
}

fn names_line(pattern: &str) -> bool {
    pattern.contains("{major}") || pattern.contains("{minor}")
}

fn compile(patterns: &[String], line: Option<Line>) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new("");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        let pattern = match line {
            Some(line) => pattern
                .replace("{major}", &line.major.to_string())
                .replace("{minor}", &line.minor.to_string()),
            None if names_line(pattern) => continue,
            None => pattern.clone(),
        };
        let anchored = pattern
            .strip_prefix('.')
            .filter(|rest| rest.starts_with('/'));
        builder.add_line(None, anchored.unwrap_or(&pattern))?;
    }
    builder.build()
}

/// Names in which `*` matches anything.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct NamePatterns(GlobSet);

impl NamePatterns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl TryFrom<Vec<String>> for NamePatterns {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, globset::Error> {
        let mut builder = GlobSetBuilder::new();
        for pattern in &patterns {
            builder.add(Glob::new(pattern)?);
        }
        builder.build().map(Self)
    }
}

/// A withdrawn release. Its tag is checked, since a typo would quietly withdraw nothing.
#[derive(Clone, Debug)]
pub struct Withdrawn {
    version: Version,
    suffix: String,
}

impl Withdrawn {
    /// `v1.34.7` takes its variants with it; `v1.34.7-fips` withdraws that one alone.
    pub fn covers(&self, release: &Release) -> bool {
        self.version == release.version && release.tag.as_str().ends_with(&self.suffix)
    }
}

impl FromStr for Withdrawn {
    type Err = String;

    fn from_str(tag: &str) -> Result<Self, String> {
        match VersionTag::parse(tag) {
            Some(VersionTag {
                line,
                patch: Some(patch),
                suffix,
                ..
            }) => Ok(Self {
                version: Version { line, patch },
                suffix: suffix.to_owned(),
            }),
            _ => Err(format!(
                "`{tag}` is not a release: write one such as \"v1.34.7\""
            )),
        }
    }
}
