//! Registries and name prefixes that have moved.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::image::Repository;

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

/// One prefix, and where it went.
pub struct Move<'a> {
    pub old: &'a str,
    pub new: &'a str,
}

/// The built-in moves and the config's. Mapping a prefix to itself turns a move off.
#[derive(Clone, Debug)]
pub struct Moves {
    table: BTreeMap<Prefix, Prefix>,
    pub is_configured: bool,
}

impl Moves {
    pub fn new(configured: BTreeMap<Prefix, Prefix>) -> Self {
        let is_configured = !configured.is_empty();
        let mut table: BTreeMap<Prefix, Prefix> =
            crate::built_in(include_str!("../../config/moved.toml"));
        table.extend(configured);
        Self {
            table,
            is_configured,
        }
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
