//! What `rewrite` and `release` must know of a chart before they repair a name in its values.

use super::Context;
use super::charts::Charts;
use super::scanner::{Scanned, Scanner};
use crate::config::Policy;
use crate::extract::{ChartMiss, Pin, Renaming, Resolution};
use crate::finding::Finding;
use crate::judge;
use crate::plan::Snapshot;
use crate::plan::check::charts::of_miss;
use crate::plan::successor::{Abandoned, may_be_repaired};

pub const NO_OWN_IMAGE: &str = "there is no own image, so only images that have moved were looked at; \
    pass --image, or run `tagbuoy init`, to name yours";

/// Tells each of `pins` whose repair waits for a chart what that chart makes of another name.
///
/// `rescan` reads the same tree again, and is called only if there is such a pin. Returns a finding
/// for each of their charts that gave no answer.
pub async fn ask_charts(
    pins: &mut [Pin],
    context: Context<'_>,
    scanner: &Scanner,
    snapshot: &mut Snapshot,
    rescan: impl FnOnce(&Scanner) -> Scanned,
) -> Vec<Finding> {
    let Context {
        policy, fetcher, ..
    } = context;
    let waiting = fetcher
        .settle(snapshot, |snapshot| waiting(pins, policy, snapshot))
        .await;
    if waiting.is_empty() {
        return Vec::new();
    }
    let charts = Charts::new(fetcher.client.settings().clone());
    let rendered = rescan(&scanner.clone().fetching(charts, policy)).pins;
    let mut findings = Vec::new();
    for index in waiting {
        let pin = &mut pins[index];
        let of_uses = rendered
            .iter()
            .filter_map(|used| renaming_in(used, pin))
            .max();
        pin.renaming = of_uses.unwrap_or(pin.renaming);
        if pin.renaming != Renaming::Free {
            findings.extend(
                rendered
                    .iter()
                    .filter_map(|chart| unanswered_beside(pin, chart)),
            );
        }
    }
    findings
}

/// The indexes of the live pins that would be repaired if their chart were known to allow it.
fn waiting(pins: &[Pin], policy: &Policy, snapshot: &Snapshot) -> Vec<usize> {
    let waits = |pin: &Pin| {
        let image = pin.image().filter(|image| may_be_repaired(image, policy))?;
        judge::all(std::slice::from_ref(pin), policy)
            .pop()
            .filter(|verdict| verdict.is_live() && verdict.spared_by().is_none())?;
        let abandoned = Abandoned::of(image, pin.kind, policy, snapshot)?;
        abandoned.chart_obstacle(pin, &abandoned.successor.as_ref().ok()?.image)
    };
    let is_unread = |pin: &Pin| matches!(pin.renaming, Renaming::Unknown | Renaming::WithinHost);
    (0..pins.len())
        .filter(|index| is_unread(&pins[*index]) && waits(&pins[*index]).is_some())
        .collect()
}

/// What `used` shows of renaming `pin`, if it is rendered from that.
fn renaming_in(used: &Pin, pin: &Pin) -> Option<Renaming> {
    let subject = pin.subject.as_ref()?;
    used.spelling.spots().find(|spot| spot.overlaps(subject))?;
    let of_spelling = if used.text() == pin.text() {
        Renaming::Free
    } else if used.image() == pin.image() {
        Renaming::WithinHost
    } else {
        Renaming::Unknown
    };
    Some(used.renaming.max(of_spelling))
}

/// A chart is named in the file that has its values, or in the folder of that or of an overlay.
fn unanswered_beside(pin: &Pin, chart: &Pin) -> Option<Finding> {
    let Resolution::Chart(listing) = &chart.resolution else {
        return None;
    };
    let Some(Err(miss @ ChartMiss::Unanswered(_))) = &listing.answer else {
        return None;
    };
    let is_beside = pin.place.path.is_within(&chart.place.path.folder());
    is_beside.then(|| of_miss(&listing.request, miss).at(&chart.place))
}
