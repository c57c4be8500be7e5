//! One render of a chart, compared with what its values file says when read alone.
//!
//! A *block* is a reference that the first pass found in that file. Where the render shows what
//! the templates make of a block, the rendered reference takes its place.

use std::collections::{HashMap, HashSet};

use super::chart::{Chart, METADATA_FILE};
use super::render::Rendered;
use super::unreached;
use super::value::{NIL, UNKNOWN};
use crate::extract::candidate::{Candidate, Confidence, EMPTY_TAG};
use crate::extract::changes::{Changes, Position, Positions};
use crate::extract::files::Loader;
use crate::extract::pin::{Number, Pin, PullPolicy, Renaming, Resolution, Supplied, Supply, Use};
use crate::extract::read;
use crate::image::{Layout, Repository};
use crate::source::{Document, Form, Spot, Traced};
use crate::yaml::number_read_back;

/// The values file that one render is about.
#[derive(Clone, Copy)]
pub enum ValuesFile<'a> {
    /// The chart's `values.yaml`, if it has one.
    Defaults(Option<&'a Document>),
    /// A file that is laid over the defaults.
    Overlay(&'a Document),
}

impl<'a> ValuesFile<'a> {
    fn document(self) -> Option<&'a Document> {
        match self {
            Self::Defaults(document) => document,
            Self::Overlay(document) => Some(document),
        }
    }

    fn overlay(self) -> Option<&'a Document> {
        match self {
            Self::Defaults(_) => None,
            Self::Overlay(document) => Some(document),
        }
    }

    fn has_part_in(self, candidate: &Candidate) -> bool {
        candidate.spelling.spots().any(|spot| self.holds(spot))
    }

    fn holds(self, spot: &Spot) -> bool {
        self.document()
            .is_some_and(|document| document.path == spot.path)
    }
}

/// What each image line of a subchart gives when its parent is installed.
#[derive(Default)]
pub struct Installed {
    texts: HashMap<Position, HashSet<String>>,
    /// Those that have no piece of the parent's values, which may yet have changed them with an empty one.
    inherited: Vec<Candidate>,
    /// The parent's keys for each image of a packed subchart.
    overrides: HashMap<(Position, String), Supplied>,
}

impl Installed {
    /// Whether a parent has the line of `candidate` give something else.
    fn replaces(&self, candidate: &Candidate) -> bool {
        let texts = candidate
            .used_at
            .as_ref()
            .and_then(|line| self.texts.get(&Position::of(line)));
        texts.is_some_and(|texts| !texts.contains(candidate.spelling.as_str()))
    }
}

/// Reads the render of the defaults, and gives all the references in it.
pub fn defaults(
    chart: &Chart,
    outputs: Vec<Rendered>,
    installed: &mut Installed,
    loader: &Loader,
    changes: &mut Changes,
) -> HashSet<String> {
    let values = ValuesFile::Defaults(chart.values_file.as_deref());
    let mut all = HashSet::new();
    let mut of_subcharts = Installed::default();
    for output in &outputs {
        for candidate in &output.candidates {
            let text = candidate.spelling.as_str();
            all.insert(text.to_owned());
            let Some(line) = candidate.used_at.as_ref().filter(|_| output.is_of_subchart) else {
                continue;
            };
            if let Some(packed) = &output.packed {
                let known = installed
                    .overrides
                    .entry((Position::of(line), text.to_owned()));
                known.or_insert_with(|| Supplied {
                    chart: packed.chart.clone(),
                    keys: packed.keys.of_reference(&candidate.spelling),
                    is_default: false,
                    is_off: false,
                });
            }
            if !text.contains(UNKNOWN) {
                let texts = of_subcharts.texts.entry(Position::of(line)).or_default();
                texts.insert(text.to_owned());
            }
            if !output.is_optional && !values.has_part_in(candidate) {
                of_subcharts.inherited.push(candidate.clone());
            }
        }
    }
    let comparison = Comparison::new(chart, values, installed, &all, loader);
    comparison.run(outputs, changes);
    let templates: HashSet<_> = chart
        .own_templates()
        .map(|template| &template.path)
        .collect();
    let changed = installed.inherited.iter().filter(|candidate| {
        let is_ours = candidate
            .used_at
            .as_ref()
            .is_some_and(|line| templates.contains(&line.path));
        is_ours && !all.contains(candidate.spelling.as_str())
    });
    changes
        .added
        .extend(changed.filter_map(|candidate| comparison.finish(candidate.clone(), None)));
    installed.inherited.extend(of_subcharts.inherited);
    for (line, texts) in of_subcharts.texts {
        installed.texts.entry(line).or_insert(texts);
    }
    all
}

