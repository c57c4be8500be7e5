//! Files that the project's releases have stopped updating.

use std::collections::{BTreeMap, BTreeSet};

use super::{Guess, Live, path_pattern};
use crate::config::Policy;
use crate::extract::versions::whole;
use crate::image::Exact;
use crate::source::TreePath;

/// One release may forget a file. After this many, the project does not keep it current.
const MISSED_RELEASES: usize = 2;

/// The files whose own images are all several releases and a line behind `current`, which the other
/// files name. A jump over so many versions is for a person to make.
pub fn left_behind(
    own: &[Live],
    current: &Exact,
    tagged: &BTreeSet<Exact>,
    policy: &Policy,
    read: impl Fn(&TreePath) -> Option<String>,
) -> Vec<Guess<String>> {
    let mut named: BTreeMap<&TreePath, Vec<Option<Exact>>> = BTreeMap::new();
    for live in own {
        if !policy
            .components()
            .iter()
            .any(|component| component.keeps_tag(live.tag()))
        {
            named
                .entry(&live.path)
                .or_default()
                .push(Exact::parse(live.tag()));
        }
    }
    let mut files = Vec::new();
    for (path, versions) in named {
        let exact: Option<Vec<Exact>> = versions.into_iter().collect();
        let Some(newest) = exact.into_iter().flatten().max() else {
            continue;
        };
        let missed = tagged
            .range(..=current)
            .filter(|version| version.is_stable() && **version > newest)
            .count();
        if missed < MISSED_RELEASES || newest.line() == current.line() {
            continue;
        }
        // Its links or labels may still follow.
        let names_current = |text: String| whole(&text, current.as_str()).next().is_some();
        if !read(path).is_some_and(names_current) {
            files.push(Guess::new(
                path_pattern(path),
                format!("still {newest}, {missed} releases on"),
            ));
        }
    }
    files
}
