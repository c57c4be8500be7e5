//! The config as written. The doc comments here become the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use serde::de::{MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};

use super::moved::Prefix;
use super::patterns::{NamePatterns, PathPatterns, Withdrawn};
use super::{BranchPattern, EndpointUrl, LineRange, NodeConfig};
use crate::finding::Rule;
use crate::image::{Line, Repository, Variant};

/// Settings for tagbuoy. Every key is optional.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "tagbuoy.toml"))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    /// The repositories that this project publishes.
    pub images: Vec<ImageEntry>,
    /// The supported lines, as a semver range such as ">=1.34".
    #[cfg_attr(test, schemars(with = "String"))]
    pub lines: Option<LineRange>,
    /// How release branches are named, such as "release-v{major}.{minor}".
    #[cfg_attr(test, schemars(with = "String"))]
    pub branches: BranchPattern,
    /// What a rewrite writes.
    pub style: Style,
    /// Tag suffixes that float on their own, such as "-fips".
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub variants: Vec<Variant>,
    /// Withdrawn releases.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub skip_releases: Vec<Withdrawn>,
    /// Hold each line at the newest release that all images have.
    pub lockstep: bool,
    /// Tags that are never rewritten; `*` matches anything.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub keep_tags: NamePatterns,
    /// Paths that are not read, in .gitignore syntax.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub exclude: PathPatterns,
    /// Paths that are checked and never rewritten.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub history: PathPatterns,
    /// Paths that are rewritten although they look like history or scripts.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub live: PathPatterns,
    /// Paths in which every mention of the old version moves with a release.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub version_files: PathPatterns,
    /// Images that are neither checked nor rewritten; `*` matches anything.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub ignore_images: NamePatterns,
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
    pub nodes: BTreeMap<String, Vec<NodeConfig>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PullRequestConfig {
    /// The title of each commit and pull request; `{branch}` and `{line}` are filled in.
    pub title: Option<String>,
    pub labels: Vec<String>,
    /// Open pull requests as drafts.
    pub draft: bool,
    /// Add a Signed-off-by line to each commit.
    pub sign_off: bool,
    /// Also commit edits under .github/workflows/, which GITHUB_TOKEN may not push.
    pub workflows: bool,
}
