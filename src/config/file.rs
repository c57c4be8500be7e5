//! The config as written. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use serde::de::{MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::branches::{BranchPattern, GitTagPattern};
use super::moved::Prefix;
use super::patterns::{NamePatterns, PathPatterns};
use super::range::VersionRange;
use super::variants::VariantPattern;
use super::{ClusterNode, EndpointUrl};
use crate::finding::Rule;
use crate::image::{Line, Platform, Repository, Scheme, Tag};

/// Declares a table with the keys of a component beside its own. `#[serde(flatten)]` would lose the
/// lines of errors, and let unknown keys through.
macro_rules! with_component_keys {
    ($(#[$attribute:meta])* $name:ident { $($own:tt)* }) => {
        #[derive(Debug, Default, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        $(#[$attribute])*
        pub struct $name {
            /// The repositories that this project publishes.
            #[cfg_attr(test, schemars(with = "Vec<ImageEntry>"))]
            pub images: Vec<Spanned<ImageEntry>>,
            /// The supported lines, as a semver range such as ">=1.34".
            #[cfg_attr(test, schemars(with = "String"))]
            pub lines: Option<VersionRange>,
            /// How release branches are named, such as "release-v{major}.{minor}".
            #[cfg_attr(test, schemars(with = "String"))]
            pub branches: Option<BranchPattern>,
            /// How a release's git tag is named, such as "vpa-{version}".
            #[cfg_attr(test, schemars(with = "String"))]
            pub git_tags: Option<GitTagPattern>,
            /// How a release's image tag is spelled, such as "v{major}.{minor}.{patch}-r{build}".
            #[cfg_attr(test, schemars(with = "String"))]
            pub releases: Option<Scheme>,
            /// What a rewrite writes.
            #[cfg_attr(test, schemars(with = "Style"))]
            pub style: Option<Style>,
            /// The floating tags to keep; by default ["minor"].
            #[cfg_attr(test, schemars(with = "Vec<Floating>"))]
            pub floating: Option<Vec<Floating>>,
            /// More floating tags, each with the semver range that it follows.
            #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
            pub aliases: Option<BTreeMap<Spanned<AliasName>, VersionRange>>,
            /// Tag suffixes that float on their own, such as "-fips"; `*` matches anything.
            #[cfg_attr(test, schemars(with = "Vec<String>"))]
            pub variants: Option<Vec<VariantPattern>>,
            /// Withdrawn releases.
            #[cfg_attr(test, schemars(with = "Vec<String>"))]
            pub skip_releases: Option<Vec<Spanned<String>>>,
            /// Hold each line at the newest release that all images have.
            #[cfg_attr(test, schemars(with = "bool"))]
            pub lockstep: Option<bool>,
            /// Tags that are never rewritten; `*` matches anything.
            #[cfg_attr(test, schemars(with = "Vec<String>"))]
            pub keep_tags: Option<NamePatterns>,
            /// The platforms that a release must have, in place of those of the release before.
            #[cfg_attr(test, schemars(with = "Vec<String>"))]
            pub platforms: Option<Vec<Platform>>,
            $($own)*
        }
    };
}

with_component_keys! {
    /// Settings for tagbuoy. Every key is optional.
    #[cfg_attr(test, schemars(title = "tagbuoy.toml"))]
    ConfigFile {
        /// For a repository that releases several things, each with its own numbers.
        #[cfg_attr(test, schemars(with = "Vec<ComponentTable>"))]
        pub components: Vec<Spanned<ComponentTable>>,
        /// Paths that are not read, in .gitignore syntax.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub exclude: PathPatterns,
        /// Paths that are checked and never rewritten.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub history: PathPatterns,
        /// Paths that are rewritten although they look like history or scripts.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub live: PathPatterns,
        /// Paths whose findings are never lowered, whatever they look like.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub strict: PathPatterns,
        /// Paths whose findings are warnings at most.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub lenient: PathPatterns,
        /// Paths in which every mention of the old version moves with a release.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub version_files: PathPatterns,
        /// Images that are neither checked nor rewritten; `*` matches anything.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub ignore_images: NamePatterns,
        /// Whether strangers are meant to pull the images; by default what the CI says of the repository.
        #[cfg_attr(test, schemars(with = "Audience"))]
        pub audience: Option<Audience>,
        /// Severities by rule id.
        #[cfg_attr(test, schemars(with = "BTreeMap<String, Level>"))]
        pub rules: BTreeMap<Rule, Level>,
        /// Registries or name prefixes that have moved, from old to new.
        #[cfg_attr(test, schemars(with = "BTreeMap<String, String>"))]
        pub moved: BTreeMap<Prefix, Prefix>,
        /// How to reach a registry, by host; "*" is every host.
        pub registries: BTreeMap<String, RegistryConfig>,
        pub preflight: PreflightConfig,
        pub pull_request: PullRequestConfig,
    }
}

with_component_keys! {
    /// Images that are released together.
    ComponentTable {
        /// What `--component` calls it.
        pub name: String,
        /// Paths in which every mention of its old version moves with a release.
        #[cfg_attr(test, schemars(with = "Vec<String>"))]
        pub version_files: PathPatterns,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Floating {
    /// v1.34
    Minor,
    /// v1
    Major,
    /// latest
    Latest,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AliasName(pub Tag);

impl FromStr for AliasName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.parse().map(Self).map_err(|_| {
            format!("`{name}` is not a tag: write an alias such as stable = \"<1.36\"")
        })
    }
}

/// Who uses the project's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// Anyone, with no login
    Public,
    /// Only people who log in
    Private,
}

/// The form of tag that a rewrite writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Style {
    /// v1.34
    #[default]
    Floating,
    /// v1.34.11
    Patch,
    /// v1.34.11@sha256:…
    Digest,
}

