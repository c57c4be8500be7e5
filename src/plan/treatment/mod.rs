//! How strictly each reference is judged, and whether it may be rewritten.

mod excuse;
mod history;
mod test_trees;

use std::collections::HashSet;

pub use test_trees::is_test_tree;

use crate::config::Policy;
use crate::extract::{Occurrence, PullPolicy, Role};
use crate::finding::{Finding, Rule};
use crate::image::{Repository, is_one_off_build};
use crate::source::{Mark, TreePath};
use excuse::Excuse;

/// What may be done with one occurrence, and why. No other code decides to be lenient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Treatment {
    /// Why it is not live; `None` for a reference that is meant to be current.
    pub reason: Option<Reason>,
    excuse: Option<Excuse>,
    is_own: bool,
}

/// Why a reference is not treated as a live one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    IgnoreComment,
    IgnoredImage,
    NeverPulled,
    Script,
    Packed,
    Inherited,
    ListedAsHistory,
    ReleaseNotes,
    VersionedPath,
    DesignDocument,
    UpgradeGuide,
    TestTree,
    OneOffBuild,
    Dated,
    SeveralReleases,
}

impl Reason {
    /// Completes "left alone:".
    pub fn text(self) -> &'static str {
        match self {
            Self::IgnoreComment => "a `tagbuoy: ignore` comment covers it",
            Self::IgnoredImage => "`ignore-images` names it",
            Self::NeverPulled => "its pull policy is Never",
            Self::Script => "scripts and CI files are only checked, unless `live` names them",
            Self::Packed => "it is in an archive",
            Self::Inherited => "it lies in `vendor/`, or outside the paths given",
            Self::ListedAsHistory => "history: `history` names this file",
            Self::ReleaseNotes => "history: a changelog, release notes or a news post",
            Self::VersionedPath => "history: its path names a version",
            Self::DesignDocument => "history: a design document",
            Self::UpgradeGuide => "history: an upgrade guide",
            Self::TestTree => "tests and fixtures are only checked, unless `live` names them",
            Self::Dated => "history: a row for one version, or words about the past",
            Self::OneOffBuild => "history: a one-off build in a doc",
            Self::SeveralReleases => "history: this file lists several releases of one image",
        }
    }

    fn is_ignored(self) -> bool {
        matches!(
            self,
            Self::IgnoreComment | Self::IgnoredImage | Self::NeverPulled
        )
    }

    fn is_history(self) -> bool {
        !self.is_ignored()
            && !matches!(
                self,
                Self::Script | Self::TestTree | Self::Packed | Self::Inherited
            )
    }
}

impl Treatment {
    /// The treatment of each of `occurrences`, which are sorted by path.
    pub fn of_all(occurrences: &[Occurrence], policy: &Policy) -> Vec<Self> {
        let mut treatments = Vec::with_capacity(occurrences.len());
        for in_file in occurrences.chunk_by(|a, b| a.place.path == b.place.path) {
            let file = FileFacts::of(in_file, policy);
            treatments.extend(
                in_file
                    .iter()
                    .map(|found| Self::of(found, file.reason_for(found, policy), policy)),
            );
        }
        treatments
    }

    fn of(found: &Occurrence, reason: Option<Reason>, policy: &Policy) -> Self {
        let path = &found.place.path;
        let is_own = found
            .image()
            .is_some_and(|image| policy.own(&image.repository).is_some());
        let mut excuse = Excuse::of_place(reason, found.role);
        if let Some(image) = found.image()
            && !policy.is_ours(&image.repository)
        {
            excuse = Excuse::of_image(found, image, excuse);
        }
        if found.mark == Some(Mark::Live) {
            // A subchart's default that its parent replaces is not pulled, however live it is.
            excuse = excuse.filter(|excuse| *excuse == Excuse::Replaced);
        } else {
            excuse = overruled(excuse, path, policy);
        }
        Self {
            reason,
            excuse,
            is_own,
        }
    }

    /// The treatment of whatever a file holds, going by its path alone.
    pub fn of_file(path: &TreePath, role: Role, policy: &Policy) -> Self {
        let reason = reason_by_path(path, role, policy);
        Self {
            reason,
            excuse: overruled(Excuse::of_place(reason, role), path, policy),
            is_own: false,
        }
    }

    pub fn is_own(self) -> bool {
        self.is_own
    }

    /// Whether it is not live by a guess alone, which `version-files` and a comment overrule.
    pub fn is_guessed(self) -> bool {
        self.reason.is_some_and(|reason| {
            !reason.is_ignored() && !matches!(reason, Reason::ListedAsHistory | Reason::Packed)
        })
    }

    pub fn is_looked_up(self) -> bool {
        self.why_unchecked().is_none()
    }