/// `defaults` are the references that the chart gives without `overlay`.
pub fn overlay(
    chart: &Chart,
    overlay: &Document,
    outputs: Vec<Rendered>,
    defaults: &HashSet<String>,
    loader: &Loader,
    changes: &mut Changes,
) {
    Comparison::new(
        chart,
        ValuesFile::Overlay(overlay),
        &Installed::default(),
        defaults,
        loader,
    )
    .run(outputs, changes);
}

/// The blocks by their subjects.
fn blocks_in(values: ValuesFile, own: &[Repository]) -> HashMap<Position, Pin> {
    let Some(document) = values.document() else {
        return HashMap::new();
    };
    read::scan(document, own)
        .pins
        .into_iter()
        .filter_map(|block| Some((Position::of(block.subject.as_ref()?), block)))
        .collect()
}

struct Comparison<'a> {
    chart: &'a Chart,
    values: ValuesFile<'a>,
    loader: &'a Loader<'a>,
    blocks: HashMap<Position, Pin>,
    installed: &'a Installed,
    defaults: &'a HashSet<String>,
}

impl<'a> Comparison<'a> {
    fn new(
        chart: &'a Chart,
        values: ValuesFile<'a>,
        installed: &'a Installed,
        defaults: &'a HashSet<String>,
        loader: &'a Loader<'a>,
    ) -> Self {
        Self {
            chart,
            values,
            loader,
            blocks: blocks_in(values, loader.own),
            installed,
            defaults,
        }
    }

    fn run(&self, mut outputs: Vec<Rendered>, changes: &mut Changes) {
        // What is surely rendered speaks for a block before any optional branch does.
        outputs.sort_by_key(|output| output.is_optional);
        let mut settled_blocks = Positions::default();
        for output in &outputs {
            self.read(output, &mut settled_blocks, changes);
        }
        changes
            .added
            .extend(unreached::image_lines(self.chart, &outputs, self.loader));
    }

    fn read(&self, output: &Rendered, settled_blocks: &mut Positions, changes: &mut Changes) {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for candidate in self.candidates(output) {
            let block = self.block_of(&candidate.spelling);
            let subject = block.and_then(|block| block.subject.as_ref());
            if output.is_optional && subject.is_some_and(|subject| settled_blocks.contains(subject))
            {
                continue;
            }
            let is_replaced = self.installed.replaces(&candidate);
            let line = candidate.used_at.as_ref().map(Position::of);
            let Some(mut found) = self.finish(candidate, block) else {
                continue;
            };
            if found
                .spelling
                .first_spot()
                .is_some_and(|spot| spot.path.archive().is_some())
                && let Some(supplied) = line.and_then(|line| {
                    self.installed
                        .overrides
                        .get(&(line, found.text().to_owned()))
                })
            {
                found.details_mut().supplied = Some(supplied.clone());
            }
            if is_replaced {
                found.supply = Some(Supply::Replaced);
            }
            if found.image().is_none() && !is_worth_reporting(&found, block, output) {
                continue;
            }
            if let Some(subject) = subject {
                changes.removed.insert(subject);
                if !output.is_optional {
                    settled_blocks.insert(subject);
                }
            }
            // Many templates, and many containers in one, may get their line from one helper.
            let number = counts.entry(found.text().to_owned()).or_default();
            *number += 1;
            if found.place.path != output.template {
                found.details_mut().uses = [Use {
                    file: output.template.clone(),
                    line: 0,
                    number: *number,
                }]
                .into();
            }
            changes.added.push(found);
        }
    }

    fn candidates(&self, output: &Rendered) -> Vec<Candidate> {
        let mut candidates = output.candidates.clone();
        // What this values file has no part in is left to the render of the defaults, or to that
        // of the subchart.
        if self.values.overlay().is_some() || output.is_of_subchart {
            candidates.retain_mut(|candidate| {
                if self.values.has_part_in(candidate) {
                    return true;
                }
                // An overlay can change an image with a null or a switch, of which the name has no piece.
                let text = candidate.spelling.as_str();
                let is_new =
                    !output.is_optional && !self.defaults.contains(text) && !text.contains(UNKNOWN);
                candidate.site = self.values.overlay().map(|overlay| Spot {
                    path: overlay.path.clone(),
                    start: 0,
                    end: 0,
                });
                is_new
            });
        }
        candidates
    }

