//! What the second pass changes in the result of the first.

use std::collections::{HashMap, HashSet};

use super::pin::{Build, Pin, Renaming, Scan, Supply, Use};
use crate::finding::Finding;
use crate::source::{Form, Spot, TreePath};

/// A chart that another depends on.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub name: String,
    /// The `Chart.yaml` that names it.
    pub of: TreePath,
}

/// Where a spot starts. Two readings of the same text agree on that, if not on where it ends.
#[derive(PartialEq, Eq, Hash)]
pub struct Position {
    path: TreePath,
    offset: usize,
}

impl Position {
    pub fn of(spot: &Spot) -> Self {
        Self {
            path: spot.path.clone(),
            offset: spot.start,
        }
    }
}

/// A set of spots, told apart by their [`Position`].
#[derive(Default)]
pub struct Positions(HashSet<Position>);

impl Positions {
    pub fn insert(&mut self, spot: &Spot) {
        self.0.insert(Position::of(spot));
    }

    pub fn contains(&self, spot: &Spot) -> bool {
        !self.0.is_empty() && self.0.contains(&Position::of(spot))
    }

    fn has_subject_of(&self, found: &Pin) -> bool {
        found
            .subject
            .as_ref()
            .is_some_and(|subject| self.contains(subject))
    }
}

/// Changes to the first pass. They are gathered first, so no chart or kustomization sees another's.
#[derive(Default)]
pub struct Changes {
    pub added: Vec<Pin>,
    /// The subjects of the first pass's pins that a better reading takes the place of.
    pub removed: Positions,
    /// The subjects of the pins that a kustomization selects by name.
    pub selected: Positions,
    /// The subjects of stand-in names that an overlay elsewhere replaces.
    pub replaced: Positions,
    /// The subjects of the images that the kustomization in their own folder replaces.
    pub overridden: Positions,
    /// The pieces of references that a selector spells out with their tag.
    pub selected_by_tag: Positions,
    /// The kustomizations that deploy an image of their base, by where its last piece is written.
    pub deployed: Vec<(Position, Use)>,
    pub findings: Vec<Finding>,
    pub builds: Vec<Build>,
    /// Files that no tool reads, so that nothing in them is pulled.
    pub unused_files: HashSet<TreePath>,
    /// What a chart makes of other names in those parts of its files that no template prints.
    pub renamings: HashMap<TreePath, Renaming>,
    pub unread_dependencies: Vec<Dependency>,
}

impl Changes {
    pub fn merge(mut self, other: Self) -> Self {
        self.added.extend(other.added);
        self.removed.0.extend(other.removed.0);
        self.selected.0.extend(other.selected.0);
        self.replaced.0.extend(other.replaced.0);
        self.overridden.0.extend(other.overridden.0);
        self.selected_by_tag.0.extend(other.selected_by_tag.0);
        self.deployed.extend(other.deployed);
        self.findings.extend(other.findings);
        self.builds.extend(other.builds);
        self.unused_files.extend(other.unused_files);
        self.renamings.extend(other.renamings);
        self.unread_dependencies.extend(other.unread_dependencies);
        self
    }

    /// Adds nothing that lies outside the `scanned` files, which are sorted. Returns what their
    /// templates take from there.
    pub fn apply(self, scan: &mut Scan, scanned: &[TreePath]) -> Vec<Pin> {
        let is_scanned = |file: &TreePath| scanned.binary_search(file).is_ok();
        let mut inherited = Vec::new();
        scan.pins.retain(|found| {
            !self.removed.has_subject_of(found) && !self.unused_files.contains(&found.place.path)
        });
        for found in &mut scan.pins {
            if self.overridden.has_subject_of(found) {
                found.supply = Some(Supply::Overridden);
            }
            if let Some(renaming) = self.renamings.get(&found.place.path) {
                found.renaming = *renaming;
            }
        }
        for found in self.added {
            if is_scanned(&found.place.path)
                || found
                    .app_version()
                    .is_some_and(|place| is_scanned(&place.path))
            {
                scan.pins.push(found);
            } else if is_shown_by_templates(&found.place.path, scanned) {
                inherited.push(found);
            }
        }
        let mut deployed: HashMap<Position, Vec<Use>> = HashMap::new();
        for (position, used) in self.deployed {
            deployed.entry(position).or_default().push(used);
        }
        for found in scan.pins.iter_mut().filter(|_| !deployed.is_empty()) {
            let last = found.spelling.spots().last().map(Position::of);
            if let Some(uses) = last.and_then(|last| deployed.get(&last)) {
                found.add_uses(uses.iter().cloned());
            }
        }
        scan.builds.extend(self.builds);
        for found in &mut scan.pins {
            found.is_selected = self.selected.has_subject_of(found);
            if found.supply.is_none() && self.replaced.has_subject_of(found) {
                found.supply = Some(Supply::Replaced);
            }
            // With any other tag, the selector would no longer match.
            if found
                .spelling
                .spots()
                .any(|spot| self.selected_by_tag.contains(spot))
            {
                found.spelling = std::mem::take(&mut found.spelling).with_form(Form::Fixed);
            }
        }
        let is_shown = |one: &Finding| one.place.as_ref().is_some_and(|at| is_scanned(&at.path));
        scan.findings
            .extend(self.findings.into_iter().filter(is_shown));
        inherited
    }
}

/// Whether `file` holds the defaults of a chart of whose templates some are `scanned`.
fn is_shown_by_templates(file: &TreePath, scanned: &[TreePath]) -> bool {
    file.name() == "values.yaml"
        && file
            .folder()
            .join("templates")
            .files_among(scanned)
            .next()
            .is_some()
}
