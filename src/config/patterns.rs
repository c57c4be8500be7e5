//! Patterns for paths, names and tags.

use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use crate::image::Line;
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

    /// These and `more`.
    pub fn and(&self, more: &Self) -> Self {
        let written = [&self.written[..], &more.written].concat();
        Self {
            compiled: compile(&written, None).ok(),
            written,
        }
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
        compile(&written, Some(Line::new(0, 0)))?;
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
            Some(line) => line.fill(pattern),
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
