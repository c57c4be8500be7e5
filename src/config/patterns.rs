//! Patterns for paths, names and tags.

use std::str::FromStr;

use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use crate::image::{Repository, Tag, VersionTag};

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct PathPatterns(Option<Gitignore>);

impl PathPatterns {
    pub fn matches(&self, path: &str) -> bool {
        let path = path.trim_start_matches('/');
        self.0
            .as_ref()
            .is_some_and(|set| set.matched_path_or_any_parents(path, false).is_ignore())
    }
}

impl TryFrom<Vec<String>> for PathPatterns {
    type Error = ignore::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for pattern in &patterns {
            let anchored = pattern
                .strip_prefix('.')
                .filter(|rest| rest.starts_with('/'));
            builder.add_line(None, anchored.unwrap_or(pattern))?;
        }
        Ok(Self(Some(builder.build()?)))
    }
}

#[derive(Debug, Default, Deserialize)]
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

/// A tag suffix that floats on its own.
#[derive(Debug)]
pub struct Variant(pub String);

impl FromStr for Variant {
    type Err = String;

    fn from_str(suffix: &str) -> Result<Self, String> {
        let fits = suffix.len() > 1
            && suffix.starts_with(['-', '_'])
            && format!("v{suffix}").parse::<Tag>().is_ok();
        let refusal =
            || format!("`{suffix}` is not a variant: write a tag suffix such as \"-fips\"");
        fits.then(|| Self(suffix.to_owned())).ok_or_else(refusal)
    }
}

/// A withdrawn release's tag. Checked, since a typo would quietly withdraw nothing.
#[derive(Debug)]
pub struct Withdrawn(pub String);

impl FromStr for Withdrawn {
    type Err = String;

    fn from_str(tag: &str) -> Result<Self, String> {
        let fits = VersionTag::parse(tag).is_some_and(|version| version.patch.is_some());
        fits.then(|| Self(tag.to_owned()))
            .ok_or_else(|| format!("`{tag}` is not a release: write one such as \"v1.34.7\""))
    }
}

/// A registry host, alone or with the start of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix(pub String);

impl FromStr for Prefix {
    type Err = String;

    fn from_str(prefix: &str) -> Result<Self, String> {
        let name = format!("{}/a/b", prefix.trim_end_matches('/'));
        let repository =
            Repository::written_host(&name).and_then(|_| name.parse::<Repository>().ok());
        let canonical = repository
            .as_ref()
            .and_then(|repository| repository.as_str().strip_suffix("/a/b"));
        let refusal = || {
            format!(
                "`{prefix}` is not a registry: write a host, such as \"k8s.gcr.io\", or host/path"
            )
        };
        canonical
            .map(|prefix| Self(prefix.to_owned()))
            .ok_or_else(refusal)
    }
}
