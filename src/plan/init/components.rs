//! The products of a repository that releases several, told by the prefixes of its git tags.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::branches::{BranchScheme, branch_scheme};
use super::images::Image;
use super::{Guess, Live};
use crate::extract::versions::is_named_after;
use crate::image::{Exact, Repository};
use crate::pattern;

/// The git tags that share what stands before their version.
#[derive(Clone, Default)]
pub struct Family {
    pub prefix: String,
    pub versions: BTreeSet<Exact>,
}

pub struct Component {
    pub family: Family,
    pub images: Vec<Image>,
    pub branches: Option<BranchScheme>,
}

impl Family {
    /// A chart's tags have numbers of their own, which no image has.
    pub fn all(tags: &[String]) -> Vec<Self> {
        static TAG: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(|[^{}*]*?[-/_@])(v?[0-9]+\.[0-9]+\.[0-9]+.*)$"));
        let mut families: BTreeMap<&str, BTreeSet<Exact>> = BTreeMap::new();
        for parts in tags.iter().filter_map(|tag| TAG.captures(tag)) {
            let (_, [prefix, version]) = parts.extract();
            if !prefix.contains("chart")
                && !prefix.contains("helm")
                && let Some(version) = Exact::parse(version)
            {
                families.entry(prefix).or_default().insert(version);
            }
        }
        families
            .into_iter()
            .map(|(prefix, versions)| Self {
                prefix: prefix.into(),
                versions,
            })
            .collect()
    }

    pub fn name(&self) -> &str {
        let name = self.prefix.trim_end_matches(['-', '/', '_', '@']);
        name.rsplit('/').next().unwrap_or(name)
    }

    /// Whether `words` hold its name or its initials, or are those initials spelled out.
    pub fn is_called(&self, words: &str) -> bool {
        let initials = |name: &str| -> String {
            name.split(['-', '_'])
                .filter_map(|word| word.chars().next())
                .collect()
        };
        let name = self.name();
        let is_short_for = |short: &str, long: &str| {
            initials(long).len() > 1 && is_named_after(short, &initials(long))
        };
        is_named_after(words, name) || is_short_for(words, name) || is_short_for(name, words)
    }

    fn claims(&self, live: &Live) -> Option<Exact> {
        let version = Exact::parse(live.tag()).filter(|version| self.versions.contains(version))?;
        let is_in_its_folder = live
            .path
            .folder_names()
            .any(|folder| self.is_called(folder));
        let is_named_alike = self.is_called(live.image.repository.last_segment());
        let is_recent = self
            .versions
            .last()
            .is_some_and(|last| last.line() == version.line());
        (is_named_alike || (is_in_its_folder && is_recent)).then_some(version)
    }
}

/// A component for each family whose versions some image has. `plain` are those of the tags with no prefix.
pub fn components(
    families: &[Family],
    plain: &BTreeSet<Exact>,
    live: &[Live],
    branches: &BTreeSet<String>,
) -> Vec<Component> {
    let mut taken: BTreeSet<&Repository> = BTreeSet::new();
    let mut components: Vec<Component> = Vec::new();
    for family in families.iter().filter(|family| !family.prefix.is_empty()) {
        // The modules of one product, or its chart, are often tagged along with it.
        let is_in_step = family
            .versions
            .iter()
            .rev()
            .take(2)
            .eq(plain.iter().rev().take(2));
        if family.versions.is_subset(plain)
            || is_in_step
            || components
                .iter()
                .any(|other| other.family.name() == family.name())
        {
            continue;
        }
        let mut claimed: Vec<(Exact, &Live)> = live
            .iter()
            .filter(|live| live.image.repository.familiar().contains('/'))
            .filter_map(|live| Some((family.claims(live)?, live)))
            .collect();
        claimed.sort_by(|a, b| b.0.cmp(&a.0));
        let newest = claimed.first().map(|(version, _)| version.line());
        let mut images = Vec::new();
        for (version, live) in claimed {
            // A name that only old versions have is a former registry, or somebody's fork.
            if Some(version.line()) == newest && taken.insert(&live.image.repository) {
                let reason = format!("its tag {version} is among the git tags {}*", family.prefix);
                images.push(Image {
                    name: Guess::new(live.image.repository.clone(), reason),
                    staging: None,
                });
            }
        }
        if !images.is_empty() {
            components.push(Component {
                branches: branch_scheme(branches, &family.versions, |words| {
                    family.is_called(words)
                }),
                family: family.clone(),
                images,
            });
        }
    }
    components
}
