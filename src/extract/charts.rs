//! Charts that the project installs and does not hold: how one is asked for, and what comes back.

use std::fmt;

use semver::Version;

use crate::finding::Failure;
use crate::image::{Constraint, chart_version};
use crate::source::TreePath;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChartSource {
    /// The URL of a repository that has an `index.yaml`.
    Index(String),
    /// `HOST/PATH` in a registry, to which the chart's name is added.
    Registry(String),
    /// A name in the user's `repositories.yaml`.
    Alias(String),
}

/// Whose rules pick a version. They differ where a version could also be read as a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Picker {
    /// `helm install`, the tools that run it, and a lock.
    Helm,
    /// `helm dependency update`.
    Dependency,
    Flux,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChartRequest {
    pub source: ChartSource,
    pub name: String,
    /// A version, a range or a digest.
    pub version: String,
    pub picker: Picker,
    /// False if only its version is looked up.
    pub needs_archive: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FetchedChart {
    pub version: String,
    /// The folder of its `Chart.yaml`, in an archive that is held in memory.
    pub folder: Option<TreePath>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChartMiss {
    /// With the newest stable version, if the repository has the chart at all.
    NoVersion(Option<String>),
    /// The index lists the version, and there is nothing at this URL.
    NoArchive(String),
    UnknownAlias,
    NeedsLogin(String),
    /// With the reason.
    Unanswered(String),
}

pub type ChartAnswer = Result<FetchedChart, ChartMiss>;

impl ChartSource {
    /// `None` for a folder, and for anything else that no repository serves.
    pub fn parse(repository: &str) -> Option<Self> {
        let repository = repository.trim().trim_end_matches('/');
        if let Some(alias) = repository
            .strip_prefix('@')
            .or(repository.strip_prefix("alias:"))
        {
            return Some(Self::Alias(alias.to_owned()));
        }
        match repository.split_once("://")? {
            ("oci", path) => Some(Self::Registry(path.to_owned())),
            ("http" | "https", _) => Some(Self::Index(repository.to_owned())),
            _ => None,
        }
    }

    pub fn host(&self) -> Option<&str> {
        match self {
            Self::Index(url) => url.split('/').nth(2),
            Self::Registry(path) => path.split('/').next(),
            Self::Alias(_) => None,
        }
    }
}

impl fmt::Display for ChartSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(url) => f.write_str(url),
            Self::Registry(path) => write!(f, "oci://{path}"),
            Self::Alias(name) => write!(f, "@{name}"),
        }
    }
}

impl ChartRequest {
    /// The tag or digest to ask a registry for, unless its tags must be listed.
    pub fn literal(&self) -> Option<String> {
        let version = self.version.as_str();
        let is_literal = match self.picker {
            Picker::Helm | Picker::Dependency => chart_version(version).is_some(),
            Picker::Flux => {
                Constraint::parse(version).is_none()
                    || Version::parse(version.trim_start_matches('v')).is_ok()
            }
        };
        // No tag may hold a `+`, so Helm stores it as `_`.
        is_literal.then(|| version.replace('+', "_"))
    }

    /// The one of a registry's `tags` that a range picks. Helm passes over all but strict SemVer.
    pub fn pick_tag<'a>(
        &self,
        tags: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<&'a str, ChartMiss> {
        let versions = tags.filter_map(|tag| {
            let text = tag.replace('_', "+");
            match self.picker {
                Picker::Flux => Some((tag, chart_version(&text)?)),
                _ => Some((tag, Version::parse(&text).ok()?)),
            }
        });
        self.highest(versions)
    }

    /// The one of an index's `versions` that is asked for.
    pub fn pick_listed<'a>(
        &self,
        versions: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<&'a str, ChartMiss> {
        let identical = versions.clone().find(|version| *version == self.version);
        match identical.filter(|_| self.picker != Picker::Dependency) {
            Some(version) => Ok(version),
            None => self.highest(versions.filter_map(|text| Some((text, chart_version(text)?)))),
        }
    }

    fn highest<'a>(
        &self,
        versions: impl Iterator<Item = (&'a str, Version)> + Clone,
    ) -> Result<&'a str, ChartMiss> {
        let range = Constraint::parse(&self.version).ok_or_else(|| {
            ChartMiss::Unanswered(format!(
                "`{}` is neither a version nor a range",
                self.version
            ))
        })?;
        // Of two that differ only in their build, the first wins.
        let highest = |fits: &dyn Fn(&Version) -> bool| {
            let fitting = versions.clone().filter(|(_, version)| fits(version));
            fitting
                .min_by(|(_, a), (_, b)| b.cmp_precedence(a))
                .map(|(text, _)| text)
        };
        highest(&|version| range.admits(version)).ok_or_else(|| {
            ChartMiss::NoVersion(highest(&|version| version.pre.is_empty()).map(Into::into))
        })
    }
}

impl From<Failure> for ChartMiss {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Missing => Self::NoVersion(None),
            Failure::Denied(said) => Self::NeedsLogin(said),
            Failure::Unknown(why) => Self::Unanswered(why),
        }
    }
}
