//! The pins that move because the images do: charts, links, labels, and listed or marked versions.

use std::collections::{BTreeMap, HashSet};

use super::bump::{Bump, Confidence};
use super::change::{Change, Left, Subject, merged_edits};
use super::request::{Plan, Request};
use super::skip::SkipReason;
use crate::config::{Component, Policy};
use crate::extract::versions::{self, Chart, Identity, References, Relation, Sought};
use crate::extract::{Mention, Pin, ReferenceKind, Setting};
use crate::image::without_v;
use crate::judge::{self, Evidence, Verdict};
use crate::plan::Snapshot;
use crate::source::{Document, Edit, Place, Spot, TreePath};

/// The pins, outside references, of the versions that one component leaves.
pub struct Followers<'a> {
    /// In the order of their files.
    all: Vec<Follower>,
    references: References<'a>,
    charts: Vec<Chart>,
}

struct Follower {
    pin: Pin,
    verdict: Verdict,
    bump: Bump,
    /// Its bump is the one that `version-files` means in this file.
    is_surest: bool,
}

impl<'a> Followers<'a> {
    /// `documents` hold the old versions of `plan`, and `policy` has only `component`.
    pub fn read(
        documents: &[Document],
        request: &Request<'a>,
        plan: &Plan,
        component: &Component,
        identity: Identity,
        policy: &Policy,
    ) -> Self {
        let pins = &request.inventory.pins;
        let verdicts = judge::all(pins, policy);
        let judged = || pins.iter().zip(verdicts.iter().copied());
        let references =
            References::new(judged().filter_map(|(pin, verdict)| {
                Some((pin, relation(pin, verdict, &identity, policy)?))
            }));
        // Where the own images are a list of releases, so is whatever stands beside them.
        let catalogues: HashSet<&TreePath> = judged()
            .filter(|(pin, verdict)| {
                matches!(
                    verdict.held_by(),
                    Some(Evidence::Catalogue | Evidence::SeveralInDoc)
                ) && pin
                    .image()
                    .is_some_and(|image| policy.own(&image.repository).is_some())
            })
            .map(|(pin, _)| &pin.place.path)
            .collect();

        let mut all = Vec::new();
        for document in documents
            .iter()
            .filter(|document| request.selects(&document.path))
        {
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
            let mut pins = versions::read(document, &sought, &identity, &references);
            for pin in pins
                .iter_mut()
                .filter(|pin| catalogues.contains(&pin.place.path))
            {
                pin.details_mut().is_in_catalogue = true;
            }
            let surest = surest(document, &bumps);
            for (verdict, pin) in judge::all(&pins, policy).into_iter().zip(pins) {
                let number = pin.text().trim_start_matches(['v', 'V']);
                if let Some(bump) = bumps
                    .iter()
                    .find(|bump| bump.old == number || bump.old == pin.text())
                {
                    let is_surest = bump.is_of_development() || surest == Some(*bump);
                    all.push(Follower {
                        pin,
                        verdict,
                        bump: (*bump).clone(),
                        is_surest,
                    });
                }
            }
        }
        Self {
            all,
            references,
            charts: identity.charts,
        }
    }

