//! Images that are released together.

use super::patterns::{NamePatterns, Withdrawn};
use super::{BranchPattern, LineRange, Style};
use crate::image::{Line, Release, Repository, Variant};

/// Images that share their version numbers, release branches and git tags.
///
/// Whatever depends on how a project releases is asked of a component, never of the config as a whole.
#[derive(Clone, Debug, Default)]
pub struct Component {
    pub(super) members: Vec<Member>,
    pub(super) branches: BranchPattern,
    pub(super) lines: Option<LineRange>,
    pub(super) variants: Vec<Variant>,
    pub(super) withdrawn: Vec<Withdrawn>,
    pub(super) keep_tags: NamePatterns,
    pub(super) lockstep: bool,
    /// Somebody else releases it, so this repository's git tags say nothing of it.
    pub(super) is_foreign: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub repository: Repository,
    pub style: Style,
    /// False where `--image` picks others.
    pub is_selected: bool,
}

/// An image that the project publishes, with the rules that it is released by.
#[derive(Clone, Copy, Debug)]
pub struct OwnImage<'a> {
    pub repository: &'a Repository,
    pub style: Style,
    pub component: &'a Component,
}

impl OwnImage<'_> {
    /// Whether it has floating tags: the one rule for `publish`, `audit` and `release`.
    pub fn floats(&self) -> bool {
        self.style == Style::Floating
    }
}

/// A tag, cut before the variant that it ends with.
pub struct SplitTag<'a> {
    pub base: &'a str,
    pub variant: Option<Variant>,
}

impl Component {
    /// The images that this run works on.
    pub fn images(&self) -> impl Iterator<Item = OwnImage<'_>> {
        let selected = self.members.iter().filter(|member| member.is_selected);
        selected.map(|member| OwnImage {
            repository: &member.repository,
            style: member.style,
            component: self,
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

    pub fn line_of_branch(&self, branch: &str) -> Option<Line> {
        self.branches.line_of(branch)
    }

    /// The release that a git tag announces.
    pub fn release_of_git_tag(&self, tag: &str) -> Option<Release> {
        if self.is_foreign {
            return None;
        }
        Release::parse(tag, None)
    }

    pub fn has_line_range(&self) -> bool {
        self.lines.is_some()
    }

    pub fn supports(&self, line: Line) -> bool {
        self.lines.as_ref().is_none_or(|range| range.contains(line))
    }

    /// The plain image, and then each variant.
    pub fn variants(&self) -> impl Iterator<Item = Option<&Variant>> {
        std::iter::once(None).chain(self.variants.iter().map(Some))
    }

    pub fn split_variant<'a>(&self, tag: &'a str) -> SplitTag<'a> {
        let endings = self
            .variants
            .iter()
            .filter(|variant| tag.ends_with(variant.as_str()));
        let variant = endings.max_by_key(|variant| variant.as_str().len());
        SplitTag {
            base: &tag[..tag.len() - Variant::suffix(variant).len()],
            variant: variant.cloned(),
        }
    }

    pub fn is_withdrawn(&self, release: &Release) -> bool {
        self.withdrawn
            .iter()
            .any(|withdrawn| withdrawn.covers(release))
    }

    pub fn keeps_tag(&self, tag: &str) -> bool {
        self.keep_tags.matches(tag)
    }
}
