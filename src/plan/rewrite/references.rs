//! The edits to one tree's references, planned together and confirmed with everything that they touch.

use super::bump::Bump;
use super::draft::Draft;
use super::planner::{self, Planner};
use super::request::{Plan, Request};
use super::skip::{Skip, SkipReason};
use crate::config::{Policy, Style};
use crate::extract::Pin;
use crate::extract::versions::whole;
use crate::image::without_v;
use crate::judge::{self, Verdict};
use crate::plan::Snapshot;
use crate::plan::catalog::Catalog;

pub fn plan(request: &Request, policy: &Policy, snapshot: &Snapshot) -> Plan {
    let planner = Planner {
        request,
        policy,
        catalog: Catalog::new(snapshot),
    };
    let pins = &request.inventory.pins;
    let verdicts = judge::all(pins, policy);
    let mut draft = Draft::new(request, &verdicts, policy, snapshot);

    let mut followers = Vec::new();
    for (found, verdict) in pins.iter().zip(verdicts.iter().copied()) {
        if !request.selects(&found.place.path) {
            continue;
        }
        match planner.change(found, verdict) {
            Err(Skip::Left(reason @ (SkipReason::Held(_) | SkipReason::UnknownSuffix)))
                if verdict.followed_by().is_some() =>
            {
                followers.push((found, verdict, reason));
            }
            outcome => draft.add(found, verdict, outcome),
        }
    }
    draft.settle();

    // These are not live, so they go only where the live ones go.
    let bumps = draft.bumps();
    for (found, verdict, reason) in followers {
        let prepared = request
            .preparation
            .filter(|_| found.followed_as().is_some())
            .map(|release| &release.goal);
        let outcome = match prepared.or(bump_of(found, &bumps, policy).map(|bump| &bump.new)) {
            Some(release) => planner.follow(found, release),
            None => Err(reason.into()),
        };
        draft.add(found, verdict, outcome);
    }
    draft.settle();
    let mut plan = draft.finish(bumps);
    plan.notes.extend(unpinned_note(request, &verdicts, policy));
    plan
}

fn unpinned_note(request: &Request, verdicts: &[Verdict], policy: &Policy) -> Option<String> {
    let mut treated = request.inventory.pins.iter().zip(verdicts);
    let (found, _) = treated.find(|(found, verdict)| {
        let own = found
            .image()
            .and_then(|image| policy.own(&image.repository));
        verdict.is_live()
            && request.selects(&found.place.path)
            && own.is_some_and(|own| own.style == Style::Digest)
            && planner::takes_no_digest(found)
    })?;
    Some(format!(
        "a tag whose variable also makes a name, a label or a URL gets no digest, as in {}; give the digest a setting of its own",
        found.place.path
    ))
}

fn bump_of<'a>(found: &Pin, bumps: &'a [Bump], policy: &Policy) -> Option<&'a Bump> {
    let image = found.image()?;
    let own = policy.own_or_promoted(&image.repository)?;
    let base = own
        .component
        .split_variant(image.tag.as_ref()?.as_str())
        .base;
    let mut shared = bumps
        .iter()
        .filter(|bump| bump.is_everywhere() && bump.concerns(own.component));
    let surest = shared.clone().find(|bump| !bump.is_of_development());
    shared.find(|bump| {
        (bump.old == without_v(base)
            || (found.followed_as().is_some() && whole(base, &bump.old).next().is_some()))
            && (bump.is_of_development() || Some(*bump) == surest)
    })
}
