//! The pins that move because the images do: followers, charts, links, labels, and listed or marked versions.

use std::collections::{BTreeMap, BTreeSet};

use super::bump::{Bump, Confidence};
use super::change::{Basis, Change, Left, Subject, merged_edits};
use super::request::{Plan, Request};
use super::selectors::{self, Decision};
use super::skip::SkipReason;
use crate::config::Component;
use crate::extract::versions::{self, Piece, Relation, Sought};
use crate::extract::{Course, Mention, Pin, Role, Setting};
use crate::history::History;
use crate::judge::{Evidence, Verdict};
use crate::plan::{Mentions, Snapshot};
use crate::source::{Document, Edit, Place, Spot};

/// The pins, outside references, that one component's release may move.
pub struct Followers<'a> {
    /// In the order of their files.
    all: Vec<Follower>,
    pub mentions: Mentions<'a>,
}

struct Follower {
    pin: Pin,
    verdict: Verdict,
    /// What it would become.
    edit: Edit,
    /// Whether the version that it names is the one meant by whatever says that it follows.
    is_meant: bool,
    /// Its version gives way only in this file, where an image moves.
    is_local: bool,
}

impl<'a> Followers<'a> {
    /// `documents` hold the old versions of `plan`, or a follower.
    pub fn read(
        documents: &[Document],
        request: &Request,
        plan: &Plan,
        component: &Component,
        mentions: Mentions<'a>,
        history: Option<&History>,
    ) -> Self {
        // While an image is held back, so is everything that follows it.
        let is_release = request.preparation.is_some() && !plan.is_blocked;
        let mut all = Vec::new();
        for document in documents {
            let is_here = |bump: &&Bump| {
                bump.is_everywhere() || bump.confidence == Confidence::Within(document.path.clone())
            };
            let bumps: Vec<&Bump> = plan
                .bumps
                .iter()
                .filter(|bump| bump.concerns(component))
                .filter(is_here)
                .collect();
            let sought: Vec<Sought> = bumps
                .iter()
                .map(|bump| Sought {
                    old: &bump.old,
                    new: &bump.new.version,
                })
                .collect();
            let surest = surest(document, &bumps);
            for (pin, verdict) in mentions.read(document, &sought, history, is_release) {
                let Some(mention) = pin.mention() else {
                    continue;
                };
                let number = &document.text.as_str()[mention.number.range()];
                let bump = bumps.iter().copied().find(|bump| bump.old == number);
                let learned = history
                    .filter(|_| is_release)
                    .and_then(|history| learned_edit(&pin, mention, verdict, history));
                let is_meant = match (verdict.followed_by(), bump) {
                    (Some(Evidence::Predecessor), _) => learned.is_some(),
                    _ if learned.is_some() => true,
                    (Some(Evidence::VersionFilesKey), Some(bump)) => {
                        bump.is_of_development() || surest == Some(bump)
                    }
                    (_, bump) => bump.is_some_and(Bump::is_everywhere),
                };
                let has_strayed = is_release && verdict.followed_by() == Some(Evidence::Strayed);
                let is_local =
                    learned.is_none() && !has_strayed && !bump.is_some_and(Bump::is_everywhere);
                // One that has strayed is never meant by the release's own bump, which only serves to report it.
                let bump = bump.or(bumps.first().copied().filter(|_| has_strayed));
                if let Some(edit) = learned.or_else(|| Some(bumped(mention, bump?))) {
                    let edit = quoted(edit, mention);
                    all.push(Follower {
                        pin,
                        verdict,
                        edit,
                        is_meant,
                        is_local,
                    });
                }
            }
        }
        Self { all, mentions }
    }

    /// Whether the evidence has each of them move. `made` are the spots of the edits to references.
    fn decide(
        &self,
        made: &mut BTreeSet<Spot>,
        request: &Request,
        snapshot: &Snapshot,
    ) -> Vec<Decision> {
        let mut decisions = Vec::new();
        for follower in &self.all {
            let decision = follower
                .weigh(made)
                .and_then(|()| self.require_writable(follower, request, snapshot));
            if decision.is_ok() {
                made.insert(follower.edit.spot.clone());
            }
            decisions.push(decision);
        }
        selectors::reconcile(
            &self
                .all
                .iter()
                .map(|follower| &follower.pin)
                .collect::<Vec<_>>(),
            &mut decisions,
        );
        decisions
    }

    fn require_writable(
        &self,
        Follower { pin, edit, .. }: &Follower,
        request: &Request,
        snapshot: &Snapshot,
    ) -> Decision {
        if !request.selects(&pin.place.path) {
            return Err(SkipReason::TagElsewhere);
        }
        if pin.mention().is_some_and(|mention| mention.has_checksum) {
            return Err(SkipReason::Pinned);
        }
        if !request.may_edit(&pin.place.path) {
            return Err(SkipReason::Workflow);
        }
        // Only `--to` makes a reference name what the registry has not confirmed, and only the project's own.
        let is_confirmed = |reference: &Pin| {
            let text = reference.spelling.after(std::slice::from_ref(edit));
            text.parse()
                .is_ok_and(|image| snapshot.digest(&image).is_ok())
        };
        let mut reached = self
            .mentions
            .references
            .within(&pin.place.path, edit.spot.range());
        let is_released_here = |Piece { pin, relation, .. }: &Piece| {
            let is_own_name = pin.image().is_some_and(|image| {
                self.mentions
                    .identity
                    .is_own_name(image.repository.last_segment())
            });
            let is_deployed = matches!(pin.file.role, Role::Deploy | Role::Sample);
            request.preparation.is_some()
                && (*relation != Relation::Stranger || is_own_name || !is_deployed)
        };
        if !reached.all(|piece| is_released_here(piece) || is_confirmed(piece.pin)) {
            return Err(SkipReason::NotPushed);
        }
        Ok(())
    }
}