    fn block_of(&self, spelling: &Traced) -> Option<&Pin> {
        // With no name, only the tag shows which block was meant.
        if spelling.as_str().starts_with(':') {
            let tag = spelling.spots().last()?;
            let has_tag = |block: &&Pin| block.spelling.spots().any(|spot| spot == tag);
            return self
                .blocks
                .values()
                .filter(has_tag)
                .min_by_key(|block| &block.place);
        }
        spelling
            .spots()
            .filter_map(|spot| self.blocks.get(&Position::of(spot)))
            .last()
    }

    fn finish(&self, mut candidate: Candidate, block: Option<&Pin>) -> Option<Pin> {
        let text = candidate.spelling.as_str();
        // A template that prefers the digest drops the tag, which must still move with it.
        if let Some(block) = block
            && pulls(block, text)
        {
            let adds_host = !text.starts_with(&block.text()[Layout::of(block.text()).name]);
            return Some(Pin {
                renaming: candidate.renaming.max(if adds_host {
                    Renaming::WithinHost
                } else {
                    Renaming::Free
                }),
                ..block.clone()
            });
        }
        let tag = TagOrigin::of(&candidate.spelling, self.values);
        if block.is_some_and(|block| is_botched(text, block)) && !self.may_be_filled_in(&candidate)
        {
            candidate.unresolved = None;
        } else if let Some(reason) = why_incomplete(text, &tag) {
            candidate.unresolved = Some(reason);
        }
        let is_one_piece = candidate.spelling.is_one_piece();
        if !is_one_piece && candidate.site.as_ref().is_none_or(|site| site.end > 0) {
            candidate.site = self.site(&candidate, &tag);
        }
        candidate.is_split = !is_one_piece || block.is_some_and(|block| block.is_split);
        candidate.confidence = if candidate.unresolved.is_none() && is_misprint(text) {
            Confidence::Misprinted
        } else {
            Confidence::Certain
        };

        let mut found = self.loader.finish(candidate)?;
        if let Some(block) = block {
            if tag.in_values.is_none() || found.text() == block.text() {
                found.place = block.place.clone();
            }
            inherit(&mut found, block);
        }
        if let Some(spot) = &tag.in_metadata
            && let Some(metadata) = self.loader.document(&spot.path)
        {
            let details = found.details_mut();
            details.app_version_form =
                form_of(&metadata, spot).filter(|_| tag.pieces_in_metadata == 1);
            details.app_version = Some(metadata.place(spot.range()));
            details.number = unquoted_number(&metadata, spot).or(details.number.take());
        }
        Some(found)
    }

    /// Whether a parent chart may supply what `candidate` lacks.
    fn may_be_filled_in(&self, candidate: &Candidate) -> bool {
        let mut templates = self.chart.own_templates();
        self.installed.replaces(candidate)
            || templates.any(|template| template.text.as_str().contains(".global"))
    }

    /// Where to report a reference of several pieces: in the values if it can be, and never at
    /// `appVersion`, which many references may share.
    fn site(&self, candidate: &Candidate, tag: &TagOrigin) -> Option<Spot> {
        if let Some(spot) = &tag.in_values {
            return Some(spot.clone());
        }
        let in_values = candidate
            .spelling
            .spots()
            .filter(|spot| self.values.holds(spot));
        if let Some(spot) = in_values.last() {
            return Some(spot.clone());
        }
        if tag.in_metadata.is_some() {
            return candidate.used_at.clone();
        }
        None
    }
}

/// The first pieces of a rendered tag that come from the values file and from a `Chart.yaml`.
#[derive(Default)]
struct TagOrigin {
    in_values: Option<Spot>,
    in_metadata: Option<Spot>,
    pieces_in_metadata: usize,
}

impl TagOrigin {
    fn of(spelling: &Traced, values: ValuesFile) -> Self {
        let Some(tag) = Layout::of(spelling.as_str()).tag else {
            return Self::default();
        };
        let spots: Vec<Spot> = spelling.origins(tag).map(|(spot, _)| spot).collect();
        let is_in_metadata = |spot: &&Spot| spot.path.name().ends_with(METADATA_FILE);
        Self {
            in_values: spots.iter().find(|spot| values.holds(spot)).cloned(),
            in_metadata: spots.iter().find(is_in_metadata).cloned(),
            pieces_in_metadata: spots.iter().filter(is_in_metadata).count(),
        }
    }
}

