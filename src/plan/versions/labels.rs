//! The version labels of the project's own Kubernetes objects.

use std::collections::HashSet;
use std::ops::Range;

use super::mapping::{self, Entry};
use super::mention::{Mention, key_ending};
use super::{Pulled, Whose};
use crate::source::lines;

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
    span: Range<usize>,
    /// Its `app.kubernetes.io/name`, or failing that its `part-of` or `app`.
    name: Option<&'a str>,
    chart: Option<&'a str>,
    pulls: Option<Whose>,
}

impl<'a> Objects<'a> {
    /// `pulled` are the file's references, in order.
    pub fn read(text: &'a str, pulled: &[Pulled]) -> Self {
        let objects: Vec<Object> = mapping::objects(text)
            .into_iter()
            .map(|span| Object::read(text, span, pulled))
            .collect();
        let own = objects
            .iter()
            .filter(|object| object.pulls == Some(Whose::Own));
        Self {
            own_names: own.filter_map(|object| object.name).collect(),
            pulls_own: pulled.iter().any(|reference| reference.whose == Whose::Own),
            objects,
        }
    }

    /// Whether the object at `offset` is the project's. `is_own_name` knows its charts and images,
    /// and `is_part` the names that start with its own, which count where nothing is pulled.
    pub fn is_own(
        &self,
        offset: usize,
        is_own_name: impl Fn(&str) -> bool,
        is_part: impl Fn(&str) -> bool,
    ) -> bool {
        let at = self
            .objects
            .partition_point(|object| object.span.end <= offset);
        let Some(object) = self.objects.get(at) else {
            return false;
        };
        let is_named_as_own = |name: &str| self.own_names.contains(name) || is_own_name(name);
        match (object.pulls, object.chart, object.name) {
            (Some(Whose::Own | Whose::OwnArtifact), _, _) => true,
            (Some(Whose::OwnIgnored), _, _) => false,
            (_, Some(chart), _) => is_named_as_own(chart),
            (None, None, Some(name)) => is_named_as_own(name) || is_part(name),
            (Some(Whose::Other), None, Some(name)) => is_named_as_own(name),
            (Some(Whose::Other), None, None) => false,
            (None, None, None) => self.pulls_own,
        }
    }
}

impl<'a> Object<'a> {
    fn read(text: &'a str, span: Range<usize>, pulled: &[Pulled]) -> Self {
        let entries: Vec<Entry> = lines(&text[span.clone()])
            .filter_map(|(_, line)| Entry::on(line))
            .collect();
        let value = |key: &str| {
            let entry = entries
                .iter()
                .find(|entry| entry.key == key && !entry.value.is_empty());
            entry.map(|entry| entry.value)
        };
        let first = pulled.partition_point(|reference| reference.span.start < span.start);
        let inside = pulled[first..]
            .iter()
            .take_while(|reference| reference.span.start < span.end);
        Self {
            name: value("app.kubernetes.io/name")
                .or(value("app.kubernetes.io/part-of"))
                .or(value("app")),
            chart: value(CHART_LABEL).and_then(chart_name),
            pulls: inside.map(|reference| reference.whose).max(),
            span,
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
pub fn is_version_label(mention: &Mention) -> bool {
    if mention.key() == Some(VERSION_LABEL) {
        return true;
    }
    let before = mention.before();
    let is_item = before
        .trim_end_matches([' ', '"', '\''])
        .ends_with(['[', '-']);
    let is_near = |text: &str| {
        let mut near = [before].into_iter().chain(mention.lines_above().take(3));
        near.any(|line| line.contains(text))
    };
    is_item && is_near("values:") && is_near(&format!("key: {VERSION_LABEL}"))
}

/// The chart that `mention` is the version of, in a `helm.sh/chart` label.
pub fn labelled_chart<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    let name = mention.word_before();
    let key = key_ending(mention.before().strip_suffix(name)?)?;
    if key != CHART_LABEL {
        return None;
    }
    name.strip_suffix('-')
}