    pub fn why_unchecked(self) -> Option<&'static str> {
        let ignored = self
            .reason
            .filter(|reason| reason.is_ignored())
            .map(Reason::text);
        ignored.or(self
            .excuse
            .filter(|excuse| excuse.rules_out_lookup())
            .map(Excuse::text))
    }

    /// Whether it should be on its branch's line, and may be rewritten to it.
    pub fn is_live(self) -> bool {
        self.reason.is_none()
    }

    /// Whether it is meant to stay as it is, so that advice to change it is of no use.
    pub fn is_history(self) -> bool {
        self.reason.is_some_and(Reason::is_history)
    }

    /// `finding`, no more severe than it can be here.
    pub fn lower(self, finding: Finding) -> Finding {
        let Some(excuse) = self.excuse else {
            return finding;
        };
        let applies = match finding.rule {
            Rule::Unverified => false,
            Rule::Denied => true,
            Rule::Missing | Rule::Broken => excuse != Excuse::PrivateInDoc,
            _ => excuse.covers_any_rule(),
        };
        if applies {
            finding.excused(excuse.text())
        } else {
            finding
        }
    }
}

/// The config has the last word on any guess.
fn overruled(guess: Option<Excuse>, path: &TreePath, policy: &Policy) -> Option<Excuse> {
    if policy.strict.matches(path) {
        return None;
    }
    if policy.lenient.matches(path) {
        return guess
            .filter(|guess| guess.rules_out_lookup())
            .or(Some(Excuse::Listed));
    }
    if policy.live.matches(path) && !policy.history.matches(path) {
        return None;
    }
    guess
}

/// What one file as a whole says about its references.
#[derive(Default)]
struct FileFacts<'a> {
    by_path: Option<Reason>,
    /// The role that `by_path` is for. A `.env` holds both what Compose deploys and what scripts use.
    role: Option<Role>,
    /// A doc that the config has not settled, whose contents may show it to be history.
    is_open_doc: bool,
    with_several_releases: HashSet<&'a Repository>,
    lists_own_releases: bool,
}

impl<'a> FileFacts<'a> {
    fn of(in_file: &'a [Occurrence], policy: &Policy) -> Self {
        let Some(first) = in_file.first() else {
            return Self::default();
        };
        let path = &first.place.path;
        let mut facts = Self {
            by_path: reason_by_path(path, first.role, policy),
            role: Some(first.role),
            ..Self::default()
        };
        if first.role == Role::Doc && !policy.live.matches(path) {
            facts.is_open_doc = true;
            facts.with_several_releases = history::with_several_releases(in_file);
            facts.lists_own_releases = facts
                .with_several_releases
                .iter()
                .any(|repository| policy.own(repository).is_some());
        }
        facts
    }

    fn reason_for(&self, found: &Occurrence, policy: &Policy) -> Option<Reason> {
        if let Some(reason) = why_ignored(found, policy) {
            return Some(reason);
        }
        if found.is_inherited() {
            return self.by_path.or(Some(Reason::Inherited));
        }
        if found.mark == Some(Mark::Live) {
            return None;
        }
        if self.role != Some(found.role) {
            return reason_by_path(&found.place.path, found.role, policy);
        }
        if self.by_path.is_none()
            && found.is_in_catalogue()
            && !policy.live.matches(&found.place.path)
        {
            return Some(Reason::SeveralReleases);
        }
        if self.by_path.is_some() || !self.is_open_doc {
            return self.by_path;
        }
        let tag = found.image().and_then(|image| image.tag.as_ref());
        if tag.is_some_and(|tag| is_one_off_build(tag.as_str())) {
            return Some(Reason::OneOffBuild);
        }
        if history::is_dated(&found.place) {
            return Some(Reason::Dated);
        }
        let is_one_of_several = found
            .image()
            .is_some_and(|image| self.with_several_releases.contains(&image.repository));
        if self.lists_own_releases || is_one_of_several {
            return Some(Reason::SeveralReleases);
        }
        None
    }
}

pub fn why_ignored(found: &Occurrence, policy: &Policy) -> Option<Reason> {
    if found.mark == Some(Mark::Ignore) {
        Some(Reason::IgnoreComment)
    } else if policy.ignores(found.text(), found.image()) {
        Some(Reason::IgnoredImage)
    } else if found.pull_policy == PullPolicy::Never {
        Some(Reason::NeverPulled)
    } else {
        None
    }
}

fn reason_by_path(path: &TreePath, role: Role, policy: &Policy) -> Option<Reason> {
    if policy.history.matches(path) {
        Some(Reason::ListedAsHistory)
    } else if path.archive().is_some() && !is_test_tree(path) {
        Some(Reason::Packed)
    } else if policy.live.matches(path) {
        None
    } else if role == Role::Script {
        Some(Reason::Script)
    } else {
        is_test_tree(path)
            .then_some(Reason::TestTree)
            .or_else(|| history::by_path(path, role))
    }
}