/// Whether rendered `text` holds what Go prints for a mistake, or an action that no `tpl` ran.
fn is_misprint(text: &str) -> bool {
    !text.contains(UNKNOWN) && [NIL, "%!", "{{"].iter().any(|sign| text.contains(sign))
}

/// Whether `rendered` is what a runtime asks the registry for when it is given `block`.
fn pulls(block: &Pin, rendered: &str) -> bool {
    block
        .image()
        .is_some_and(|image| Ok(image.pulled()) == rendered.parse())
}

/// Whether the values have a whole reference, and the template leaves a part of it empty, as one
/// with a wrong key does.
fn is_botched(rendered: &str, block: &Pin) -> bool {
    block.image().is_some_and(|image| image.tag.is_some())
        && !rendered.contains(UNKNOWN)
        && (rendered.starts_with(':') || rendered.ends_with([':', '@']))
}

/// Why `rendered` is not what an installation pulls.
fn why_incomplete(rendered: &str, origin: &TagOrigin) -> Option<&'static str> {
    let tag = Layout::of(rendered).tag.map_or("", |tag| &rendered[tag]);
    if origin.in_metadata.is_some() && tag.trim_start_matches('v').starts_with("0.0.0") {
        Some("`appVersion` is a stand-in until the chart is packaged")
    } else if rendered.starts_with(['/', ':']) || rendered.contains("//") || rendered.contains("/:")
    {
        Some("a part of the name is left for the installation to set")
    } else if rendered.ends_with([':', '@']) {
        Some(EMPTY_TAG)
    } else {
        None
    }
}

/// For a rendered reference that is unresolved or invalid.
fn is_worth_reporting(found: &Pin, block: Option<&Pin>, output: &Rendered) -> bool {
    let is_invalid = matches!(found.resolution, Resolution::Invalid(_));
    let (Some(block), false) = (block, is_invalid) else {
        return !output.is_optional || (block.is_none() && found.text().contains(UNKNOWN));
    };
    // An optional branch may lack a value that whoever turns it on would set.
    if output.is_optional && !found.text().contains(UNKNOWN) {
        return false;
    }
    // The block stands, unless the template shows that its repository is a mere part.
    extends_name(found.text(), block.text())
}

/// Whether `rendered` continues the name in `block`, or puts an unknown registry before it.
fn extends_name(rendered: &str, block: &str) -> bool {
    let name = &block[Layout::of(block).name];
    let Some((before, after)) = rendered.split_once(name) else {
        return false;
    };
    after.starts_with(['/', '-'])
        || (before.ends_with('/') && Repository::written_host(name).is_none())
}

/// Carries over what only the values file shows.
fn inherit(found: &mut Pin, block: &Pin) {
    if found.pull_policy == PullPolicy::Other {
        found.pull_policy = block.pull_policy;
    }
    found.mark = found.mark.max(block.mark);
    let idle_digest = idle_digest(block, found.text());
    let details = found.details_mut();
    details.spare_digest = block.spare_digest().cloned();
    details.idle_digest = idle_digest;
}

/// The digest of `block`, if that is all that `rendered` leaves out.
fn idle_digest(block: &Pin, rendered: &str) -> Option<Traced> {
    let left_out = block.text().strip_prefix(rendered)?;
    if !left_out.starts_with('@') {
        return None;
    }
    Some(block.spelling.slice(Layout::of(block.text()).digest?))
}

/// How the version at `spot` of a `Chart.yaml` may be replaced. `None` if it goes on past `spot`.
fn form_of(metadata: &Document, spot: &Spot) -> Option<Form> {
    let text = metadata.text.as_str();
    let goes_on = text
        .get(spot.end..)?
        .starts_with(|c: char| c.is_ascii_alphanumeric() || ".-+".contains(c));
    let is_unquoted = text.get(..spot.start)?.ends_with(char::is_whitespace);
    (!goes_on).then_some(if is_unquoted { Form::Plain } else { Form::Text })
}

/// The version at `spot` of a `Chart.yaml`, if it has no quotes and Helm prints it differently.
fn unquoted_number(metadata: &Document, spot: &Spot) -> Option<Number> {
    let text = metadata.text.as_str();
    let written = text.get(spot.range())?;
    let read_back = number_read_back(written)?;
    let is_unquoted = text[..spot.start].ends_with(' ');
    if !is_unquoted || read_back == written {
        return None;
    }
    Some(Number {
        written: written.to_owned(),
        read_back: Some(read_back),
    })
}
