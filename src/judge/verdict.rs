//! The answers for one pin, each with the evidence that gave it.

use super::evidence::{Effect, Evidence, Leniency, Rank};
use crate::finding::{Finding, Rule};

/// Whether a pin is looked up, how severe a miss can be, and whether it may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    lookup: Evidence,
    severity: Evidence,
    motion: Evidence,
    following: Evidence,
}

impl Verdict {
    /// Each question goes to the highest rank that has an answer to it, and there to the first.
    pub(super) fn of(all: Vec<Evidence>) -> Self {
        let deciding = |answers: fn(&Effect) -> bool| {
            let answering = all
                .iter()
                .copied()
                .filter(|one| one.effects().iter().any(answers));
            answering
                .min_by_key(|one| one.rank())
                .unwrap_or(Evidence::Pulled)
        };
        let motion = deciding(|effect| matches!(effect, Effect::Move | Effect::Hold));
        let following = deciding(|effect| matches!(effect, Effect::Follow));
        let is_overruled =
            saying(motion, Effect::Hold).is_some() && motion.rank() < following.rank();
        Self {
            lookup: deciding(|effect| matches!(effect, Effect::LookUp | Effect::Spare)),
            // A fact may excuse a miss in a file whose role excuses more.
            severity: widest(&all, deciding(|effect| matches!(effect, Effect::Lower(_)))),
            motion,
            following: if is_overruled {
                Evidence::Pulled
            } else {
                following
            },
        }
    }

    /// Why it is not looked up, if it is not.
    pub fn spared_by(self) -> Option<Evidence> {
        saying(self.lookup, Effect::Spare)
    }

    /// Why a miss is no error, if it is not.
    pub fn lowered_by(self) -> Option<Evidence> {
        (leniency(self.severity) != Leniency::Nothing).then_some(self.severity)
    }

    /// Why it is not put on its branch's line, if it is not.
    pub fn held_by(self) -> Option<Evidence> {
        saying(self.motion, Effect::Hold)
    }

    /// Why it moves with the version that a release leaves, held or not.
    pub fn followed_by(self) -> Option<Evidence> {
        saying(self.following, Effect::Follow)
    }

    /// Whether it should be on its branch's line, and may be rewritten to it.
    pub fn is_live(self) -> bool {
        self.held_by().is_none()
    }

    /// Whether a marker or the config says that it is live.
    pub fn is_overruled_to_live(self) -> bool {
        self.is_live() && self.motion.rank() <= Rank::Config
    }

    /// Whether it is meant to stay as it is, so that advice to change it is of no use.
    pub fn is_past(self) -> bool {
        saying(self.motion, Effect::Past).is_some()
    }

    /// `finding`, no more severe than it can be here.
    pub fn lower(self, finding: Finding) -> Finding {
        let applies = match (leniency(self.severity), finding.rule) {
            (Leniency::Nothing, _) => false,
            (leniency, Rule::Unverified) => leniency == Leniency::Silence,
            (_, Rule::Denied | Rule::LoginRequired) => true,
            (leniency, Rule::Missing | Rule::Broken) => leniency != Leniency::Refusal,
            (leniency, _) => leniency == Leniency::Everything,
        };
        if applies {
            finding.excused(self.severity.text())
        } else {
            finding
        }
    }

    /// A line for each question: the answer, the evidence, and what would overrule that.
    pub fn explain(self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.spared_by().is_some() {
            lines.push(line(
                "not looked up",
                self.lookup,
                "a `tagbuoy: live` comment",
            ));
        } else {
            lines.push(line(
                "looked up",
                self.lookup,
                "`ignore-images` or a `tagbuoy: ignore` comment",
            ));
            lines.push(match leniency(self.severity) {
                Leniency::Nothing => line("a miss is an error", self.severity, "`lenient`"),
                Leniency::Refusal => line(
                    "a miss is an error, a refusal a warning",
                    self.severity,
                    "`strict`",
                ),
                _ => line("a miss is a warning", self.severity, "`strict`"),
            });
        }
        lines.push(match (self.held_by(), self.followed_by()) {
            (None, _) => line("may be rewritten", self.motion, "`history`"),
            (Some(_), Some(evidence)) => line("only the old version moves", evidence, "`history`"),
            (Some(evidence), None) if evidence.is_exception() => {
                line("not rewritten", evidence, "a `tagbuoy: live` comment")
            }
            (Some(evidence), None) => line("not rewritten", evidence, "`live`"),
        });
        lines
    }
}

fn line(answer: &str, evidence: Evidence, remedy: &str) -> String {
    let (rank, text) = (evidence.rank().as_str(), evidence.text());
    match evidence.rank() {
        Rank::Marker | Rank::Config => format!("{answer} [{rank}]: {text}"),
        Rank::Default => format!("{answer} [{rank}]; overruled by {remedy}"),
        _ => format!("{answer} [{rank}]: {text}; overruled by {remedy}"),
    }
}

fn saying(evidence: Evidence, effect: Effect) -> Option<Evidence> {
    evidence.effects().contains(&effect).then_some(evidence)
}

fn leniency(evidence: Evidence) -> Leniency {
    let lowered = evidence.effects().iter().find_map(|effect| match effect {
        Effect::Lower(leniency) => Some(*leniency),
        _ => None,
    });
    lowered.unwrap_or(Leniency::Nothing)
}

/// Evidence that agrees with a lenient `deciding` one, and covers every finding; or else that one.
fn widest(all: &[Evidence], deciding: Evidence) -> Evidence {
    let covers_all = |one: &Evidence| leniency(*one) == Leniency::Everything;
    match leniency(deciding) {
        Leniency::Refusal | Leniency::Miss => {
            all.iter().copied().find(covers_all).unwrap_or(deciding)
        }
        _ => deciding,
    }
}
