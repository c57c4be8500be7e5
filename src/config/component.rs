//! Images that are released together.

use std::collections::{BTreeMap, BTreeSet};

use super::branches::{BranchPattern, GitTagPattern, NamedLine};
use super::file::{Floating, Style};
use super::patterns::{NamePatterns, PathPatterns};
use super::range::VersionRange;
use super::variants::VariantPattern;
use crate::image::{
    Channel, Exact, Line, Platform, Release, Repository, Scheme, Tag, TagKind, Track, Variant,
    Version,
};

/// Images that share their version numbers, release branches and git tags.
///
/// Whatever depends on how a project releases is asked of a component, never of the config as a whole.
#[derive(Clone, Debug, Default)]
pub struct Component {
    /// Empty for the one that the top-level keys form.
    pub name: String,
    pub scheme: Scheme,
    pub git_tags: GitTagPattern,
    /// What git's tags announce, where a command has read them.
    pub tagged: BTreeSet<Exact>,
    pub(super) members: Vec<Member>,
    /// `None` if it has no release branches.
    pub(super) branches: Option<BranchPattern>,
    pub(super) lines: Option<VersionRange>,
    pub(super) floating: Option<Vec<Floating>>,
    pub(super) aliases: BTreeMap<Tag, VersionRange>,
    pub(super) variants: Vec<VariantPattern>,
    pub(super) withdrawn: Vec<Withdrawn>,
    pub(super) keep_tags: NamePatterns,
    pub(super) version_files: PathPatterns,
    pub(super) lockstep: bool,
    pub(super) platforms: Option<Vec<Platform>>,
    /// Somebody else releases it, so this repository's git tags say nothing of it.
    pub is_foreign: bool,
    /// No config says which floating tags it has, so an audit looks at those that exist.
    pub is_unconfigured: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub repository: Repository,
    pub style: Style,
    pub may_float: bool,
    pub staging: Option<Repository>,
    pub mirror_of: Option<Repository>,
    pub platforms: Option<Vec<Platform>>,
    /// False where `--image` picks others.
    pub is_selected: bool,
}

impl Member {
    pub fn new(repository: &Repository, style: Style) -> Self {
        Self {
            repository: repository.clone(),
            style,
            may_float: true,
            staging: None,
            mirror_of: None,
            platforms: None,
            is_selected: true,
        }
    }

    /// A style for this very image or run, which is how one says that a registry moves no tag.
    pub fn force_style(&mut self, style: Style) {
        self.style = style;
        self.may_float = style == Style::Floating;
    }
}

/// An image that the project publishes, with the rules that it is released by.
#[derive(Clone, Copy, Debug)]
pub struct OwnImage<'a> {
    pub repository: &'a Repository,
    pub style: Style,
    pub component: &'a Component,
    pub mirror_of: Option<&'a Repository>,
    pub may_float: bool,
}

impl OwnImage<'_> {
    /// Whether it has floating tags of `kind`: the one rule for `publish`, `audit` and `release`.
    pub fn keeps(&self, kind: TagKind) -> bool {
        let Component {
            floating, aliases, ..
        } = self.component;
        let lists = |one: Floating| {
            floating
                .as_ref()
                .is_some_and(|listed| listed.contains(&one))
        };
        let is_asked_for = match kind {
            TagKind::Minor => {
                self.component.has_minor_tags()
                    && (floating.is_some() || self.style == Style::Floating)
            }
            TagKind::Major => lists(Floating::Major),
            TagKind::Latest => lists(Floating::Latest) || self.component.cap().is_some(),
            TagKind::Alias => !aliases.is_empty(),
        };
        self.may_float && is_asked_for
    }

    pub fn floats(&self) -> bool {
        let kinds = [
            TagKind::Minor,
            TagKind::Major,
            TagKind::Alias,
            TagKind::Latest,
        ];
        kinds.into_iter().any(|kind| self.keeps(kind))
    }

    /// The platforms that the config requires of its releases, if it says.
    pub fn platforms(&self) -> Option<&[Platform]> {
        let mut members = self.component.members.iter();
        let member = members.find(|member| member.repository == *self.repository)?;
        member
            .platforms
            .as_deref()
            .or(self.component.platforms.as_deref())
    }

    /// Whether a rewrite gives it its line's floating tag.
    pub fn is_named_by_line(&self) -> bool {
        self.style == Style::Floating && self.component.has_minor_tags()
    }
}

