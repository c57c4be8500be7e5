//! The config as the rest of the code sees it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::branches::BranchPattern;
use super::component::{Component, Member, OwnImage};
use super::file::ConfigFile;
use super::moved::Moves;
use super::patterns::{NamePatterns, PathPatterns};
use super::{Audience, Level, PreflightConfig, PullRequestConfig, RegistryConfig, Style};
use crate::finding::Rule;
use crate::image::{ImageRef, Line, Repository};

/// The config, with defaults, built-in data and the command line folded in.
///
/// It has at least one component, which may have no image.
#[derive(Clone, Debug)]
pub struct Policy {
    components: Vec<Component>,
    /// The style of an image that the config does not list.
    style: Style,
    ignore_images: NamePatterns,
    /// The name that each staging name is promoted to.
    promotions: BTreeMap<Repository, Repository>,
    pub exclude: PathPatterns,
    pub history: PathPatterns,
    pub live: PathPatterns,
    pub strict: PathPatterns,
    pub lenient: PathPatterns,
    /// The top-level ones, and those of the components that this run works on.
    pub version_files: PathPatterns,
    shared_version_files: PathPatterns,
    /// What the paths have been filled in with.
    line: Option<Line>,
    /// `None` if neither the config nor the CI says.
    pub audience: Option<Audience>,
    pub rules: BTreeMap<Rule, Level>,
    pub moves: Moves,
    pub registries: BTreeMap<String, RegistryConfig>,
    pub preflight: PreflightConfig,
    pub pull_request: PullRequestConfig,
}

impl Default for Policy {
    fn default() -> Self {
        let component = Component {
            branches: Some(BranchPattern::default()),
            is_unconfigured: true,
            ..Component::default()
        };
        Self::new(ConfigFile::default(), vec![component])
    }
}

impl Policy {
    pub(super) fn new(file: ConfigFile, components: Vec<Component>) -> Self {
        let mut promotions = BTreeMap::new();
        for member in components.iter().flat_map(|component| &component.members) {
            if let Some(staging) = &member.staging {
                promotions.insert(staging.clone(), member.repository.clone());
            }
        }
        Self {
            version_files: version_files(&file.version_files, &components),
            shared_version_files: file.version_files,
            line: None,
            components,
            style: file.style.unwrap_or_default(),
            ignore_images: file.ignore_images,
            promotions,
            exclude: file.exclude,
            history: file.history,
            live: file.live,
            strict: file.strict,
            lenient: file.lenient,
            audience: file.audience,
            rules: file.rules,
            moves: Moves::new(file.moved),
            registries: file.registries,
            preflight: file.preflight,
            pull_request: file.pull_request,
        }
    }

    /// The policy with each component knowing which of its versions git has.
    pub fn with_git_tags(&self, tags: &[String]) -> Self {
        let mut policy = self.clone();
        for component in &mut policy.components {
            component.tagged = tags
                .iter()
                .filter_map(|tag| component.version_of_git_tag(tag))
                .collect();
        }
        policy
    }

    pub fn depends_on_line(&self) -> bool {
        let paths = [
            &self.exclude,
            &self.history,
            &self.live,
            &self.strict,
            &self.lenient,
            &self.version_files,
        ];
        paths.iter().any(|paths| paths.depends_on_line())
    }

