//! The config with the command line and built-in data folded in, as questions to ask.

use std::collections::BTreeMap;

use super::file::ImageEntry;
use super::patterns::Prefix;
use super::{ConfigFile, Style};
use crate::image::{ImageRef, Line, Release, Repository, VersionTag};

#[derive(Clone, Debug)]
pub struct OwnImage {
    pub repository: Repository,
    pub style: Style,
    /// The config gives this image in particular a style without floating tags.
    pub never_floats: bool,
}

#[derive(Debug)]
pub struct Policy {
    pub images: Vec<OwnImage>,
    /// The config's other images, where the command line picks some of them.
    pub left_out: Vec<Repository>,
    pub file: ConfigFile,
    moved: BTreeMap<Prefix, Prefix>,
}

impl Policy {
    /// `images`, when there are any, take the place of the config's.
    pub fn new(file: ConfigFile, images: &[Repository], style: Option<Style>) -> Self {
        let configured: Vec<(&Repository, Option<Style>)> = file
            .images
            .iter()
            .map(|entry| match entry {
                ImageEntry::Name(name) => (&name.0, None),
                ImageEntry::Table(table) => (&table.name.0, table.style),
            })
            .collect();
        let mut own: Vec<OwnImage> = Vec::new();
        let defaults = configured
            .iter()
            .map(|(name, _)| *name)
            .filter(|_| images.is_empty());
        for repository in images.iter().chain(defaults) {
            let own_style = configured
                .iter()
                .find(|(name, _)| *name == repository)
                .and_then(|(_, style)| *style);
            let resolved = style.or(own_style).unwrap_or(file.style);
            let never_floats = resolved != Style::Floating
                && own_style.is_some_and(|style| style != Style::Floating);
            if !own.iter().any(|image| image.repository == *repository) {
                own.push(OwnImage {
                    repository: repository.clone(),
                    style: resolved,
                    never_floats,
                });
            }
        }
        let (picked, mut left_out): (Vec<_>, Vec<_>) = configured
            .iter()
            .map(|(name, _)| (*name).clone())
            .partition(|name| images.contains(name));
        left_out.retain(|_| !picked.is_empty());
        let mut moved: BTreeMap<Prefix, Prefix> =
            crate::built_in(include_str!("../../config/moved.toml"));
        moved.extend(file.moved.clone());
        Self {
            images: own,
            left_out,
            file,
            moved,
        }
    }

    pub fn own(&self, repository: &Repository) -> Option<&OwnImage> {
        self.images
            .iter()
            .find(|image| image.repository == *repository)
    }

    /// The images that lockstep holds together: the own ones, and those that `--image` left out.
    pub fn peers(&self) -> impl Iterator<Item = &Repository> {
        self.images
            .iter()
            .map(|image| &image.repository)
            .chain(&self.left_out)
    }

    pub fn supports(&self, line: Line) -> bool {
        self.file
            .lines
            .as_ref()
            .is_none_or(|range| range.contains(line))
    }

    /// The plain image, as `""`, and then each configured suffix.
    pub fn variants(&self) -> impl Iterator<Item = &str> {
        std::iter::once("").chain(self.file.variants.iter().map(|variant| variant.0.as_str()))
    }

    /// Splits a configured variant off the end of `tag`.
    pub fn split_variant<'a>(&self, tag: &'a str) -> (&'a str, &'a str) {
        let longest = self
            .variants()
            .filter(|variant| tag.ends_with(variant))
            .map(str::len)
            .max();
        tag.split_at(tag.len() - longest.unwrap_or(0))
    }

    /// A withdrawn `v1.34.7` takes its variants with it; `v1.34.7-fips` withdraws that one alone.
    pub fn is_withdrawn(&self, release: &Release) -> bool {
        self.file
            .skip_releases
            .iter()
            .filter_map(|tag| VersionTag::parse(&tag.0))
            .any(|skipped| {
                (skipped.line, skipped.patch) == (release.line, Some(release.patch))
                    && release.tag.as_str().ends_with(skipped.suffix)
            })
    }

    pub fn ignores(&self, text: &str, image: Option<&ImageRef>) -> bool {
        let patterns = &self.file.ignore_images;
        let names = |image: &ImageRef| {
            let repository = &image.repository;
            [
                repository.as_str(),
                repository.familiar(),
                &image.to_string(),
            ]
            .iter()
            .any(|name| patterns.matches(name))
        };
        !patterns.is_empty() && (patterns.matches(text) || image.is_some_and(names))
    }

    /// The old and new prefix, if `repository` has moved. Mapping a prefix to itself turns a move off.
    pub fn move_of(&self, repository: &Repository) -> Option<(&str, &str)> {
        let covers =
            |prefix: &Prefix| crate::source::path::is_within(repository.as_str(), &prefix.0);
        let (old, new) = self.moved.iter().rev().find(|(old, _)| covers(old))?;
        let has_arrived = covers(new) && new.0.len() >= old.0.len();
        (!has_arrived).then_some((&old.0, &new.0))
    }

    /// Where `repository` lives now, following one move after another.
    pub fn moved(&self, repository: &Repository) -> Option<Repository> {
        let mut current = repository.clone();
        for _ in 0..=self.moved.len() {
            let Some((old, new)) = self.move_of(&current) else {
                return (current != *repository).then_some(current);
            };
            current = current.as_str().replacen(old, new, 1).parse().ok()?;
        }
        None
    }
}
