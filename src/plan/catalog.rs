//! The releases that a registry's tag list holds, and which of them each line should be on.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{BranchLine, Failure, Snapshot};
use crate::config::Policy;
use crate::finding::{Finding, Rule};
use crate::image::{Line, Release, Repository};

type Releases = Result<Rc<[Release]>, Failure>;

pub struct Catalog<'a> {
    pub policy: &'a Policy,
    pub snapshot: &'a Snapshot,
    parsed: RefCell<HashMap<(Repository, String), Releases>>,
    newest_lines: RefCell<HashMap<Repository, Result<Option<Line>, Failure>>>,
}

impl<'a> Catalog<'a> {
    pub fn new(policy: &'a Policy, snapshot: &'a Snapshot) -> Self {
        Self {
            policy,
            snapshot,
            parsed: RefCell::default(),
            newest_lines: RefCell::default(),
        }
    }

    /// Every release, the withdrawn ones too, oldest first.
    pub fn releases(&self, repository: &Repository, variant: &str) -> Releases {
        let parse = || {
            let tags = self.snapshot.tags(repository)?;
            let mut releases: Vec<Release> = tags
                .iter()
                .filter_map(|tag| Release::parse(tag, variant))
                .collect();
            // Of `1.2.3` and `v1.2.3`, the later wins: the one whose floating tag exists, or else the one with `v`.
            releases.sort_by_cached_key(|release| {
                (
                    release.number(),
                    tags.contains(release.floating.as_str()),
                    release.tag.clone(),
                )
            });
            Ok(releases.into())
        };
        self.parsed
            .borrow_mut()
            .entry((repository.clone(), variant.to_owned()))
            .or_insert_with(parse)
            .clone()
    }

    /// The release that `line` should be on: the greatest that is not withdrawn and, under lockstep, that all have.
    pub fn newest(
        &self,
        repository: &Repository,
        line: Line,
        variant: &str,
    ) -> Result<Option<Release>, Failure> {
        let peers: Vec<Releases> = self
            .policy
            .peers()
            .filter(|_| self.policy.file.lockstep)
            .map(|peer| self.releases(peer, variant))
            .collect();
        let own = self.releases(repository, variant)?;
        let unread = |failure| match failure {
            Failure::Unknown(why) => {
                Failure::Unknown(format!("lockstep needs every own image's tags, and {why}"))
            }
            _ => Failure::Unknown(
                "lockstep needs every own image's tags, and one image is missing or private".into(),
            ),
        };
        let mut peers = peers
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map_err(unread)?;
        // An image that is not built in this variant at all holds nobody back.
        peers.retain(|releases| variant.is_empty() || !releases.is_empty());
        let all_have = |release: &Release| {
            peers.iter().all(|peer| {
                peer.binary_search_by_key(&release.number(), Release::number)
                    .is_ok()
            })
        };
        Ok(own
            .iter()
            .rev()
            .find(|release| {
                release.line == line && !self.policy.is_withdrawn(release) && all_have(release)
            })
            .cloned())
    }

    /// The supported lines that have a release in any variant.
    pub fn lines(&self, repository: &Repository) -> Result<BTreeSet<Line>, Failure> {
        let mut lines = BTreeSet::new();
        for variant in self.policy.variants() {
            let seen: BTreeSet<Line> = self
                .releases(repository, variant)?
                .iter()
                .map(|release| release.line)
                .collect();
            for line in seen.into_iter().filter(|line| self.policy.supports(*line)) {
                lines.extend(
                    self.newest(repository, line, variant)?
                        .map(|release| release.line),
                );
            }
        }
        Ok(lines)
    }

    /// The line that `repository` has on a branch.
    pub fn line_on(
        &self,
        branch: &BranchLine,
        repository: &Repository,
    ) -> Result<Option<Line>, Failure> {
        match branch {
            BranchLine::Release(line) => Ok(Some(*line)),
            BranchLine::Default => {
                let newest = || Ok(self.lines(repository)?.last().copied());
                self.newest_lines
                    .borrow_mut()
                    .entry(repository.clone())
                    .or_insert_with(newest)
                    .clone()
            }
            BranchLine::None(_) => Ok(None),
        }
    }
}

pub fn unreleased(repository: &Repository, line: Option<Line>, variant: &str) -> Finding {
    let which = line.map_or("a supported line".to_owned(), |line| {
        format!("{line}{variant}")
    });
    Finding::new(
        Rule::UnreleasedLine,
        format!("`{repository}` has no release of {which} yet"),
    )
    .about(repository)
    .with_help("nothing moves to this line until a stable patch tag is pushed")
}