    /// Whether `follower` moves. `made` are the spots that are edited so far.
    fn decide(
        &self,
        follower: &Follower,
        mention: &Mention,
        made: &[Spot],
        request: &Request,
        snapshot: &Snapshot,
    ) -> Result<Change, SkipReason> {
        let Follower {
            pin,
            verdict,
            bump,
            is_surest,
        } = follower;
        let is_told = bump.is_everywhere()
            && verdict
                .followed_by()
                .is_some_and(|told| *is_surest || told == Evidence::VersionMarker);
        if !is_told {
            match verdict.held_by() {
                // What a maintainer needs to hear of a constant or a Makefile is how to have it move.
                Some(Evidence::Script | Evidence::Source) => {
                    return Err(SkipReason::Held(Evidence::UnknownNumber));
                }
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
                .is_some_and(|other| !made.iter().any(|spot| spot.overlaps(other)));
            if is_left_alone || !(bump.is_everywhere() || goes_with_an_image) {
                return Err(SkipReason::Held(Evidence::UnknownNumber));
            }
        }
        if mention.has_checksum {
            return Err(SkipReason::Pinned);
        }
        if !request.may_edit(&pin.place.path) {
            return Err(SkipReason::Workflow);
        }
        let change = change(pin, mention, bump);
        // Only `--to` makes a reference name what the registry has not confirmed.
        let is_confirmed = |reference: &Pin| {
            let text = reference.spelling.after(&change.edits);
            text.parse()
                .is_ok_and(|image| snapshot.digest(&image).is_ok())
        };
        let mut reached = self
            .references
            .within(&pin.place.path, mention.number.range());
        if request.preparation.is_none() && !reached.all(|piece| is_confirmed(piece.pin)) {
            return Err(SkipReason::NotPushed);
        }
        Ok(change)
    }
}

/// The changes that go along with those of `plan`, for each of its components.
pub fn follow(
    components: &[Followers],
    request: &Request,
    plan: &Plan,
    snapshot: &Snapshot,
) -> Plan {
    let edits = merged_edits(plan.changes.iter());
    let is_pending = plan.changes.iter().any(|change| change.is_pending);
    let mut moved: BTreeMap<Place, Change> = BTreeMap::new();
    let mut followed = Plan::default();
    for followers in components {
        let mut chart_edits = Vec::new();
        for in_file in followers
            .all
            .chunk_by(|a, b| a.pin.place.path == b.pin.place.path)
        {
            let path = &in_file[0].pin.place.path;
            let mut made: Vec<Spot> = edits
                .iter()
                .filter(|edit| edit.spot.path == *path)
                .map(|edit| edit.spot.clone())
                .collect();
            for follower in in_file {
                let Some(mention) = follower.pin.mention() else {
                    continue;
                };
                let change = match followers.decide(follower, mention, &made, request, snapshot) {
                    Ok(change) => Change {
                        is_pending,
                        ..change
                    },
                    Err(reason) => {
                        followed.left.extend(
                            follower
                                .bump
                                .is_everywhere()
                                .then(|| Left::new(&follower.pin, reason)),
                        );
                        continue;
                    }
                };
                made.push(mention.number.clone());
                chart_edits.push((path, mention.setting));
                // Two components had this version, and would move it differently.
                if moved
                    .insert(change.place.clone(), change.clone())
                    .is_some_and(|other| other.to != change.to)
                {
                    moved.remove(&change.place);
                    followed
                        .left
                        .push(Left::new(&follower.pin, SkipReason::SharedNumber));
                }
            }
        }
        for chart in &followers.charts {
            followed
                .notes
                .extend(chart_notes(chart, &edits, &chart_edits));
        }
    }
    followed
        .left
        .retain(|left| !moved.contains_key(&left.place));
    followed.changes = moved.into_values().collect();
    followed
}

/// What `pin` is to the project. `None` if it pulls nothing, and so says nothing of the version in it.
fn relation(pin: &Pin, verdict: Verdict, identity: &Identity, policy: &Policy) -> Option<Relation> {
    let name = &pin.image()?.repository;
    Some(match verdict.spared_by() {
        Some(Evidence::Built | Evidence::Overridden | Evidence::MadeUp) => return None,
        Some(_) if policy.is_ours(name) => Relation::IgnoredImage,
        None if policy.is_ours(name) => Relation::OwnImage,
        _ if pin.kind != ReferenceKind::Image && identity.is_own_name(name.last_segment()) => {
            Relation::OwnArtifact
        }
        _ => Relation::Stranger,
    })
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

fn change(pin: &Pin, mention: &Mention, Bump { old, new, .. }: &Bump) -> Change {
    // A tag such as `canary` has no `v` of its own to keep.
    let text = if old.starts_with(|c: char| c.is_ascii_digit()) {
        new.version.to_string()
    } else {
        new.to_string()
    };
    let edit = Edit {
        spot: mention.number.clone(),
        quote: mention.quote.filter(|_| text.parse::<f64>().is_ok()),
        text,
    };
    Change {
        subject: Subject::Version,
        ..Change::new(pin, vec![edit], None)
    }
}

/// What a person still has to do for a chart that changed. `followed` is what moved in each file.
fn chart_notes(chart: &Chart, edits: &[Edit], followed: &[(&TreePath, Setting)]) -> Vec<String> {
    let settings: Vec<Setting> = followed
        .iter()
        .filter(|(path, _)| **path == chart.file)
        .map(|(_, setting)| *setting)
        .collect();
    let folder = chart.file.folder();
    let has_changed =
        !settings.is_empty() || edits.iter().any(|edit| edit.spot.path.is_within(&folder));
    let is_placeholder = chart.version.is_empty() || without_v(&chart.version).starts_with("0.0.0");
    let mut notes = Vec::new();
    if has_changed && !settings.contains(&Setting::ChartVersion) && !is_placeholder {
        notes.push(format!(
            "{} keeps its version {}, which may need a bump",
            chart.file, chart.version
        ));
    }
    if chart.is_locked && settings.contains(&Setting::ChartPin) {
        notes.push(format!(
            "a dependency changed in {}, so run `helm dependency update` there",
            chart.file
        ));
    }
    notes
}