    /// The policy for a tree that has `line`, which its paths may name.
    pub fn on_line(&self, line: Option<Line>) -> Cow<'_, Self> {
        match line {
            Some(line) if self.depends_on_line() => Cow::Owned(Self {
                exclude: self.exclude.on(line),
                history: self.history.on(line),
                live: self.live.on(line),
                strict: self.strict.on(line),
                lenient: self.lenient.on(line),
                version_files: self.version_files.on(line),
                line: Some(line),
                ..self.clone()
            }),
            _ => Cow::Borrowed(self),
        }
    }

    /// Gives every image `style`, whatever the config says.
    pub fn override_style(&mut self, style: Style) {
        self.style = style;
        for member in self.members_mut() {
            member.force_style(style);
        }
    }

    /// Puts `images` and their mirrors in the place of the config's. One that it does not list joins
    /// the first component.
    pub fn select(&mut self, images: &[Repository]) {
        for member in self.members_mut() {
            let is_mirror = member
                .mirror_of
                .as_ref()
                .is_some_and(|name| images.contains(name));
            member.is_selected = is_mirror || images.contains(&member.repository);
        }
        for component in &mut self.components {
            if component.images().next().is_none() {
                component.members.clear();
            }
        }
        for repository in images {
            if !self.lists(repository)
                && let Some(first) = self.components.first_mut()
            {
                first.members.push(Member::new(repository, self.style));
            }
        }
        self.keep_components(|component| !component.members.is_empty());
    }

    /// Forgets the other components, whose images then count as anyone's. With none to keep, it does nothing.
    pub fn keep_components(&mut self, is_kept: impl Fn(&Component) -> bool) {
        if self.components.iter().any(&is_kept) {
            self.components.retain(is_kept);
            self.version_files = version_files(&self.shared_version_files, &self.components);
            if let Some(line) = self.line {
                self.version_files = self.version_files.on(line);
            }
        }
    }

    /// Adds other people's images, of which the config knows no more than the variants.
    pub fn add_foreign(&mut self, images: &[Repository], style: Style) {
        let mut component = Component {
            branches: Some(BranchPattern::default()),
            is_foreign: true,
            is_unconfigured: true,
            ..Component::default()
        };
        for other in &self.components {
            component.variants.extend(other.variants.iter().cloned());
        }
        for repository in images {
            if component
                .images()
                .all(|image| image.repository != repository)
            {
                component.members.push(Member::new(repository, style));
            }
        }
        if !images.is_empty() {
            self.components.push(component);
        }
    }

    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// The own images that this run works on.
    pub fn images(&self) -> impl Iterator<Item = OwnImage<'_>> {
        self.components.iter().flat_map(Component::images)
    }

    pub fn repositories(&self) -> Vec<Repository> {
        self.images()
            .map(|image| image.repository.clone())
            .collect()
    }

    pub fn has_own_images(&self) -> bool {
        self.images().next().is_some()
    }

    pub fn own(&self, repository: &Repository) -> Option<OwnImage<'_>> {
        self.images().find(|image| image.repository == repository)
    }

    /// The name that `repository` is promoted to, if it is a staging name.
    pub fn promoted(&self, repository: &Repository) -> Option<&Repository> {
        self.promotions.get(repository)
    }

    pub fn own_or_promoted(&self, repository: &Repository) -> Option<OwnImage<'_>> {
        self.own(self.promoted(repository).unwrap_or(repository))
    }

    /// Whether the project pushes to `repository`, for a release or for staging.
    pub fn is_ours(&self, repository: &Repository) -> bool {
        self.lists(repository) || self.promotions.contains_key(repository)
    }

    /// The names that count as references in any text: the own images and their staging names.
    pub fn sought(&self) -> Vec<Repository> {
        let mut names = self.repositories();
        for (staging, promoted) in &self.promotions {
            if self.own(promoted).is_some() {
                names.push(staging.clone());
            }
        }
        names
    }

    /// Whether `repository` is a member of a component, selected or not.
    pub fn lists(&self, repository: &Repository) -> bool {
        self.members()
            .any(|member| member.repository == *repository)
    }

    /// Whether `--image` picks some of the config's images and leaves out others.
    pub fn is_narrowed(&self) -> bool {
        self.members().any(|member| !member.is_selected)
    }

    /// Whether `ignore-images` names a reference, in any of its spellings.
    pub fn ignores(&self, text: &str, image: Option<&ImageRef>) -> bool {
        let patterns = &self.ignore_images;
        if patterns.is_empty() {
            return false;
        }
        let Some(image) = image else {
            return patterns.matches(text);
        };
        let spellings = [
            text,
            image.repository.as_str(),
            image.repository.familiar(),
            &image.to_string(),
        ];
        spellings.iter().any(|name| patterns.matches(name))
    }

    fn members(&self) -> impl Iterator<Item = &Member> {
        self.components
            .iter()
            .flat_map(|component| &component.members)
    }

    fn members_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.components
            .iter_mut()
            .flat_map(|component| &mut component.members)
    }
}

fn version_files(shared: &PathPatterns, components: &[Component]) -> PathPatterns {
    components.iter().fold(shared.clone(), |all, component| {
        all.and(&component.version_files)
    })
}
