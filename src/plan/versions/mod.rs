//! What else names a release, and so moves when the own images do: charts, links, labels, and the
//! files that `version-files` lists.

pub mod charts;
mod confirm;
mod dependency;
mod downloads;
mod file;
mod labels;
mod links;
mod mapping;
pub mod mention;
mod old;
pub mod past;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

pub use charts::Chart;
pub use confirm::unconfirmed;
pub use links::Homes;
pub use old::{Doubt, Named};

use super::Goal;
use super::rewrite::{Change, Left, Request, SkipReason};
use super::treatment::why_ignored;
use crate::config::{Component, Policy};
use crate::extract::Artifact;
use crate::image::{is_development, without_v};
use crate::source::{Document, Place, TreePath};
use file::File;

/// One version that gives way to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bump {
    /// A release, a candidate or a development tag, without its `v`.
    pub old: String,
    pub new: Goal,
    pub reach: Reach,
    /// The name of the component whose version it is. With none, it is that of every one in the run.
    pub component: Option<String>,
}

/// How sure it is that a mention of a [`Bump`]'s old version means the current one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Certain,
    /// A listed file follows it only if it names no surer version, and not the new one either. It
    /// may well say "upgrade from OLD to NEW".
    Likely,
    /// An image moves in this file, so its `git checkout` or its chart's version goes along.
    Within(TreePath),
}

impl Bump {
    pub fn new(old: &str, new: &Goal, reach: Reach) -> Self {
        Self {
            old: without_v(old).to_owned(),
            new: new.clone(),
            reach,
            component: None,
        }
    }

    pub fn of(self, component: &str) -> Self {
        Self {
            component: Some(component.to_owned()),
            ..self
        }
    }

    pub fn concerns(&self, component: &Component) -> bool {
        self.component
            .as_ref()
            .is_none_or(|name| *name == component.name)
    }

    pub fn is_of_development(&self) -> bool {
        is_development(&self.old)
    }

    pub fn is_everywhere(&self) -> bool {
        !matches!(self.reach, Reach::Within(_))
    }
}

/// What the project is known by, apart from its images.
#[derive(Default)]
pub struct Identity {
    pub homes: Homes,
    /// Its own charts.
    pub charts: Vec<Chart>,
    /// The names of the other charts in its tree.
    pub other_charts: Vec<String>,
}

impl Identity {
    fn chart_at(&self, file: &TreePath) -> Option<&Chart> {
        self.charts.iter().find(|chart| chart.file == *file)
    }

    /// Whether `name` is that of an own chart, of an own image or of the repository.
    fn is_own_name(&self, name: &str, policy: &Policy) -> bool {
        if self.charts.iter().any(|chart| chart.name == name) {
            return true;
        }
        let images = policy.images().map(|image| image.repository.last_segment());
        let mut names = self.homes.names().chain(images);
        names.any(|own| own == name) && self.other_charts.iter().all(|other| other != name)
    }

