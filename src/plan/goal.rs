//! A release that is being prepared, or that a pipeline expects.

use crate::config::{Component, SplitTag};
use crate::image::{Exact, Scheme, is_development, is_one_off_build, without_v};

/// The version that `--to`, `--pending` or `--expect` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Goal {
    pub version: Exact,
    /// As the user wrote it, which decides only where nothing else does.
    pub has_v: bool,
}

/// How an own image's tag stands to a [`Goal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It names that very version.
    Exact,
    /// It is the floating tag that will follow that version.
    Floating,
    /// An earlier version, a development tag or a one-off build.
    Behind,
    Ahead,
    /// `keep-tags` names it.
    Kept,
    /// It has a suffix, such as `-debug`, that `variants` does not list.
    Flavour,
    /// It says nothing of a version, as `stable` or a digest alone do.
    Unrelated,
}

impl Goal {
    pub fn parse(tag: &str, scheme: &Scheme) -> Option<Self> {
        Some(Self {
            version: scheme.announced(tag)?,
            has_v: without_v(tag) != tag,
        })
    }

    pub fn standing(&self, tag: &str, component: &Component) -> Standing {
        let SplitTag { base, .. } = component.split_variant(tag);
        if component.keeps_tag(tag) || component.keeps_tag(base) {
            return Standing::Kept;
        }
        let announced = component.scheme.announced(base);
        let is_release = |named: &Exact| *named == self.version || component.tagged.contains(named);
        if let Some(named) = component
            .scheme
            .exact(base)
            .or(announced.filter(is_release))
        {
            return match named.cmp(&self.version) {
                std::cmp::Ordering::Less => Standing::Behind,
                std::cmp::Ordering::Equal => Standing::Exact,
                std::cmp::Ordering::Greater => Standing::Ahead,
            };
        }
        let is_unreleased = is_development(base) || is_one_off_build(base);
        let Some(named) = component.scheme.read_loosely(base) else {
            return if is_unreleased {
                Standing::Behind
            } else {
                Standing::Unrelated
            };
        };
        if !named.suffix.is_empty() && !is_unreleased {
            return Standing::Flavour;
        }
        let line = self.version.line();
        if named.line > line {
            Standing::Ahead
        } else if named.line == line
            && named.is_floating()
            && named.suffix.is_empty()
            && self.version.is_stable()
        {
            Standing::Floating
        } else {
            Standing::Behind
        }
    }
}

impl std::fmt::Display for Goal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.has_v { "v" } else { "" }, self.version)
    }
}
