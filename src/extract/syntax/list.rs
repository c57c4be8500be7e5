//! A list with a reference on each line, as projects publish for mirroring.

use super::variables;
use crate::extract::candidate::Candidate;
use crate::extract::heuristics::shape;
use crate::extract::sink::Sink;
use crate::source::Traced;

/// Every line must be one, or else it is a list of hosts, packages or paths.
pub fn is_list(text: &str) -> bool {
    let (mut tagged, mut bare) = (0, 0);
    for entry in entries(text) {
        if shape::is_plausible_with_tag(entry) {
            tagged += 1;
        } else if !variables::is_present(entry) && shape::is_plausible(entry) {
            bare += 1;
        } else {
            return false;
        }
    }
    tagged > bare && entries(text).any(shape::is_unmistakable)
}

pub fn scan(text: &Traced, sink: &mut Sink) {
    for entry in entries(text.as_str()) {
        sink.add(Candidate::certain(&text.part(entry)));
    }
}

fn entries(text: &str) -> impl Iterator<Item = &str> {
    let without_comments = text.lines().filter_map(|line| line.split('#').next());
    without_comments
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}