    /// Whether the chart repository at `url` may be the project's. Such a one has a name of
    /// the project, its owner or its images in it, as `acme.github.io/charts` does.
    fn is_own_source(&self, url: &str, policy: &Policy) -> bool {
        // Nobody installs from a stranger's staging repository or private host.
        if ["staging", ".svc", ".internal", ".local"]
            .iter()
            .any(|word| url.contains(word))
        {
            return true;
        }
        let mut words: Vec<&str> = self.homes.names().chain(self.homes.owners()).collect();
        for image in policy.images() {
            words.extend(image.repository.path().split('/'));
        }
        let letters = |text: &str| text.to_ascii_lowercase().replace(['-', '_', '.'], "");
        let url = letters(url);
        words.iter().any(|word| url.contains(&letters(word)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Whose {
    Other,
    /// A chart, or a bundle of manifests, that is named after the project and may have its version.
    OwnArtifact,
    /// An own image that a comment or the config holds where it is.
    OwnIgnored,
    Own,
}

/// A piece of an image reference.
struct Pulled {
    span: Range<usize>,
    whose: Whose,
}

#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    pub left: Vec<Left>,
    pub notes: Vec<String>,
}

impl Plan {
    /// Adds another component's plan. A mention that the two would move differently stays.
    pub fn merge(&mut self, other: Self) {
        let mut moved: BTreeMap<Place, Change> = BTreeMap::new();
        for change in self.changes.drain(..).chain(other.changes) {
            if let Some(known) = moved.insert(change.place.clone(), change.clone())
                && known.to != change.to
            {
                moved.remove(&change.place);
                self.left.push(Left {
                    place: change.place,
                    text: change.from,
                    reason: SkipReason::SharedNumber,
                });
            }
        }
        self.left.extend(other.left);
        self.left.retain(|left| !moved.contains_key(&left.place));
        self.changes = moved.into_values().collect();
        self.notes.extend(other.notes);
    }
}

/// `documents` are the files that hold an old version, and `moved` the changes to the images.
pub fn plan(
    request: &Request,
    bumps: &[Bump],
    moved: &[Change],
    documents: &[Document],
    identity: &Identity,
    policy: &Policy,
) -> Plan {
    let pulled = pulled_by_file(request, identity, policy);
    let mut plan = Plan::default();
    for document in documents
        .iter()
        .filter(|document| request.selects(&document.path))
    {
        let file = File::new(document, request, &pulled, moved, identity, policy);
        file.plan(bumps, &mut plan);
    }
    let is_pending = moved.iter().any(|change| change.is_pending);
    for change in &mut plan.changes {
        change.is_pending = is_pending;
    }
    plan.notes = chart_notes(moved, &plan.changes, identity);
    plan
}

fn pulled_by_file<'a>(
    request: &Request<'a>,
    identity: &Identity,
    policy: &Policy,
) -> HashMap<&'a TreePath, Vec<Pulled>> {
    let mut by_file: HashMap<&TreePath, Vec<Pulled>> = HashMap::new();
    for found in &request.inventory.occurrences {
        let Some(image) = found.image() else { continue };
        let is_ours = policy.is_ours(&image.repository);
        let whose = if is_ours && why_ignored(found, policy).is_some() {
            Whose::OwnIgnored
        } else if is_ours {
            Whose::Own
        } else if found.artifact == Artifact::Image {
            Whose::Other
        } else if identity.is_own_name(image.repository.last_segment(), policy) {
            Whose::OwnArtifact
        } else {
            Whose::Other
        };
        for spot in found.spelling.spots() {
            let span = spot.range();
            by_file
                .entry(&spot.path)
                .or_default()
                .push(Pulled { span, whose });
        }
    }
    for pieces in by_file.values_mut() {
        pieces.sort_by_key(|piece| piece.span.start);
    }
    by_file
}

/// What a person still has to do for the charts that changed.
fn chart_notes(moved: &[Change], followed: &[Change], identity: &Identity) -> Vec<String> {
    let mut notes = Vec::new();
    for chart in &identity.charts {
        let folder = chart.file.folder();
        let keys: Vec<&str> = followed
            .iter()
            .filter(|change| change.place.path == chart.file)
            .map(|change| &*change.place.excerpt)
            .collect();
        let mut edits = moved.iter().flat_map(|change| &change.edits);
        let has_changed = !keys.is_empty() || edits.any(|edit| edit.spot.path.is_within(&folder));
        let is_bumped = keys.iter().any(|line| line.starts_with("version"));
        let is_placeholder =
            chart.version.is_empty() || without_v(&chart.version).starts_with("0.0.0");
        if has_changed && !is_bumped && !is_placeholder {
            notes.push(format!(
                "{} keeps its version {}, which may need a bump",
                chart.file, chart.version
            ));
        }
        if chart.is_locked && keys.iter().any(|line| line.starts_with([' ', '-'])) {
            notes.push(format!(
                "a dependency changed in {}, so run `helm dependency update` there",
                chart.file
            ));
        }
    }
    notes
}
