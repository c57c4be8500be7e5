//! What `rewrite` and `release` read beside the references, so that a repair does no harm.

use std::collections::BTreeSet;

use super::Context;
use super::charts::Charts;
use super::scanner::{Scanned, Scanner};
use super::search;
use crate::config::Policy;
use crate::extract::dependants::{Dependants, spellings};
use crate::extract::{ChartMiss, FileKind, Pin, Renaming, Resolution, Role};
use crate::finding::Finding;
use crate::judge;
use crate::plan::Snapshot;
use crate::plan::check::charts::of_miss;
use crate::plan::rewrite::{Change, merged_edits, repair_notes};
use crate::plan::successor::{Abandoned, may_be_repaired};
use crate::source::{Document, Store, TreePath};
use crate::text::truncated;

const MAX_LIST_CHARS: usize = 400;

pub const NO_OWN_IMAGE: &str = "there is no own image, so only images that have moved were looked at; \
    pass --image, or run `tagbuoy init`, to name yours";

/// One tree that has been scanned.
pub struct Repairs<'a> {
    pub context: Context<'a>,
    pub scanner: &'a Scanner,
    pub store: &'a dyn Store,
    pub paths: &'a [TreePath],
}

/// A live pin that has a successor.
struct Repairable {
    index: usize,
    /// Its repository's shortest spelling.
    name: String,
    awaits_chart: bool,
}

impl Repairs<'_> {
    /// Tells each of `pins` that has a successor what else depends on its name.
    ///
    /// `rescan` reads the same tree again, and is called only if a chart must be fetched for that.
    /// Returns a finding for each such chart that gave no answer.
    pub async fn prepare(
        &self,
        pins: &mut [Pin],
        snapshot: &mut Snapshot,
        rescan: impl FnOnce(&Scanner) -> Scanned,
    ) -> Vec<Finding> {
        let Context {
            policy, fetcher, ..
        } = self.context;
        let repairable = fetcher
            .settle(snapshot, |snapshot| repairable(pins, policy, snapshot))
            .await;
        let names: BTreeSet<&str> = repairable.iter().map(|one| one.name.as_str()).collect();
        let mut documents = self.holding(&names);
        documents.retain(Dependants::may_be_in);
        for name in names {
            let dependants = Dependants::of(name, &documents);
            for one in repairable.iter().filter(|one| one.name == name) {
                pins[one.index].is_selected |= dependants.need(&pins[one.index]);
            }
        }
        if !repairable.iter().any(|one| one.awaits_chart) {
            return Vec::new();
        }

        let charts = Charts::new(fetcher.client.settings().clone());
        let rendered = rescan(&self.scanner.clone().fetching(charts, policy)).pins;
        let mut findings = Vec::new();
        for one in repairable.iter().filter(|one| one.awaits_chart) {
            let pin = &mut pins[one.index];
            let of_uses = rendered.iter().filter_map(|used| renaming_in(used, pin));
            pin.renaming = of_uses.max().unwrap_or(pin.renaming);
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

    /// What happened to each vendor's images, and where a repaired reference is still spelled the old way.
    pub fn notes(&self, changes: &[Change]) -> Vec<String> {
        let repairs = || changes.iter().filter(|change| change.is_repair());
        let old: BTreeSet<&str> = repairs()
            .map(|change| change.from.trim_start_matches("docker.io/"))
            .filter(|text| text.contains(':'))
            .collect();
        let edits = merged_edits(repairs());
        let mut places = Vec::new();
        for document in self.holding(&old) {
            let (path, text) = (&document.path, document.text.as_str());
            let edited: BTreeSet<usize> = edits
                .iter()
                .filter(|edit| edit.spot.path == *path)
                .map(|edit| document.line_of(edit.spot.start))
                .collect();
            let spans = old.iter().flat_map(|name| spellings(text, name));
            let first = spans
                .map(|span| document.line_of(span.start))
                .filter(|line| !edited.contains(line))
                .min();
            if let Some(line) =
                first.filter(|_| !matches!(FileKind::of(path, text).role, Role::Record(_)))
            {
                places.push(format!("{}:{line}", self.context.checkout.shown(path)));
            }
        }
        let mut notes = repair_notes(changes);
        if !places.is_empty() {
            notes.push(format!(
                "an old name is still in {}; see whether it should follow",
                truncated(&places.join(", "), MAX_LIST_CHARS)
            ));
        }
        notes
    }

    /// The scanned files that hold any of `words`.
    fn holding(&self, words: &BTreeSet<&str>) -> Vec<Document> {
        search::documents(self.store, self.paths, words, &BTreeSet::new())
    }
}

fn repairable(pins: &[Pin], policy: &Policy, snapshot: &Snapshot) -> Vec<Repairable> {
    let of_pin = |(index, pin): (usize, &Pin)| {
        let image = pin.image().filter(|image| may_be_repaired(image, policy))?;
        let verdict = judge::one(pin, policy);
        if !verdict.is_live() || verdict.spared_by().is_some() {
            return None;
        }
        let abandoned = Abandoned::of(image, pin.kind, policy, snapshot)?;
        let obstacle = abandoned.write_obstacle(pin, &abandoned.successor.as_ref().ok()?.image);
        let is_unread = matches!(pin.renaming, Renaming::Unknown | Renaming::WithinHost);
        Some(Repairable {
            index,
            name: image.repository.familiar().to_owned(),
            awaits_chart: is_unread && obstacle.is_some(),
        })
    };
    pins.iter().enumerate().filter_map(of_pin).collect()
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
