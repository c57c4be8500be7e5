//! Which of a component's releases are asked what moves.

use crate::image::{Exact, Line};

/// How many of the latest releases are asked, and as many of the goal's own kind.
const SAMPLED: usize = 2;
/// A release of an older line than these says nothing of today's habits.
const RECENT_LINES: usize = 4;

/// A release, as git knows it.
#[derive(Clone, Debug)]
pub struct Release {
    pub version: Exact,
    /// Tags of one commit have one tree, which is one piece of evidence.
    pub commit: String,
}

/// Some places follow only minor releases, or only final ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Candidate,
    Patch,
    Minor,
}

/// The releases before a goal.
pub struct Releases {
    pub goal: Exact,
    /// Those whose files are read, the latest first.
    pub sampled: Vec<Release>,
    /// Sorted.
    earlier: Vec<Exact>,
}

impl Releases {
    pub fn before(goal: &Exact, mut all: Vec<Release>) -> Self {
        all.retain(|release| release.version < *goal);
        all.sort_by(|a, b| b.version.cmp(&a.version));
        let earlier: Vec<Exact> = all
            .iter()
            .rev()
            .map(|release| release.version.clone())
            .collect();
        all.dedup_by(|older, newer| older.commit == newer.commit || older.version == newer.version);

        // A candidate says little of a final release, unless there has been nothing else.
        let has_stable = earlier.iter().any(Exact::is_stable);
        let mut lines: Vec<Line> = all.iter().map(|release| release.version.line()).collect();
        lines.dedup();
        lines.truncate(RECENT_LINES);
        let (mut latest, mut alike, mut is_before_last_minor) = (0, 0, false);
        all.retain(|release| {
            let is_usual = release.version.is_stable() || !has_stable;
            let is_alike =
                kind(&release.version) == kind(goal) && lines.contains(&release.version.line());
            // A third release tells a place that was forgotten once from one that was given up.
            // The patch before the last minor release tells one that only minor releases move.
            let is_wanted = (is_usual && (latest <= SAMPLED || is_before_last_minor))
                || (is_alike && alike < SAMPLED);
            if is_usual {
                is_before_last_minor = is_alike && alike == 0 && kind(goal) == Kind::Minor;
            }
            latest += usize::from(is_usual);
            alike += usize::from(is_alike);
            is_wanted
        });
        Self {
            goal: goal.clone(),
            sampled: all,
            earlier,
        }
    }

    /// The final release before `version`.
    pub fn previous(&self, version: &Exact) -> Option<&Exact> {
        self.earlier
            .iter()
            .rfind(|other| other.is_stable() && *other < version)
    }

    /// The last release or candidate before the goal.
    pub fn last(&self) -> Option<&Exact> {
        self.earlier.last()
    }

    pub(super) fn has(&self, version: &Exact) -> bool {
        self.earlier.binary_search(version).is_ok()
    }

    pub(super) fn is_like_the_goal(&self, version: &Exact) -> bool {
        kind(version) == kind(&self.goal)
    }

    /// The versions that a text may name with a suffix that only this project uses, such as `-b7`.
    pub(super) fn unusual(&self) -> Vec<&str> {
        let recent = self
            .sampled
            .iter()
            .map(|release| &release.version)
            .chain(self.last())
            .chain([&self.goal]);
        recent
            .map(Exact::as_str)
            .filter(|version| version.contains('-'))
            .collect()
    }
}

fn kind(version: &Exact) -> Kind {
    match version.version.patch {
        _ if !version.is_stable() => Kind::Candidate,
        0 => Kind::Minor,
        _ => Kind::Patch,
    }
}
