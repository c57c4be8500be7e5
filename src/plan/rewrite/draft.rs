//! The changes of one tree while they are weighed against each other.

use std::collections::{BTreeMap, BTreeSet};

use super::bump::{Bump, Confidence};
use super::conflicts::{self, Scope};
use super::skip::Skip;
use super::{Basis, Change, Left, Plan, Request, SkipReason, merged_edits, repair};
use crate::config::{Level, Policy};
use crate::extract::{Category, Pin, PullPolicy};
use crate::finding::{Finding, Rule};
use crate::image::{Exact, Repository};
use crate::judge::Verdict;
use crate::plan::{Goal, Snapshot};
use crate::text::counted;

/// A change that stands or falls with all the others of its image.
pub struct Tentative<'a> {
    pub found: &'a Pin,
    pub repository: &'a Repository,
    pub change: Change,
    /// The version that it names now, if that is an exact one.
    pub old: Option<Exact>,
    /// The release that it comes to pull.
    pub new: Option<Goal>,
    pub is_floating: bool,
    pub warning: Option<Finding>,
}

pub struct Draft<'a> {
    request: &'a Request<'a>,
    scope: Scope<'a>,
    tentative: Vec<Tentative<'a>>,
    blocked: BTreeSet<&'a Repository>,
    /// The followers that are on the newest release of their image and variant already.
    unmoved: Vec<&'a Pin>,
    plan: Plan,
}

impl<'a> Draft<'a> {
    pub fn new(
        request: &'a Request<'a>,
        verdicts: &'a [Verdict],
        policy: &'a Policy,
        snapshot: &'a Snapshot,
    ) -> Self {
        let scope = Scope {
            pins: &request.inventory.pins,
            verdicts,
            is_preparing: request.preparation.is_some(),
            policy,
            snapshot,
        };
        Self {
            request,
            scope,
            tentative: Vec::new(),
            blocked: BTreeSet::new(),
            unmoved: Vec::new(),
            plan: Plan::default(),
        }
    }

    pub fn add(
        &mut self,
        found: &'a Pin,
        verdict: Verdict,
        outcome: Result<Option<Tentative<'a>>, Skip>,
    ) {
        match outcome {
            Ok(None) if found.followed_as().is_some() => self.unmoved.push(found),
            Ok(None) => {}
            Ok(Some(mut one)) => {
                one.change.basis = Basis::of(verdict);
                self.tentative.push(one);
            }
            Err(Skip::Left(reason)) => self.plan.left.push(Left::new(found, reason)),
            Err(Skip::Unreleased(finding)) => self.plan.findings.push(*finding),
            Err(Skip::Unrepaired(finding)) => self.plan.findings.push(finding.at(&found.place)),
            Err(Skip::Refused(finding)) => {
                if self.request.is_proposal {
                    self.blocked
                        .extend(found.image().map(|image| &image.repository));
                }
                self.plan.findings.push(finding.at(&found.place).refusing())
            }
            Err(Skip::Blocked(finding)) => {
                self.blocked
                    .extend(found.image().map(|image| &image.repository));
                self.plan.findings.push(finding.at(&found.place).refusing());
            }
        }
    }

    /// Drops the changes that would do harm together.
    pub fn settle(&mut self) {
        self.drop_overreaching_repairs();
        // Holding one image back can make another's edits unsafe, through a tag that they share.
        loop {
            if self.request.is_proposal {
                self.await_followers();
                self.withhold_halves();
            }
            self.tentative
                .retain(|one| !self.blocked.contains(one.repository));
            let edits = merged_edits(self.tentative.iter().map(|one| &one.change));
            let clashing = conflicts::duplicate_keys(&edits, self.scope.pins);
            let before = self.tentative.len();
            for one in self
                .tentative
                .extract_if(.., |one| clashing.contains(&one.found.place))
            {
                self.plan
                    .left
                    .push(Left::new(one.found, SkipReason::DuplicateKey));
            }
            if self.tentative.len() < before {
                continue;
            }
            let conflicts = conflicts::find(&edits, &self.scope);
            if conflicts.is_empty() {
                return;
            }
            for conflict in conflicts {
                let involved = self
                    .tentative
                    .iter()
                    .filter(|one| conflict.involves(&one.change));
                self.blocked.extend(involved.map(|one| one.repository));
                self.plan.findings.push(conflict.finding.refusing());
            }
        }
    }

    fn repairs(&self) -> Vec<&Change> {
        let changes = self.tentative.iter().map(|one| &one.change);
        changes.filter(|change| change.is_repair()).collect()
    }

    /// Without one repair, another that shares a key with it may lead to a name that nobody confirmed.
    fn drop_overreaching_repairs(&mut self) {
        loop {
            let places = repair::overreaching(&self.repairs(), &self.scope);
            if places.is_empty() {
                return;
            }
            let dropped = self.tentative.extract_if(.., |one| {
                one.change.is_repair() && places.contains(&one.found.place)
            });
            self.plan
                .left
                .extend(dropped.map(|one| Left::new(one.found, SkipReason::SharedName)));
        }
    }

