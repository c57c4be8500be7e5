//! How a project spells its releases, and the floating tags that follow from that.

use std::str::FromStr;
use std::sync::Arc;

use regex::Regex;

use super::{Exact, Line, Tag, VersionTag, without_v};

const PARTS: [&str; 4] = ["{major}", "{minor}", "{patch}", "{build}"];

/// The usual `v1.2.3` or `1.2.3`, or the config's `releases` pattern.
///
/// A floating tag is the pattern cut after `{minor}` or `{major}`.
#[derive(Clone, Debug, Default)]
pub struct Scheme(Option<Arc<Pattern>>);

#[derive(Debug)]
struct Pattern {
    template: String,
    release: Regex,
    /// `None` where that would be a release's own tag.
    minor_tag: Option<Regex>,
}

impl Scheme {
    pub fn is_usual(&self) -> bool {
        self.0.is_none()
    }

    /// `tag` as a release or a minor tag of this scheme, with any suffix.
    pub fn read<'a>(&self, tag: &'a str) -> Option<VersionTag<'a>> {
        let Some(pattern) = &self.0 else {
            return VersionTag::parse(tag);
        };
        let release = pattern.release.captures(tag);
        let is_release = release.is_some();
        let parts = release.or_else(|| pattern.minor_tag.as_ref()?.captures(tag))?;
        let digits = |name: &str| parts.name(name).map_or("0", |part| part.as_str());
        Some(VersionTag {
            line: Line::of_digits(digits("major"), digits("minor"))?,
            patch: if is_release {
                Some(digits("patch").parse().ok()?)
            } else {
                None
            },
            build: digits("build").parse().ok()?,
            has_v: without_v(tag) != tag,
            branch_named: false,
            suffix: parts.name("suffix").map_or("", |suffix| suffix.as_str()),
        })
    }

    /// The same, or else as any version: a file may name a line in another spelling.
    pub fn read_loosely<'a>(&self, tag: &'a str) -> Option<VersionTag<'a>> {
        self.read(tag).or_else(|| VersionTag::parse(tag))
    }

    pub fn exact(&self, tag: &str) -> Option<Exact> {
        Exact::of(tag, self.read(tag)?)
    }

    /// The version that a person or a git tag gives, which may be any prerelease.
    pub fn announced(&self, tag: &str) -> Option<Exact> {
        self.exact(tag)
            .or_else(|| Exact::prerelease(tag).filter(|_| self.is_usual()))
    }

    /// Whether `tag` is a release or a candidate, of any variant.
    pub fn names_one_version(&self, tag: &str) -> bool {
        self.read(tag).is_some_and(|read| read.patch.is_some())
    }

    /// The tag for a version that a person or git gives, perhaps without what the pattern puts in front.
    pub fn spell(&self, version: &str) -> String {
        match &self.0 {
            Some(pattern) if !pattern.release.is_match(version) => {
                let front = pattern.template.split('{').next().unwrap_or_default();
                format!("{front}{}", without_v(version))
            }
            _ => version.to_owned(),
        }
    }

    /// `has_v` counts in the usual scheme alone. `None` if that tag would be a release's own.
    pub fn minor_tag(&self, line: Line, has_v: bool) -> Option<String> {
        Some(line.fill(self.template_through("{minor}", has_v)?))
    }

    pub fn major_tag(&self, line: Line, has_v: bool) -> Option<String> {
        Some(line.fill(self.template_through("{major}", has_v)?))
    }

    pub fn has_minor_tags(&self) -> bool {
        self.template_through("{minor}", true).is_some()
    }

    /// The major that `tag` is the floating tag of.
    pub fn major_of(&self, tag: &str) -> Option<u32> {
        let template = self.template_through("{major}", tag.starts_with('v'))?;
        tag.strip_prefix(template.strip_suffix("{major}")?)?
            .parse()
            .ok()
    }

    fn template_through(&self, part: &str, has_v: bool) -> Option<&str> {
        let template = match &self.0 {
            Some(pattern) => &pattern.template,
            None if has_v => "v{major}.{minor}.{patch}",
            None => "{major}.{minor}.{patch}",
        };
        cut_after(template, part)
    }
}

/// `None` unless another number follows `part`.
fn cut_after<'a>(template: &'a str, part: &str) -> Option<&'a str> {
    let (front, rest) = template.split_at(template.find(part)? + part.len());
    rest.contains('{').then_some(front)
}

fn compile(template: &str) -> Result<Regex, regex::Error> {
    let mut expression = regex::escape(template);
    for part in PARTS {
        let name = part.trim_matches(['{', '}']);
        expression = expression.replace(&regex::escape(part), &format!("(?<{name}>[0-9]+)"));
    }
    Regex::new(&format!("^{expression}(?<suffix>[-_].+)?$"))
}

impl FromStr for Scheme {
    type Err = String;

    fn from_str(template: &str) -> Result<Self, String> {
        let bad = |why: &str| {
            format!("`releases` {why}, as in \"v{{major}}.{{minor}}.{{patch}}-r{{build}}\"")
        };
        let sample = PARTS.iter().fold(template.to_owned(), |text, part| {
            text.replacen(part, "1", 1)
        });
        if sample.parse::<Tag>().is_err() {
            return Err(bad(
                "must be a tag with any of {major}, {minor}, {patch} and {build}, once each",
            ));
        }
        let has = |part: &str| template.contains(part);
        if !has("{major}") || (has("{patch}") && !has("{minor}")) {
            return Err(bad("needs {major}, and {minor} before any {patch}"));
        }
        if !PARTS
            .iter()
            .filter_map(|part| template.find(part))
            .is_sorted()
            || has("}{")
        {
            return Err(bad(
                "needs its numbers in order, with something between them",
            ));
        }
        let compiled = |template: &str| compile(template).map_err(|_| bad("must be shorter"));
        Ok(Self(Some(Arc::new(Pattern {
            release: compiled(template)?,
            minor_tag: cut_after(template, "{minor}").map(compiled).transpose()?,
            template: template.to_owned(),
        }))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stable_patch_tags_are_releases() {
        for tag in [
            "v1.36.0-rc.0",
            "v1.36.0-rc1",
            "v1.31.6-4-gf2d85f1",
            "v20260101120000-abc1234",
            "pr-12",
            "v1.35.0-arm64v8",
            "v1.34",
            "release-v1.34.1",
            "v1.2.3.4",
            "1.2.20260101",
            "V1.2.3",
        ] {
            let release = Scheme::default().exact(tag).filter(Exact::is_stable);
            assert_eq!(release, None, "{tag}");
        }
    }

    #[test]
    fn floating_tags_are_the_front_of_a_release() {
        for (template, release, minor, major) in [
            (
                "{major}.{minor}.{patch}",
                "2026.07.1",
                Some("2026.07"),
                Some("2026"),
            ),
            (
                "jdk-{major}.{minor}.{patch}_{build}",
                "jdk-8.0.4_12",
                Some("jdk-8.0"),
                Some("jdk-8"),
            ),
            ("{major}.{minor}", "17.2", None, Some("17")),
            (
                "{major}.{minor}-{build}",
                "17.2-3",
                Some("17.2"),
                Some("17"),
            ),
            ("r{major}", "r45", None, None),
        ] {
            let scheme: Scheme = template.parse().unwrap();
            let line = scheme.exact(release).unwrap().line();
            assert_eq!(scheme.minor_tag(line, false).as_deref(), minor);
            assert_eq!(scheme.major_tag(line, false).as_deref(), major);
        }
    }
}