/// A tag, cut before the variant that it ends with.
pub struct SplitTag<'a> {
    pub base: &'a str,
    pub variant: Option<Variant>,
}

/// `v1.34.7` takes its variants with it; `v1.34.7-fips` withdraws that one alone.
#[derive(Clone, Debug)]
pub(super) struct Withdrawn {
    version: Version,
    suffix: String,
}

impl Withdrawn {
    pub fn parse(tag: &str, scheme: &Scheme) -> Option<Self> {
        let tag = scheme.spell(tag);
        let read = scheme.read(&tag)?;
        Some(Self {
            version: read.version()?,
            suffix: read.suffix.to_owned(),
        })
    }
}

impl Component {
    /// The images that this run works on.
    pub fn images(&self) -> impl Iterator<Item = OwnImage<'_>> {
        let selected = self.members.iter().filter(|member| member.is_selected);
        selected.map(|member| OwnImage {
            repository: &member.repository,
            style: member.style,
            component: self,
            mirror_of: member.mirror_of.as_ref(),
            may_float: member.may_float,
        })
    }

    /// The images that lockstep holds together, those that `--image` left out too.
    pub fn lockstep_peers(&self) -> Vec<&Repository> {
        if !self.lockstep {
            return Vec::new();
        }
        self.members
            .iter()
            .map(|member| &member.repository)
            .collect()
    }

    pub fn line_of_branch(&self, branch: &str) -> Option<NamedLine> {
        self.branches.as_ref()?.line_of(branch)
    }

    pub fn has_branch_pattern(&self) -> bool {
        self.branches.as_ref().is_some_and(BranchPattern::is_named)
    }

    /// The image tag that a git tag stands for, if it is one of this component's.
    pub fn tag_of_git_tag(&self, tag: &str) -> Option<String> {
        Some(self.scheme.spell(self.git_tags.version_in(tag)?))
    }

    /// The release or candidate that a git tag announces.
    pub fn version_of_git_tag(&self, tag: &str) -> Option<Exact> {
        if self.is_foreign {
            return None;
        }
        self.scheme.announced(&self.tag_of_git_tag(tag)?)
    }

    pub fn has_line_range(&self) -> bool {
        self.lines.is_some()
    }

    pub fn supports(&self, line: Line) -> bool {
        self.lines
            .as_ref()
            .is_none_or(|range| range.holds_line(line))
    }

    pub fn supports_minor(&self, minor: u32) -> bool {
        self.lines
            .as_ref()
            .is_none_or(|range| range.holds_minor(minor))
    }

    pub fn has_minor_tags(&self) -> bool {
        let is_wanted = self
            .floating
            .as_ref()
            .is_none_or(|listed| listed.contains(&Floating::Minor));
        is_wanted && self.scheme.has_minor_tags()
    }

    /// The aliases but `latest`.
    pub fn aliases(&self) -> impl Iterator<Item = &Tag> {
        self.aliases.keys().filter(|name| name.as_str() != "latest")
    }

    /// The range that `latest` is held to.
    fn cap(&self) -> Option<&VersionRange> {
        let (_, range) = self
            .aliases
            .iter()
            .find(|(name, _)| name.as_str() == "latest")?;
        Some(range)
    }

    pub fn admits(&self, track: &Track, version: Version) -> bool {
        match track {
            Track::Minor(line) => version.line == *line,
            Track::Major(major) => version.line.major == *major,
            Track::Alias(name) => self
                .aliases
                .get(name)
                .is_some_and(|range| range.holds(version)),
            Track::Latest => self.cap().is_none_or(|range| range.holds(version)),
        }
    }

    /// The channel that `tag` would be the minor tag of.
    pub fn minor_channel(&self, tag: &str) -> Option<Channel> {
        let read = self.scheme.read(tag).filter(|read| read.is_floating())?;
        Some(Channel::minor(read.line, read.suffix.parse().ok()))
    }

    /// The channel that `tag` would be the floating tag of, whether or not such tags are kept.
    pub fn channel(&self, tag: &str) -> Option<Channel> {
        if self.scheme.read(tag).is_some() {
            return self.minor_channel(tag);
        }
        let cuts = tag.match_indices(['-', '_']).map(|(at, _)| at);
        for cut in cuts.chain([tag.len()]).rev() {
            let (base, suffix) = tag.split_at(cut);
            let alias = self.aliases().find(|name| name.as_str() == base);
            let track = match (alias, self.scheme.major_of(base)) {
                (Some(name), _) => Track::Alias(name.clone()),
                (None, Some(major)) => Track::Major(major),
                (None, None) if base == "latest" => Track::Latest,
                (None, None) => continue,
            };
            return Some(Channel {
                track,
                variant: suffix.parse().ok(),
            });
        }
        Some(Channel {
            track: Track::Latest,
            variant: Some(format!("-{tag}").parse().ok()?),
        })
    }

    pub fn has_variant(&self, suffix: &str) -> bool {
        self.variants.iter().any(|pattern| pattern.matches(suffix))
    }

    /// The longest variant counts. One that `*` matches must follow a version or `latest`.
    pub fn split_variant<'a>(&self, tag: &'a str) -> SplitTag<'a> {
        let is_whole = |base: &str| {
            let read = self.scheme.read(base);
            base == "latest"
                || self.scheme.exact(base).is_some()
                || read.is_some_and(|read| read.suffix.is_empty())
        };
        for (cut, _) in tag.match_indices(['-', '_']) {
            let (base, suffix) = tag.split_at(cut);
            let fits = |pattern: &VariantPattern| match pattern {
                VariantPattern::Literal(_) => pattern.matches(suffix),
                VariantPattern::Wild(_) => {
                    pattern.matches(suffix) && is_whole(base) && !is_whole(tag)
                }
            };
            if self.variants.iter().any(fits) {
                return SplitTag {
                    base,
                    variant: suffix.parse().ok(),
                };
            }
        }
        SplitTag {
            base: tag,
            variant: None,
        }
    }

    /// The exact version that `tag` names, in any variant.
    pub fn version_of(&self, tag: &str) -> Option<Exact> {
        self.scheme.exact(self.split_variant(tag).base)
    }

    pub fn has_withdrawn(&self) -> bool {
        !self.withdrawn.is_empty()
    }

    /// Whether `tag` is that of a withdrawn release, in any variant.
    pub fn names_withdrawn(&self, tag: &str) -> bool {
        let read = self.scheme.read(tag).filter(|read| !read.branch_named);
        let is_candidate = self.version_of(tag).is_some_and(|exact| !exact.is_stable());
        let version = read
            .and_then(|read| read.version())
            .filter(|_| !is_candidate);
        version.is_some_and(|version| self.withdraws(version, tag))
    }

    pub fn is_withdrawn(&self, release: &Release) -> bool {
        self.withdraws(release.version, release.tag.as_str())
    }

    pub fn withdraws(&self, version: Version, tag: &str) -> bool {
        self.withdrawn
            .iter()
            .any(|withdrawn| withdrawn.version == version && tag.ends_with(&withdrawn.suffix))
    }

    pub fn keeps_tag(&self, tag: &str) -> bool {
        self.keep_tags.matches(tag)
    }
}
