//! How release branches and git tags are named.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::image::{Line, without_v};
use crate::pattern;

/// How release branches are named. The default takes the usual spellings.
#[derive(Clone, Debug, Default)]
pub struct BranchPattern(Option<Regex>);

/// What a release branch's name says of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedLine {
    Whole(Line),
    /// The pattern has no `{major}`, as where `release-1.35` ships v0.35.
    Minor(u32),
}

impl BranchPattern {
    /// Whether the config gives it.
    pub fn is_named(&self) -> bool {
        self.0.is_some()
    }

    pub fn line_of(&self, branch: &str) -> Option<NamedLine> {
        static USUAL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^release[-/_]v?(?<major>[0-9]+)\.(?<minor>[0-9]+)(\.x)?$"));
        let found = self.0.as_ref().unwrap_or_else(|| &USUAL).captures(branch)?;
        let minor = found.name("minor")?.as_str();
        Some(match found.name("major") {
            Some(major) => NamedLine::Whole(Line::of_digits(major.as_str(), minor)?),
            None => NamedLine::Minor(minor.parse().ok()?),
        })
    }
}

impl FromStr for BranchPattern {
    type Err = String;

    fn from_str(template: &str) -> Result<Self, String> {
        let expression = regex::escape(template)
            .replace(r"\{major\}", "(?<major>[0-9]+)")
            .replace(r"\{minor\}", "(?<minor>[0-9]+)");
        match Regex::new(&format!("^{expression}$")) {
            Ok(regex) if template.contains("{minor}") => Ok(Self(Some(regex))),
            _ => Err("`branches` needs {minor} and may have {major}, once each, as in \"release-v{major}.{minor}\"".into()),
        }
    }
}

/// How a release's git tag is named. The default is the version alone.
#[derive(Clone, Debug, Default)]
pub struct GitTagPattern {
    before: String,
    after: String,
}

impl GitTagPattern {
    /// What stands before the version and its `v`.
    pub fn prefix(&self) -> &str {
        self.before.strip_suffix('v').unwrap_or(&self.before)
    }

    pub fn version_in<'a>(&self, tag: &'a str) -> Option<&'a str> {
        let rest = tag.strip_prefix(&self.before)?;
        let with_v = &tag[self.prefix().len()..];
        let version = if without_v(with_v) == rest {
            with_v
        } else {
            rest
        };
        version.strip_suffix(&self.after)
    }
}

impl FromStr for GitTagPattern {
    type Err = String;

    fn from_str(template: &str) -> Result<Self, String> {
        match template.split_once("{version}") {
            Some((before, after)) if !format!("{before}{after}").contains(['{', '}', '*']) => {
                Ok(Self {
                    before: before.into(),
                    after: after.into(),
                })
            }
            _ => Err(
                "`git-tags` needs {version} once, and no other pattern, as in \"vpa-{version}\""
                    .into(),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_branches_are_told_from_look_alikes() {
        let usual = BranchPattern::default();
        for name in [
            "release-1.34",
            "release-v1.34",
            "release/1.34",
            "release/v1.34.x",
            "release_1.34",
        ] {
            assert_eq!(
                usual.line_of(name),
                Some(NamedLine::Whole(Line::new(1, 34))),
                "{name}"
            );
        }
        for name in [
            "release-helm-smoke",
            "renovate/release-v1.32-foo",
            "tagbuoy/release-v1.34",
            "release-1.34.2",
        ] {
            assert_eq!(usual.line_of(name), None, "{name}");
        }
    }
}