impl Follower {
    fn weigh(&self, made: &BTreeSet<Spot>) -> Decision {
        let unknown = Err(SkipReason::Held(Evidence::UnknownNumber));
        let Some(mention) = self.pin.mention() else {
            return unknown;
        };
        if self.is_meant && self.verdict.followed_by().is_some() {
            return Ok(());
        }
        match self.verdict.held_by() {
            // What a maintainer needs to hear of a constant or a Makefile is how to have it move.
            Some(Evidence::Script | Evidence::Source) => return unknown,
            Some(evidence) => return Err(SkipReason::Held(evidence)),
            None => {}
        }
        let goes_with_an_image = matches!(
            mention.setting,
            Setting::ChartVersion | Setting::AppVersion | Setting::Checkout | Setting::Download
        );
        let is_left_alone = mention
            .goes_with
            .as_ref()
            .is_some_and(|other| !is_edited(other, made));
        if is_left_alone || (self.is_local && !goes_with_an_image) {
            unknown
        } else {
            Ok(())
        }
    }
}

fn is_edited(spot: &Spot, made: &BTreeSet<Spot>) -> bool {
    let past_it = Spot {
        start: spot.end,
        ..spot.clone()
    };
    made.range(..past_it)
        .next_back()
        .is_some_and(|nearest| nearest.overlaps(spot))
}

/// The changes that go along with those of `plan`, for each of its components.
pub fn follow(
    components: &[Followers],
    request: &Request,
    plan: &Plan,
    snapshot: &Snapshot,
) -> Plan {
    let mut made = merged_edits(plan.changes.iter())
        .into_iter()
        .map(|edit| edit.spot)
        .collect();
    let is_pending = plan.changes.iter().any(|change| change.is_pending);
    let mut moved: BTreeMap<Place, Change> = BTreeMap::new();
    let mut followed = Plan::default();
    for followers in components {
        for (follower, decision) in followers
            .all
            .iter()
            .zip(followers.decide(&mut made, request, snapshot))
        {
            let Follower {
                pin, verdict, edit, ..
            } = follower;
            let change = Change {
                basis: Basis::of(*verdict),
                is_pending,
                ..version_change(pin, edit.clone())
            };
            match decision {
                _ if !request.selects(&pin.place.path)
                    || (change.to == change.from && edit.spot.start >= pin_start(pin)) => {}
                Err(_) if follower.is_local => {}
                Err(reason) => followed.left.push(Left::new(pin, reason)),
                // Two components had this version, and would move it differently.
                Ok(())
                    if moved
                        .get(&pin.place)
                        .is_some_and(|other| other.to != change.to) =>
                {
                    moved.remove(&pin.place);
                    followed.left.push(Left::new(pin, SkipReason::SharedNumber));
                }
                Ok(()) => drop(moved.insert(pin.place.clone(), change)),
            }
        }
    }
    followed
        .left
        .retain(|left| !moved.contains_key(&left.place));
    followed.changes = moved.into_values().collect();
    followed
}

fn pin_start(pin: &Pin) -> usize {
    pin.spelling.first_spot().map_or(0, |spot| spot.start)
}

/// The edit that the last releases made at this place.
fn learned_edit(pin: &Pin, mention: &Mention, verdict: Verdict, history: &History) -> Option<Edit> {
    let edit = history
        .at(&mention.number)
        .next()?
        .edit(&pin.place.path, &history.releases)?;
    // A predecessor that names the old version already may be a follower that is moved after each release.
    let has_caught_up =
        matches!(pin.details().course, Some(Course::Lagged(_))) && edit.text == pin.text();
    (verdict.followed_by().is_some() && !has_caught_up).then_some(edit)
}

/// The one release that a listed file follows: the surest that it names.
fn surest<'b>(document: &Document, bumps: &[&'b Bump]) -> Option<&'b Bump> {
    let names = |version: &str| {
        versions::whole(document.text.as_str(), version)
            .next()
            .is_some()
    };
    let mut releases = bumps
        .iter()
        .copied()
        .filter(|bump| bump.is_everywhere() && !bump.is_of_development());
    let bump = releases.find(|bump| names(&bump.old))?;
    (bump.confidence == Confidence::Certain || !names(bump.new.version.as_str())).then_some(bump)
}

pub(super) fn bumped(mention: &Mention, Bump { old, new, .. }: &Bump) -> Edit {
    // A tag such as `canary` has no `v` of its own to keep.
    let has_number = old.starts_with(|c: char| c.is_ascii_digit());
    Edit {
        spot: mention.number.clone(),
        text: if has_number {
            new.version.to_string()
        } else {
            new.to_string()
        },
        quote: None,
    }
}

fn quoted(edit: Edit, mention: &Mention) -> Edit {
    Edit {
        quote: mention.quote.filter(|_| edit.text.parse::<f64>().is_ok()),
        ..edit
    }
}

pub(super) fn version_change(pin: &Pin, edit: Edit) -> Change {
    Change {
        subject: Subject::Version(
            pin.mention()
                .map_or(Setting::Bare, |mention| mention.setting),
        ),
        ..Change::new(pin, vec![edit], None)
    }
}
