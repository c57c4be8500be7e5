//! Turning what a chart renders into occurrences.

use std::collections::{HashMap, HashSet};

use super::chart::Chart;
use super::render::Rendered;
use super::value::UNKNOWN;
use crate::extract::candidate::Candidate;
use crate::extract::link::{Changes, Library, key};
use crate::extract::schema::split;
use crate::extract::sink::Sink;
use crate::extract::syntax::loose;
use crate::extract::{Number, Occurrence, PullPolicy};
use crate::image::{Layout, Repository};
use crate::source::{Document, Spot, Traced, TreePath};

/// One render of a chart, compared with what one values file says when read alone.
pub struct Pass<'a> {
    pub chart: &'a Chart,
    pub library: &'a Library<'a>,
    pub values: Option<&'a Document>,
    pub is_overlay: bool,
}

impl Pass<'_> {
    pub fn run(&self, changes: &mut Changes) {
        let literal = self
            .values
            .map(|values| crate::extract::scan(values, self.library.own).occurrences)
            .unwrap_or_default();
        let mut blocks: HashMap<(TreePath, usize), &Occurrence> = HashMap::new();
        blocks.extend(
            literal
                .iter()
                .filter_map(|found| Some((key(found.subject.as_ref()?), found))),
        );
        let mut rendered_blocks = HashSet::new();
        let mut outputs = self.chart.render(self.values.filter(|_| self.is_overlay));
        outputs.sort_by_key(|output| output.is_optional);
        for Rendered {
            text,
            is_optional,
            is_of_subchart,
        } in outputs
        {
            for candidate in self.candidates(&text, self.is_overlay || is_of_subchart) {
                let block = candidate
                    .spelling
                    .spots()
                    .filter_map(|spot| blocks.get(&key(spot)).copied())
                    .last();
                let subject = block.and_then(|block| block.subject.as_ref()).map(key);
                if is_optional
                    && subject
                        .as_ref()
                        .is_some_and(|subject| rendered_blocks.contains(subject))
                {
                    continue;
                }
                let Some(found) = self.finish(candidate, block) else {
                    continue;
                };
                let is_resolved = found.image().is_some();
                // A literal block stands, unless the template shows that its repository is a mere part.
                let stands = block.map_or(is_optional, |block| {
                    !extends_name(found.text(), block.text())
                });
                if !is_resolved && (stands || (is_optional && !found.text().contains(UNKNOWN))) {
                    continue;
                }
                rendered_blocks.extend(subject.clone().filter(|_| !is_optional));
                changes.removed.extend(subject);
                changes.added.push(found);
            }
        }
    }

    /// With `only_changed`, those that this values file has a part in: another pass reports the rest.
    fn candidates(&self, text: &Traced, only_changed: bool) -> Vec<Candidate> {
        let mut sink = Sink::for_rendered(self.library.own);
        loose::scan(text, &mut sink);
        let mut all = sink.into_candidates();
        all.retain(|candidate| {
            !only_changed
                || candidate
                    .spelling
                    .spots()
                    .any(|spot| self.is_in_values(spot))
        });
        all
    }

    fn is_in_values(&self, spot: &Spot) -> bool {
        self.values.is_some_and(|values| values.path == spot.path)
    }

    fn finish(&self, mut candidate: Candidate, block: Option<&Occurrence>) -> Option<Occurrence> {
        let text = candidate.spelling.as_str();
        if text.ends_with([':', '@']) {
            candidate.unresolved = Some(split::EMPTY_TAG);
        }
        if text.starts_with(['/', ':']) || text.contains("//") || text.contains("/:") {
            candidate.unresolved = Some("a part of the name is left for the installation to set");
        }
        let tag: Vec<Spot> = Layout::of(text)
            .tag
            .into_iter()
            .flat_map(|tag| candidate.spelling.origins(tag))
            .map(|(spot, _)| spot)
            .collect();
        let app_version = tag.iter().find(|spot| spot.path.ends_with("Chart.yaml"));
        let number = Layout::of(text)
            .tag
            .map_or("", |tag| text[tag].trim_start_matches('v'));
        if app_version.is_some() && number.starts_with("0.0.0") {
            candidate.unresolved = Some("`appVersion` is a stand-in until the chart is packaged");
        }
        let in_values = tag.iter().find(|spot| self.is_in_values(spot));
        let is_whole = candidate.spelling.spots().count() == 1;
        if !is_whole {
            let elsewhere = || {
                candidate
                    .spelling
                    .spots()
                    .filter(|spot| self.is_in_values(spot))
                    .last()
            };
            candidate.site = in_values
                .or_else(elsewhere)
                .or(app_version.and(candidate.used_at.as_ref()))
                .cloned();
        }
        // A template that prefers the digest drops the tag, which must still move with it.
        if let Some(block) = block.filter(|block| {
            block
                .image()
                .is_some_and(|image| Ok(image.pulled()) == text.parse())
        }) {
            return Some(block.clone());
        }
        candidate.is_split = !is_whole || block.is_some_and(|block| block.is_split);
        candidate.confidence = crate::extract::candidate::Confidence::Certain;
        let mut found = self.library.finish(candidate)?;
        if let Some(block) = block {
            if in_values.is_none() || found.text() == block.text() {
                found.place = block.place.clone();
            }
            if found.pull_policy == PullPolicy::Other {
                found.pull_policy = block.pull_policy;
            }
            found.mark = found.mark.max(block.mark);
            let is_idle = block
                .text()
                .strip_prefix(found.text())
                .is_some_and(|rest| rest.starts_with('@'));
            let rare = found.details.get_or_insert_default();
            rare.spare_digest = block.spare_digest().cloned();
            rare.idle_digest = Layout::of(block.text())
                .digest
                .filter(|_| is_idle)
                .map(|range| block.spelling.slice(range));
        }
        if let Some((spot, chart)) =
            app_version.and_then(|spot| Some((spot, self.library.document(&spot.path)?)))
        {
            let rare = found.details.get_or_insert_default();
            rare.app_version = Some(chart.place(spot.start..spot.end));
            rare.number = unquoted_number(&chart, spot);
        }
        Some(found)
    }
}

/// Whether `rendered` continues the name in `block`, or puts an unknown registry before it.
fn extends_name(rendered: &str, block: &str) -> bool {
    let name = &block[Layout::of(block).name];
    rendered.split_once(name).is_some_and(|(before, after)| {
        after.starts_with(['/', '-'])
            || (before.ends_with('/') && Repository::written_host(name).is_none())
    })
}

fn unquoted_number(chart: &Document, spot: &Spot) -> Option<Number> {
    let (before, rest) = chart.text.as_str().split_at_checked(spot.start)?;
    let written = rest
        .get(..spot.end - spot.start)
        .filter(|_| before.ends_with(' '))?;
    let read_back =
        crate::yaml::number_read_back(written).filter(|read_back| read_back != written)?;
    Some(Number {
        written: written.to_owned(),
        read_back: Some(read_back),
    })
}