    /// Blocks each image that has moved with the last releases, and lacks the one that the others move to.
    fn await_followers(&mut self) {
        let is_leaving = |one: &&Tentative| {
            one.new
                .as_ref()
                .is_some_and(|new| Some(&new.version) != one.old.as_ref())
                && !one.is_floating
        };
        let leaving: BTreeSet<(&str, Exact)> = self
            .tentative
            .iter()
            .filter(is_leaving)
            .filter_map(|one| Some((self.component_of(one), one.old.clone()?)))
            .collect();
        for found in std::mem::take(&mut self.unmoved) {
            if let Some(image) = found.image()
                && let Some(own) = self.scope.policy.own(&image.repository)
                && let Some(version) = found.tag().and_then(|tag| own.component.version_of(tag))
                && leaving.contains(&(&own.component.name, version))
            {
                self.blocked.insert(&image.repository);
                self.plan.left.push(Left::new(found, SkipReason::NotPushed));
            }
        }
    }

    /// Drops the changes to the images that are released together with a blocked one.
    fn withhold_halves(&mut self) {
        let policy = self.scope.policy;
        let component =
            |image: &Repository| policy.own_or_promoted(image).map(|own| &own.component.name);
        let held: BTreeSet<&String> = self
            .blocked
            .iter()
            .filter_map(|image| component(image))
            .collect();
        let halves = self.tentative.extract_if(.., |one| {
            component(one.repository).is_some_and(|name| held.contains(name))
        });
        self.plan
            .left
            .extend(halves.map(|one| Left::new(one.found, SkipReason::HalfARelease)));
    }

    /// The versions that the changes so far move from and to, the surest first.
    pub fn bumps(&self) -> Vec<Bump> {
        let mut bumps = match self.request.preparation {
            // The rest follows in the run that moves the last image.
            _ if !self.blocked.is_empty() => Vec::new(),
            Some(preparation) => preparation.bumps.clone(),
            None => self.shared_bumps(),
        };
        for one in &self.tentative {
            let (Some(old), Some(new)) = (&one.old, &one.new) else {
                continue;
            };
            if one.is_floating && old.line() == new.version.line() {
                continue;
            }
            for edit in &one.change.edits {
                let bump = Bump::new(
                    old.as_str(),
                    new,
                    Confidence::Within(edit.spot.path.clone()),
                )
                .of(self.component_of(one));
                let is_known = |known: &Bump| {
                    *known == bump
                        || (known.old == bump.old
                            && known.is_everywhere()
                            && (known.component.is_none() || known.component == bump.component))
                };
                if *old != new.version && !bumps.iter().rev().any(is_known) {
                    bumps.push(bump);
                }
            }
        }
        bumps
    }

    /// Each exact version that all its images leave for one and the same other.
    fn shared_bumps(&self) -> Vec<Bump> {
        let mut moves: BTreeMap<(&str, &Exact), BTreeMap<&Exact, &Goal>> = BTreeMap::new();
        for one in self.tentative.iter().filter(|one| !one.is_floating) {
            if let (Some(old), Some(new)) = (&one.old, &one.new)
                && *old != new.version
            {
                moves
                    .entry((self.component_of(one), old))
                    .or_default()
                    .insert(&new.version, new);
            }
        }
        let mut bumps = Vec::new();
        for ((component, old), targets) in moves.into_iter().rev() {
            if let [new] = Vec::from_iter(targets.into_values())[..] {
                bumps.push(Bump::new(old.as_str(), new, Confidence::Likely).of(component));
            }
        }
        bumps
    }

    fn component_of(&self, one: &Tentative) -> &'a str {
        let own = self.scope.policy.own_or_promoted(one.repository);
        own.map_or("", |own| &own.component.name)
    }

    pub fn finish(mut self, bumps: Vec<Bump>) -> Plan {
        // A follower may have blocked its release since `bumps` were taken.
        let bumps = if self.blocked.is_empty() {
            bumps
        } else {
            self.bumps()
        };
        self.plan.notes.extend(self.pull_policy_note());
        let mut releases = self
            .tentative
            .iter()
            .filter_map(|one| Some((one.new.as_ref()?, one.is_floating)));
        let first = releases.next().filter(|(_, is_floating)| !is_floating);
        let release = first.filter(|(first, _)| {
            releases.all(|(other, is_floating)| other.version == first.version && !is_floating)
        });
        self.plan.release = release.map(|(release, _)| release.clone());
        let mut listed = BTreeSet::new();
        for one in self.tentative {
            self.plan.findings.extend(one.warning);
            if listed.insert(one.change.edits.clone()) {
                self.plan.changes.push(one.change);
            }
        }
        Plan {
            bumps,
            is_blocked: !self.blocked.is_empty(),
            ..self.plan
        }
    }

    /// The next `check` would warn of these edits, so the user hears of it now.
    fn pull_policy_note(&self) -> Option<String> {
        if self.scope.policy.rules.get(&Rule::StalePullPolicy) == Some(&Level::Off) {
            return None;
        }
        let is_cached = |one: &&Tentative| {
            one.is_floating
                && !one.change.to.contains('@')
                && one.found.file.category == Category::Deploy
                && matches!(
                    one.found.pull_policy,
                    PullPolicy::Cached | PullPolicy::Defaulted
                )
        };
        let count = self.tentative.iter().filter(is_cached).count();
        if count == 0 {
            return None;
        }
        Some(format!(
            "a floating tag with the pull policy IfNotPresent misses later patches, so `check` \
             gives stale-pull-policy for {}; set `Always`, or use `style = \"patch\"`",
            counted(count, "rewritten container")
        ))
    }
}
