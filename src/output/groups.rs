//! One fault as one entry, however many places and branches have it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::finding::{Finding, Rule};
use crate::report::Report;
use crate::text::counted;

pub struct Group<'a> {
    /// The most severe one, which speaks for all.
    pub lead: &'a Finding,
    pub others: Vec<&'a Finding>,
}

/// The most severe last, and otherwise in the order of their places.
pub fn group<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut known = HashMap::new();
    for finding in findings {
        let at = *known
            .entry((finding.rule, subject(finding)))
            .or_insert(groups.len());
        match groups.get_mut(at) {
            None => groups.push(Group {
                lead: finding,
                others: Vec::new(),
            }),
            Some(group) if finding.severity > group.lead.severity => {
                group
                    .others
                    .push(std::mem::replace(&mut group.lead, finding));
            }
            Some(group) => group.others.push(finding),
        }
    }
    groups.sort_by_key(|group| (group.lead.severity, group.lead.excuse.is_none()));
    groups
}

fn subject(finding: &Finding) -> &str {
    match (finding.rule, &finding.image) {
        (Rule::WrongLine, Some(image)) => image,
        // A dead host gives each image its own message, for one cause.
        (Rule::Unverified, Some(image)) if finding.place.is_some() => finding
            .message
            .split_once(image.as_str())
            .map_or(&finding.message, |(_, cause)| cause),
        _ => &finding.message,
    }
}

impl Group<'_> {
    pub fn message(&self) -> String {
        let mut images: BTreeSet<_> = self.others.iter().map(|finding| &finding.image).collect();
        images.remove(&self.lead.image);
        match images.len() {
            0 => self.lead.message.clone(),
            count => format!(
                "{}; likewise {}",
                self.lead.message,
                counted(count, "other image")
            ),
        }
    }

    /// `a.yaml:3,9 on main, release-1.2` for each file that the others are in.
    pub fn other_places(&self, report: &Report) -> Vec<String> {
        let mut files: BTreeMap<&str, (BTreeSet<usize>, BTreeSet<&str>)> = BTreeMap::new();
        for finding in &self.others {
            let (path, line) = finding.location().unzip();
            let (lines, branches) = files.entry(path.unwrap_or_default()).or_default();
            lines.extend(line);
            branches.extend(finding.branch());
        }
        let mut by_branches: BTreeMap<Vec<&str>, Vec<String>> = BTreeMap::new();
        for (path, (lines, branches)) in files {
            let places = by_branches.entry(Vec::from_iter(branches)).or_default();
            let mut numbers: Vec<String> =
                lines.iter().take(MAX_LINES).map(usize::to_string).collect();
            if lines.len() > MAX_LINES {
                numbers.push("…".into());
            }
            if !path.is_empty() {
                places.push(format!("{}:{}", report.shown(path), numbers.join(",")));
            }
        }
        let mut all = Vec::new();
        for (branches, mut places) in by_branches {
            if !branches.is_empty() {
                let last = places.pop().unwrap_or_default();
                places.push(
                    format!("{last} on {}", branches.join(", "))
                        .trim_start()
                        .to_owned(),
                );
            }
            all.append(&mut places);
        }
        all
    }
}

/// How many lines of one file are named.
const MAX_LINES: usize = 6;

/// The first `most` of `items`, and how many more there are.
pub fn shortened(mut items: Vec<String>, most: usize, noun: &str) -> Vec<String> {
    if items.len() > most + 1 {
        let hidden = items.split_off(most).len();
        items.push(format!("and {}", counted(hidden, noun)));
    }
    items
}
