//! Registries and name prefixes that have moved.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use super::range::VersionRange;
use crate::image::{Repository, Tag, Version, VersionTag};

static VENDOR_MOVES: LazyLock<Vec<VendorMove>> =
    LazyLock::new(|| crate::built_in::<VendorFile>(include_str!("../../config/moved.toml")).rows);

/// A registry host, alone or with the start of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix(String);

impl Prefix {
    fn covers(&self, repository: &Repository) -> bool {
        let rest = repository.as_str().strip_prefix(&self.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl FromStr for Prefix {
    type Err = String;

    fn from_str(prefix: &str) -> Result<Self, String> {
        // Spelled out as the start of a name, it gets a repository's checks and its canonical host.
        let name = format!("{}/a/b", prefix.trim_end_matches('/'));
        if Repository::written_host(&name).is_some()
            && let Ok(repository) = name.parse::<Repository>()
            && let Some(canonical) = repository.as_str().strip_suffix("/a/b")
        {
            return Ok(Self(canonical.to_owned()));
        }
        Err(format!(
            "`{prefix}` is not a registry: write a host, such as \"k8s.gcr.io\", or host/path"
        ))
    }
}

#[derive(Deserialize)]
struct VendorFile {
    #[serde(rename = "move")]
    rows: Vec<VendorMove>,
}

/// A row of `config/moved.toml`, which explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VendorMove {
    #[serde(default)]
    to: BTreeMap<Prefix, Prefix>,
    #[serde(default)]
    gone: Vec<Prefix>,
    story: String,
    date: String,
    pub source: String,
    pub advice: Option<String>,
    versions: Option<VersionRange>,
    #[serde(default, rename = "frozen")]
    pub is_frozen: bool,
    #[serde(default)]
    pub redirects: bool,
    #[serde(default, rename = "guarded")]
    pub is_guarded: bool,
}

impl VendorMove {
    /// What happened, and when.
    pub fn story(&self) -> String {
        format!("{} ({})", self.story, self.date)
    }

    /// The lines that tell a user of it.
    pub fn story_and_source(&self) -> [String; 2] {
        [self.story(), format!("source: {}", self.source)]
    }

    /// Whether `tag` means the same software at the new place.
    pub fn holds_for(&self, tag: &Tag) -> bool {
        let tag = tag.as_str();
        if let Some(range) = &self.versions {
            // Keycloak's early tags go on after their numbers, as `4.8.3.Final` does.
            let numbers: Vec<&str> = tag.split('.').take(3).collect();
            return VersionTag::parse(&numbers.join(".")).is_some_and(|named| {
                range.holds(named.version().unwrap_or(Version::first_of(named.line)))
            });
        }
        let is_version = tag.contains(|c: char| c.is_ascii_digit()) && !tag.starts_with("latest");
        is_version || !self.is_frozen
    }
}

/// What a vendor did to one repository.
pub struct Departure {
    pub row: &'static VendorMove,
    /// `None` if there is no successor that is safe to write.
    pub new: Option<Repository>,
}

/// One prefix, and where it went.
pub struct Move<'a> {
    pub old: &'a str,
    pub new: &'a str,
}

/// The vendors' moves and the config's. Mapping a prefix to itself turns a move off.
#[derive(Clone, Debug)]
pub struct Moves {
    configured: Vec<Prefix>,
    /// The moves that hold whether or not the old name works: the config's, and those that redirect.
    table: BTreeMap<Prefix, Prefix>,
    vendors: &'static [VendorMove],
}

impl Moves {
    pub fn new(configured: BTreeMap<Prefix, Prefix>) -> Self {
        let vendors = VENDOR_MOVES.as_slice();
        let redirecting = vendors.iter().filter(|row| row.redirects);
        Self {
            configured: configured.keys().cloned().collect(),
            table: redirecting
                .flat_map(|row| row.to.clone())
                .chain(configured)
                .collect(),
            vendors,
        }
    }

    /// With `rows` in the place of `config/moved.toml`.
    #[cfg(test)]
    pub fn of_vendors(rows: &str) -> Self {
        Self {
            vendors: crate::built_in::<VendorFile>(rows).rows.leak(),
            ..Self::new(BTreeMap::new())
        }
    }

    /// The built-in row with the longest prefix that covers `repository`, unless the config speaks of it.
    pub fn by_vendor(&self, repository: &Repository) -> Option<Departure> {
        if self
            .configured
            .iter()
            .any(|prefix| prefix.covers(repository))
        {
            return None;
        }
        let prefixes = self
            .vendors
            .iter()
            .flat_map(|row| row.to.keys().chain(&row.gone).map(move |old| (old, row)));
        let (old, row) = prefixes
            .filter(|(old, _)| old.covers(repository))
            .max_by_key(|(old, _)| old.0.len())?;
        let renamed = |new: &Prefix| repository.as_str().replacen(&old.0, &new.0, 1).parse().ok();
        Some(Departure {
            row,
            new: row.to.get(old).and_then(renamed),
        })
    }

    /// The move with the longest prefix that covers `repository`.
    pub fn first_step(&self, repository: &Repository) -> Option<Move<'_>> {
        let (old, new) = self.table.iter().rfind(|(old, _)| old.covers(repository))?;
        let has_arrived = new.covers(repository) && new.0.len() >= old.0.len();
        if has_arrived {
            return None;
        }
        Some(Move {
            old: &old.0,
            new: &new.0,
        })
    }

    /// Where `repository` lives now, following one move after another. `None` if it has not moved.
    pub fn destination(&self, repository: &Repository) -> Option<Repository> {
        let mut step = self.first_step(repository)?;
        let mut current = repository.clone();
        for _ in 0..self.table.len() {
            current = current
                .as_str()
                .replacen(step.old, step.new, 1)
                .parse()
                .ok()?;
            match self.first_step(&current) {
                Some(next) => step = next,
                None => return Some(current),
            }
        }
        // The moves run in a circle.
        None
    }
}