impl Style {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Floating => "floating",
            Self::Patch => "patch",
            Self::Digest => "digest",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

#[derive(Debug)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
pub enum ImageEntry {
    Name(#[cfg_attr(test, schemars(with = "String"))] OwnName),
    Table(ImageTable),
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ImageTable {
    #[cfg_attr(test, schemars(with = "String"))]
    pub name: OwnName,
    pub style: Option<Style>,
    /// Where the image is pushed before it is promoted to `name`.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub staging: Option<OwnName>,
    /// Other names that the same image is pushed under.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub mirrors: Vec<OwnName>,
    /// The platforms that a release of this image must have.
    #[cfg_attr(test, schemars(with = "Option<Vec<String>>"))]
    pub platforms: Option<Vec<Platform>>,
}

#[derive(Debug)]
pub struct OwnName(pub Repository);

impl FromStr for OwnName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.parse()
            .map(Self)
            .map_err(|error| format!("`{name}` cannot be an own image: {error}"))
    }
}

// By hand, because an untagged enum would swallow the reason for a failure.
impl<'de> Deserialize<'de> for ImageEntry {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> Visitor<'de> for NameOrTable {
            type Value = ImageEntry;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a repository, or a table with its `name`")
            }

            fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<ImageEntry, E> {
                name.parse().map(ImageEntry::Name).map_err(E::custom)
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<ImageEntry, M::Error> {
                ImageTable::deserialize(MapAccessDeserializer::new(map)).map(ImageEntry::Table)
            }
        }

        from.deserialize_any(NameOrTable)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RegistryConfig {
    /// The URL to contact in place of the host.
    #[cfg_attr(test, schemars(with = "String"))]
    pub endpoint: Option<EndpointUrl>,
    /// PEM certificates to trust beside the system's, relative to the config.
    pub ca_file: Option<PathBuf>,
    /// The most requests a second.
    #[cfg_attr(test, schemars(with = "f64"))]
    pub rate: Option<super::Rate>,
    /// The most requests in flight.
    #[cfg_attr(test, schemars(with = "std::num::NonZeroUsize"))]
    pub concurrency: Option<std::num::NonZeroUsize>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PreflightConfig {
    /// The cluster profiles to judge against. When set, `check` runs preflight too.
    pub profiles: Vec<String>,
    /// The Kubernetes version for `removed-api`, such as "1.34".
    #[cfg_attr(test, schemars(with = "String"))]
    pub kubernetes: Option<Line>,
    /// Take the Kubernetes version from the branch's line.
    pub lines_follow_kubernetes: bool,
    /// Workloads, by name, that are (true) or are not (false) a cloud controller manager.
    pub cloud_controllers: BTreeMap<String, bool>,
    /// Your own profiles: a list of nodes under each name.
    pub nodes: BTreeMap<String, Vec<ClusterNode>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PullRequestConfig {
    /// The title of each commit and pull request; `{branch}`, `{line}` and `{version}` are filled in.
    pub title: Option<String>,
    pub labels: Vec<String>,
    /// Open pull requests as drafts.
    pub draft: bool,
    /// Add a Signed-off-by line to each commit.
    pub sign_off: bool,
    /// Also commit edits under .github/workflows/, which GITHUB_TOKEN may not push.
    pub workflows: bool,
}
