//! The version labels of the project's own Kubernetes objects.

use std::collections::HashSet;

use super::identity::Identity;
use super::occurrence::{Occurrence, key_ending};
use super::references::{References, Relation};
use crate::extract::lex::entries::Entry;
use crate::source::TreePath;

const VERSION_LABEL: &str = "app.kubernetes.io/version";
const CHART_LABEL: &str = "helm.sh/chart";

/// The objects in one file.
pub struct Objects<'a> {
    objects: Vec<Object<'a>>,
    /// What the objects that pull an own image are called.
    own_names: HashSet<&'a str>,
    pulls_own: bool,
}

struct Object<'a> {
    end: usize,
    /// Its `app.kubernetes.io/name`, or failing that its `part-of` or `app`.
    name: Option<&'a str>,
    chart: Option<&'a str>,
    pulls: Option<Relation>,
}

impl<'a> Objects<'a> {
    /// `entries` are the lines of the file at `path`.
    pub fn read(entries: &[Entry<'a>], path: &TreePath, references: &References) -> Self {
        let read = |lines: &[Entry<'a>]| {
            let value = |key: &str| {
                let mut values = lines
                    .iter()
                    .filter(|entry| entry.key == key)
                    .map(Entry::scalar);
                values.find(|value| !value.is_empty())
            };
            let span = lines.first()?.line.start..lines.last()?.line.end;
            Some(Object {
                end: span.end,
                name: value("app.kubernetes.io/name")
                    .or(value("app.kubernetes.io/part-of"))
                    .or(value("app")),
                chart: value(CHART_LABEL).and_then(chart_name),
                pulls: references
                    .within(path, span)
                    .map(|piece| piece.relation)
                    .max(),
            })
        };
        let objects: Vec<Object> = entries
            .split(Entry::ends_document)
            .filter_map(read)
            .collect();
        let own = objects
            .iter()
            .filter(|object| object.pulls == Some(Relation::OwnImage));
        Self {
            own_names: own.clone().filter_map(|object| object.name).collect(),
            pulls_own: own.count() > 0,
            objects,
        }
    }

    /// Whether the object at `offset` is the project's.
    pub fn is_own(&self, offset: usize, identity: &Identity) -> bool {
        let Some(object) = self
            .objects
            .get(self.objects.partition_point(|object| object.end <= offset))
        else {
            return false;
        };
        let is_named_as_own =
            |name: &str| self.own_names.contains(name) || identity.is_own_name(name);
        // `app-webhook` counts only where nothing is pulled, since `app-cache` may run a stranger's image.
        let is_part = |name: &str| {
            identity
                .urls
                .names()
                .any(|own| name.starts_with(&format!("{own}-")))
        };
        match (object.pulls, object.chart, object.name) {
            (Some(Relation::OwnImage | Relation::OwnArtifact), _, _) => true,
            (Some(Relation::IgnoredImage), _, _) => false,
            (_, Some(chart), _) => is_named_as_own(chart),
            (None, None, Some(name)) => is_named_as_own(name) || is_part(name),
            (Some(Relation::Stranger), None, name) => name.is_some_and(is_named_as_own),
            (None, None, None) => self.pulls_own,
        }
    }
}

/// `app` in `app-1.2.1-rc1`.
fn chart_name(label: &str) -> Option<&str> {
    let starts_version = |rest: &str| {
        let rest = rest.trim_start_matches('v');
        rest.split_once('.')
            .is_some_and(|(major, _)| major.parse::<u32>().is_ok())
    };
    let (at, _) = label
        .match_indices('-')
        .find(|(at, _)| starts_version(&label[at + 1..]))?;
    Some(&label[..at])
}

/// The label, or one of the `values` with which an expression selects by it.
pub fn is_version_label(at: &Occurrence) -> bool {
    if at.key() == Some(VERSION_LABEL) {
        return true;
    }
    let before = at.before();
    let is_item = before
        .trim_end_matches([' ', '"', '\''])
        .ends_with(['[', '-']);
    let is_near = |text: &str| {
        let mut near = [before].into_iter().chain(at.lines_above().take(3));
        near.any(|line| line.contains(text))
    };
    is_item && is_near("values:") && is_near(&format!("key: {VERSION_LABEL}"))
}

/// The chart that `at` is the version of, in a `helm.sh/chart` label.
pub fn labelled_chart<'a>(at: &Occurrence<'a>) -> Option<&'a str> {
    let name = at.word_before();
    let key = key_ending(at.before().strip_suffix(name)?)?;
    if key != CHART_LABEL {
        return None;
    }
    name.strip_suffix('-')
}
