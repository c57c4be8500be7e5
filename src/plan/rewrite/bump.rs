//! Which versions give way to which.

use std::str::FromStr;

use crate::config::Component;
use crate::image::{Exact, is_development, without_v};
use crate::plan::Goal;
use crate::source::TreePath;

/// One version that gives way to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bump {
    /// A release, a candidate or a development tag, without its `v`.
    pub old: String,
    pub new: Goal,
    pub confidence: Confidence,
    /// The name of the component whose version it is. With none, it is that of every one in the run.
    pub component: Option<String>,
}

/// How sure it is that a mention of a [`Bump`]'s old version means the current one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confidence {
    Certain,
    /// A listed file follows it only if it names no surer version, and not the new one either. It
    /// may well say "upgrade from OLD to NEW".
    Likely,
    /// An image moves in this file, so its `git checkout` or its chart's version goes along.
    Within(TreePath),
}

impl Bump {
    pub fn new(old: &str, new: &Goal, confidence: Confidence) -> Self {
        Self {
            old: without_v(old).to_owned(),
            new: new.clone(),
            confidence,
            component: None,
        }
    }

    pub fn of(self, component: &str) -> Self {
        Self {
            component: Some(component.to_owned()),
            ..self
        }
    }

    pub fn concerns(&self, component: &Component) -> bool {
        self.component
            .as_ref()
            .is_none_or(|name| *name == component.name)
    }

    pub fn is_of_development(&self) -> bool {
        is_development(&self.old)
    }

    pub fn is_everywhere(&self) -> bool {
        !matches!(self.confidence, Confidence::Within(_))
    }
}

/// What `--chart-version` gives a chart.
#[derive(Clone, Debug)]
pub enum ChartVersion {
    Patch,
    Minor,
    Major,
    Exactly(Exact),
}

impl FromStr for ChartVersion {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        Ok(match text {
            "patch" => Self::Patch,
            "minor" => Self::Minor,
            "major" => Self::Major,
            _ => Self::Exactly(Exact::prerelease(text).ok_or(())?),
        })
    }
}

impl ChartVersion {
    /// `None` if `version` is no semver.
    pub(super) fn after(&self, version: &str) -> Option<Exact> {
        let now = semver::Version::parse(without_v(version));
        let next = |number: u64| number.checked_add(1);
        Exact::parse(&match (self, now) {
            (Self::Exactly(version), _) => return Some(version.clone()),
            (_, Err(_)) => return None,
            // A prerelease's next patch is its own release.
            (Self::Patch, Ok(now)) if !now.pre.is_empty() => {
                format!("{}.{}.{}", now.major, now.minor, now.patch)
            }
            (Self::Patch, Ok(now)) => format!("{}.{}.{}", now.major, now.minor, next(now.patch)?),
            (Self::Minor, Ok(now)) => format!("{}.{}.0", now.major, next(now.minor)?),
            (Self::Major, Ok(now)) => format!("{}.0.0", next(now.major)?),
        })
    }
}
